file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_replay STATIC ${sources})
target_include_directories(ghost_replay PUBLIC include)
target_link_libraries(ghost_replay PUBLIC ghost_runner PRIVATE ghost_adapter m)
