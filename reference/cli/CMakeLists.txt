pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
add_subdirectory(adapter)

# The library's target is already called ghost.
file(GLOB sources CONFIGURE_DEPENDS *.c demo/*.c play/*.c)
list(FILTER sources EXCLUDE REGEX "/(names|sockets)\\.c$")
add_executable(ghost_program ${sources})
set_target_properties(ghost_program PROPERTIES OUTPUT_NAME ghost)
target_link_libraries(ghost_program PRIVATE ghost_adapter ghost_simgame PkgConfig::NCURSES)

ghost_add_fuzzer(adapter SOURCES ../fuzz/fuzz_adapter.c LIBRARIES ghost_adapter)
ghost_add_fuzzer(bootstrap SOURCES ../fuzz/fuzz_bootstrap.c LIBRARIES ghost_internal ghost_support)
if(GHOST_BUILD_TESTS)
  foreach(name adapter demo play)
    ghost_add_python_test(${name} tests/test_${name}.py)
  endforeach()
  ghost_add_python_test(networks tests/test_networks.py)
  set_tests_properties(networks PROPERTIES LABELS nosanitize)
endif()
