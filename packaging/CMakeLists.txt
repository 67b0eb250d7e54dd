# What is installed, and the packages made from it. The plugin has rules of its own.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Ghost)
install(TARGETS ghost EXPORT GhostTargets COMPONENT library)
install(FILES $<TARGET_FILE:ghost_static> DESTINATION ${CMAKE_INSTALL_LIBDIR} RENAME libghost.a COMPONENT library)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/reference/include/ghost TYPE INCLUDE COMPONENT library)
install(EXPORT GhostTargets NAMESPACE Ghost:: FILE GhostConfig.cmake DESTINATION ${package_folder} COMPONENT library)
write_basic_package_version_file(GhostConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/GhostConfigVersion.cmake DESTINATION ${package_folder} COMPONENT library)

# Relative paths, so that an installed tree can be moved.
file(RELATIVE_PATH pc_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
set(pc_system_libraries "")
if(WIN32)
  set(pc_system_libraries -lws2_32)
endif()
configure_file(ghost.pc.in ghost.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ghost.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT library)

set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATAROOTDIR}/doc/ghost)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright COMPONENT library)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT documentation OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/spec ${PROJECT_SOURCE_DIR}/examples
  DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS COMPONENT documentation)

find_package(Python3 3.9 COMPONENTS Interpreter)

# The page is made from the program's --help. `dependency` is its target or file.
function(add_man_page program dependency component summary)
  if(CMAKE_CROSSCOMPILING OR NOT Python3_FOUND)
    message(STATUS "No man page for ${program}: that needs Python, and a program that runs here")
    return()
  endif()
  set(page ${CMAKE_CURRENT_BINARY_DIR}/${program}.1)
  add_custom_command(OUTPUT ${page}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/man_page.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}
            ${summary} ${PROJECT_VERSION} ${page}
    DEPENDS ${dependency} man_page.py COMMENT "Writing ${program}.1" VERBATIM)
  add_custom_target(${program}-man ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${component})
endfunction()

if(GHOST_BUILD_TOOLS)
  install(TARGETS ghost_program COMPONENT tools)
  add_man_page(ghost ghost_program tools "play, serve and simulate Ghost/I3P games")
endif()
if(GHOST_BUILD_BENCH)
  install(TARGETS ghost-bench COMPONENT tools)
  add_man_page(ghost-bench ghost-bench tools "compare I3P with other transports")
endif()
if(GHOST_BUILD_CONFORMANCE)
  install(TARGETS ghost-conform COMPONENT conformance)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/pcaps DESTINATION ${CMAKE_INSTALL_DATADIR}/ghost COMPONENT conformance
    OPTIONAL PATTERN CMakeLists.txt EXCLUDE)
  install(FILES ${PROJECT_SOURCE_DIR}/conformance/report/vendor/uplot/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR}
    RENAME copyright.uplot COMPONENT conformance)
  add_man_page(ghost-conform ghost-conform conformance "judge captures and implementations of Ghost/I3P")
endif()
if(GHOST_BUILD_DISSECTOR)
  install(FILES ${PROJECT_SOURCE_DIR}/dissector/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright.plugin
    COMPONENT dissector)
  add_man_page(ghost-shark ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ghost-shark dissector
    "run tshark or Wireshark with the Ghost/I3P plugin")
endif()

add_library(ghost_without_dbus OBJECT EXCLUDE_FROM_ALL without_dbus.c)
if(WIN32)
  include(Windows.cmake)
elseif(GHOST_PORTABLE)
  include(Archive.cmake)
else()
  include(Debian.cmake)
endif()
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "/build[^/]*/")
include(CPack)

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  ghost_add_python_test(install tests/test_install.py)
  set_tests_properties(install PROPERTIES LABELS nosanitize)
endif()
