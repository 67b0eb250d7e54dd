# The codec

# I3P
add_subdirectory(i3p)

# Ghost
add_library(ghost_stage STATIC ghost_stage.c)
target_link_libraries(ghost_stage PUBLIC ghost_internal ghost_test_main)
foreach(name lockstep boot team)
  ghost_add_test(ghost_${name} SOURCES test_ghost_${name}.c LIBRARIES ghost_stage)
endforeach()
if(TARGET ghost_simgame)
  ghost_add_test(ghost_games SOURCES test_ghost_games.c LIBRARIES ghost_simgame ghost_internal)
endif()

# The bootstrap server, the UDP driver and the programs
ghost_add_test(bootstrap SOURCES test_bootstrap.c bootstrap_client.c LIBRARIES ghost_internal ghost_support)
ghost_add_test(udp SOURCES test_udp.c LIBRARIES ghost_internal ghost_support)
ghost_add_test(compatibility SOURCES test_compatibility.c LIBRARIES ghost)
