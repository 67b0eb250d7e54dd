# Makes ghost-shark twice, for the build tree and for installation. Both find their files by relative paths, so an
# installed tree can be moved.

pkg_get_variable(WIRESHARK_PLUGINS wireshark plugindir)
string(REGEX REPLACE "/[0-9]+\\.[0-9]+$" "" WIRESHARK_PLUGINS "${WIRESHARK_PLUGINS}")

list(GET WIRESHARK_LINK_LIBRARIES 0 wireshark_library)
file(REAL_PATH ${wireshark_library} wireshark_library)
string(REGEX MATCH "libwireshark\\.so\\.[0-9]+" WIRESHARK_SONAME ${wireshark_library})

set(SHARK_ASAN "")
if(GHOST_SANITIZE)
  set(runtime libasan.so)
  if(CMAKE_C_COMPILER_ID MATCHES Clang)
    set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${runtime}
    OUTPUT_VARIABLE SHARK_ASAN OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

set(SHARK_PLUGIN ../plugins/${WIRESHARK_SERIES}/epan/ghost.so)
set(SHARK_DATA ../dissector/data)
set(SHARK_SCRIPT ../share/ghost/ghost.lua)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/data SYMBOLIC)
configure_file(shark/ghost-shark.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ghost-shark @ONLY)

cmake_path(ABSOLUTE_PATH plugin_destination BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE plugin_folder)
file(RELATIVE_PATH SHARK_PLUGIN ${CMAKE_INSTALL_FULL_BINDIR} ${plugin_folder}/ghost.so)
file(RELATIVE_PATH SHARK_DATA ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/ghost/wireshark)
file(RELATIVE_PATH SHARK_SCRIPT ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/ghost/ghost.lua)
configure_file(shark/ghost-shark.in installed/ghost-shark @ONLY)

install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/installed/ghost-shark TYPE BIN COMPONENT dissector)
install(DIRECTORY profile extcap DESTINATION ${CMAKE_INSTALL_DATADIR}/ghost/wireshark
  USE_SOURCE_PERMISSIONS COMPONENT dissector)
# With the prefix /usr, Wireshark finds these two by itself.
install(DIRECTORY profile/ DESTINATION ${CMAKE_INSTALL_DATADIR}/wireshark/profiles/Ghost COMPONENT dissector)
install(PROGRAMS extcap/ghost-demo DESTINATION ${CMAKE_INSTALL_LIBDIR}/wireshark/extcap COMPONENT dissector)
install(FILES examples/my_game.lua DESTINATION ${CMAKE_INSTALL_DATADIR}/ghost/wireshark COMPONENT dissector)
