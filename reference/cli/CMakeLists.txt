pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
add_subdirectory(adapter)

# The library's target is already called ghost.
file(GLOB sources CONFIGURE_DEPENDS *.c demo/*.c play/*.c)
list(FILTER sources EXCLUDE REGEX "/(names|sockets)\\.c$")
add_executable(ghost_program ${sources})
set_target_properties(ghost_program PROPERTIES OUTPUT_NAME ghost)
target_link_libraries(ghost_program PRIVATE ghost_adapter ghost_simgame PkgConfig::NCURSES)
