add_library(ghost_adapter STATIC
  src/adapter.c
  src/command.c
  src/commands.c
  src/events.c
  src/reset.c
  src/serve.c
  src/values.c)
target_include_directories(ghost_adapter PUBLIC include)
target_link_libraries(ghost_adapter PUBLIC ghost_hosting)

add_executable(ghost-adapter src/main.c)
set_target_properties(ghost-adapter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(ghost-adapter PRIVATE ghost_adapter)

ghost_add_fuzzer(adapter SOURCES ../fuzz/fuzz_adapter.c LIBRARIES ghost_adapter)
