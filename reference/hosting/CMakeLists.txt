# What the programs that host real peers and servers share: their options, sockets and steering.
add_library(ghost_hosting STATIC
  src/game_options.c
  src/names.c
  src/sockets.c
  src/steering.c
  src/trust_options.c)
target_include_directories(ghost_hosting PUBLIC include)
target_link_libraries(ghost_hosting PUBLIC ghost_core ghost_support)
