add_library(ghost_interop STATIC src/bot.c src/client.c src/host.c src/scenes.c)
target_include_directories(ghost_interop PUBLIC include)
target_link_libraries(ghost_interop PUBLIC ghost_hosting PRIVATE ghost_runner ghost_trace m)

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  ghost_add_python_test(interop tests/test_interop.py)
endif()
