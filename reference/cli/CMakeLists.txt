pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)

# The library's target is already called ghost.
file(GLOB sources CONFIGURE_DEPENDS *.c demo/*.c play/*.c)
add_executable(ghost_program ${sources})
set_target_properties(ghost_program PROPERTIES OUTPUT_NAME ghost)
target_include_directories(ghost_program PRIVATE .)
target_link_libraries(ghost_program PRIVATE ghost_adapter ghost_hosting ghost_simgame ghost_trace PkgConfig::NCURSES)

if(GHOST_BUILD_TESTS)
  foreach(name adapter demo outputs play)
    ghost_add_python_test(${name} tests/test_${name}.py)
  endforeach()
  ghost_add_python_test(networks tests/test_networks.py)
  set_tests_properties(networks PROPERTIES LABELS nosanitize)
endif()
