add_library(ghost_explore STATIC src/game.c src/odd_datagrams.c)
target_include_directories(ghost_explore PUBLIC include)
target_link_libraries(ghost_explore PUBLIC ghost_replay ghost_simgame)
