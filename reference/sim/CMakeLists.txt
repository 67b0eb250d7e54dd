include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

add_library(ghost_simnet STATIC
  src/broadcast.c
  src/directive.c
  src/flight.c
  src/link_directives.c
  src/links.c
  src/network.c
  src/recorder.c
  src/scenario.c)
target_include_directories(ghost_simnet PUBLIC include)
target_link_libraries(ghost_simnet PUBLIC ghost_support)
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.scenario)
ghost_embed_files(ghost_simnet NAME sim_builtin_scenarios BASE_DIR scenarios FILES ${scenarios})

add_library(ghost_plot STATIC src/plot/plot.c src/plot/scale.c src/plot/svg.c)
target_include_directories(ghost_plot PUBLIC include)
target_link_libraries(ghost_plot PUBLIC ghost_support)

# Whole games of real peers: see sim/game/run.h, and sim/game/game.h for tests that steer one.
file(GLOB game_sources CONFIGURE_DEPENDS src/game/*.c)
add_library(ghost_simgame STATIC ${game_sources})
find_package(Threads REQUIRED)
target_link_libraries(ghost_simgame PUBLIC ghost_simnet ghost_plot ghost_core PRIVATE ghost_cheat_hooks Threads::Threads)

if(GHOST_BUILD_TESTS)
  ghost_add_test(sim_links SOURCES tests/test_links.c tests/fixture.c LIBRARIES ghost_simnet)
  ghost_add_test(sim_network SOURCES tests/test_network.c tests/fixture.c LIBRARIES ghost_simnet)
  ghost_add_test(sim_scenario SOURCES tests/test_scenario.c LIBRARIES ghost_simnet)
  ghost_add_test(sim_plot SOURCES tests/test_plot.c LIBRARIES ghost_plot)
  target_include_directories(test_sim_plot PRIVATE src)
  if(GHOST_BUILD_TOOLS)
    ghost_add_python_test(sim_command tests/test_command.py)
    ghost_add_python_test(sim_results tests/test_results.py)
    set_tests_properties(sim_results PROPERTIES LABELS nosanitize)
  endif()
endif()
