pkg_check_modules(ENET REQUIRED IMPORTED_TARGET libenet)

add_library(ghost_bench_trial STATIC call_log.c trial.c)
target_include_directories(ghost_bench_trial PUBLIC .)
target_link_libraries(ghost_bench_trial PUBLIC ghost_simnet)

add_executable(ghost-bench
  main.c
  system_enet.c
  system_i3p.c
  system_repeat.c
  systems.c
  transport.c)
target_link_libraries(ghost-bench PRIVATE ghost_bench_trial ghost_plot ghost_static PkgConfig::ENET)

if(UNIX)
  add_executable(ghost-bench-internet internet.c)
  target_link_libraries(ghost-bench-internet PRIVATE ghost_support ghost_static)
endif()

if(GHOST_BUILD_TESTS)
  ghost_add_test(bench_trial SOURCES tests/test_trial.c LIBRARIES ghost_bench_trial)
  ghost_add_python_test(bench_cli tests/test_cli.py)
endif()
