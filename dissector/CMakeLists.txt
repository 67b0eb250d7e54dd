pkg_check_modules(WIRESHARK IMPORTED_TARGET wireshark>=4.0)
if(NOT WIRESHARK_FOUND)
  message(FATAL_ERROR "The plugin needs the headers of Wireshark 4.0 or later (Debian: libwireshark-dev and "
    "libglib2.0-dev). -DGHOST_BUILD_DISSECTOR=OFF builds the rest without it.")
endif()
string(REGEX MATCH "^[0-9]+\\.[0-9]+" WIRESHARK_SERIES ${WIRESHARK_VERSION})
# For packet comments. It comes with libwireshark, whose pkg-config file does not name it.
find_library(WIRETAP_LIBRARY wiretap HINTS ${WIRESHARK_LIBDIR} REQUIRED)

# Link only static libraries of this project: users copy ghost.so alone into their plugin folder.
file(GLOB_RECURSE plugin_sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_plugin MODULE ${plugin_sources})
target_include_directories(ghost_plugin PRIVATE src)
target_link_libraries(ghost_plugin PRIVATE PkgConfig::WIRESHARK ${WIRETAP_LIBRARY} ghost_decoder ghost_explain m)
target_link_options(ghost_plugin PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(ghost_plugin PROPERTIES OUTPUT_NAME ghost PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins/${WIRESHARK_SERIES}/epan)

# With the prefix /usr or ~/.local, this is a folder that Wireshark reads by itself.
set(plugin_destination ${CMAKE_INSTALL_LIBDIR}/wireshark/plugins/${WIRESHARK_SERIES}/epan)
install(TARGETS ghost_plugin LIBRARY DESTINATION ${plugin_destination} COMPONENT dissector)
include(shark/Shark.cmake)

if(GHOST_BUILD_TESTS)
  ghost_add_python_test(shark tests/test_shark.py)
  if(GHOST_BUILD_TOOLS AND GHOST_BUILD_CONFORMANCE)
    ghost_add_python_test(dissection tests/test_dissection.py)
    ghost_add_python_test(dissection_of_mutants tests/test_mutants.py)
    ghost_add_python_test(lua_dissection tests/test_lua.py)
    set_tests_properties(dissection_of_mutants lua_dissection PROPERTIES LABELS nosanitize)
  endif()

  get_directory_property(dissector_tests TESTS)
  set_property(TEST ${dissector_tests} APPEND PROPERTY LABELS dissector)
endif()
