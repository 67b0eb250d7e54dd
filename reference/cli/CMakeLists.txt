# The library's target is already called ghost.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ghost_program ${sources})
set_target_properties(ghost_program PROPERTIES OUTPUT_NAME ghost)
target_link_libraries(ghost_program PRIVATE ghost_internal ghost_simgame ghost_support)
