add_library(ghost_adapter STATIC adapter.c command.c commands.c events.c reset.c serve.c values.c
  ../names.c ../sockets.c)
target_include_directories(ghost_adapter PUBLIC ..)
target_link_libraries(ghost_adapter PUBLIC ghost_internal ghost_support)

add_executable(ghost-adapter main.c)
set_target_properties(ghost-adapter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(ghost-adapter PRIVATE ghost_adapter)
