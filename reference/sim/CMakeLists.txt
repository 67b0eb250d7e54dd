include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

# Users of both libraries include "sim/network.h", "sim/plot/plot.h" and so on.
add_library(ghost_simnet STATIC
  broadcast.c
  directive.c
  flight.c
  link_directives.c
  links.c
  network.c
  recorder.c
  scenario.c)
target_include_directories(ghost_simnet PUBLIC ${PROJECT_SOURCE_DIR}/reference)
target_link_libraries(ghost_simnet PUBLIC ghost_support)
file(GLOB scenarios CONFIGURE_DEPENDS scenarios/*.scenario)
ghost_embed_files(ghost_simnet NAME sim_builtin_scenarios BASE_DIR scenarios FILES ${scenarios})

add_library(ghost_plot STATIC plot/plot.c plot/scale.c plot/svg.c)
target_include_directories(ghost_plot PUBLIC ${PROJECT_SOURCE_DIR}/reference)
target_link_libraries(ghost_plot PUBLIC ghost_support)

# Whole games of real peers: see game/run.h, and game/game.h for tests that steer one.
file(GLOB game_sources CONFIGURE_DEPENDS game/*.c)
add_library(ghost_simgame STATIC ${game_sources})
find_package(Threads REQUIRED)
target_link_libraries(ghost_simgame PUBLIC ghost_simnet ghost_plot ghost_internal PRIVATE Threads::Threads)

if(GHOST_BUILD_TESTS)
  ghost_add_test(sim_links SOURCES tests/test_links.c tests/fixture.c LIBRARIES ghost_simnet)
  ghost_add_test(sim_network SOURCES tests/test_network.c tests/fixture.c LIBRARIES ghost_simnet)
  ghost_add_test(sim_scenario SOURCES tests/test_scenario.c LIBRARIES ghost_simnet)
  ghost_add_test(sim_plot SOURCES tests/test_plot.c LIBRARIES ghost_plot)
  if(GHOST_BUILD_TOOLS)
    ghost_add_python_test(sim_command tests/test_command.py)
    ghost_add_python_test(sim_results tests/test_results.py)
    set_tests_properties(sim_results PROPERTIES LABELS nosanitize)
  endif()
endif()
