# It takes the game's and the keys' options as `ghost bootstrap` does.
set(shared ${PROJECT_SOURCE_DIR}/reference/cli)
add_library(ghost_interop STATIC src/bot.c src/host.c src/scenes.c
  ${shared}/game_options.c ${shared}/key_file.c ${shared}/steering.c ${shared}/trust_options.c)
target_include_directories(ghost_interop PUBLIC include PRIVATE ../runner/src)
target_link_libraries(ghost_interop PUBLIC ghost_adapter PRIVATE ghost_runner m)

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  ghost_add_python_test(interop tests/test_interop.py)
endif()
