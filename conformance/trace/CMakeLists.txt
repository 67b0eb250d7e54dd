file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_trace STATIC ${sources})
target_include_directories(ghost_trace PUBLIC include PRIVATE src)
target_link_libraries(ghost_trace PUBLIC ghost_wire ghost_support m)
