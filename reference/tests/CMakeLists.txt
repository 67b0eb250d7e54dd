# The codec

# I3P
add_subdirectory(i3p)

# Ghost
add_subdirectory(ghost)

# The bootstrap server, the UDP driver and the programs
ghost_add_test(bootstrap SOURCES test_bootstrap.c bootstrap_client.c LIBRARIES ghost_internal ghost_support)
ghost_add_test(udp SOURCES test_udp.c LIBRARIES ghost_internal ghost_support)
ghost_add_test(recording SOURCES test_recording.c LIBRARIES ghost_internal ghost_support)
ghost_add_test(real_networks SOURCES test_real_networks.c LIBRARIES ghost_internal ghost_support)
ghost_add_test(compatibility SOURCES test_compatibility.c LIBRARIES ghost)
