file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ghost-conform ${sources})
find_package(Threads REQUIRED)
target_link_libraries(ghost-conform PRIVATE ghost_capture ghost_judge ghost_runner ghost_replay ghost_explore ghost_interop Threads::Threads)
