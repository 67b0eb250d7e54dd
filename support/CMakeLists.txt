if(NOT TARGET PkgConfig::JANSSON)
  return()
endif()

add_library(ghost_support STATIC
  src/address.c
  src/error.c
  src/folder.c
  src/json_read.c
  src/key_file.c
  src/list.c
  src/moment.c
  src/options.c
  src/output.c
  src/output_guard.c
  src/parse.c
  src/path_list.c
  src/pcapng_writer.c
  src/prng.c
  src/process_log.c
  src/progress.c
  src/safe_text.c
  src/socket.c
  src/subcommand.c
  src/text_file.c
  src/words.c)
target_include_directories(ghost_support PUBLIC include ${PROJECT_SOURCE_DIR}/reference/include
  ${PROJECT_SOURCE_DIR}/reference/common/include)
target_link_libraries(ghost_support PUBLIC PkgConfig::JANSSON m PRIVATE ghost_wire PkgConfig::SODIUM)

# All that the programs need of the system is in one of these folders.
if(WIN32)
  enable_language(RC)
  target_sources(ghost_support PRIVATE
    windows/clock.c
    windows/descriptor.c
    windows/errors.c
    windows/files.c
    windows/fnmatch.c
    windows/memory_stream.c
    windows/process.c
    windows/signals.c
    windows/system.c
    windows/wait.c)
  target_include_directories(ghost_support PUBLIC windows/include)
  target_compile_options(ghost_support PUBLIC "SHELL:-include support/posix.h")
  # Nothing calls these, so they cannot wait in a library.
  add_library(ghost_startup OBJECT windows/startup.c windows/program.rc)
  target_include_directories(ghost_startup PRIVATE include windows/include)
  target_link_libraries(ghost_support INTERFACE $<TARGET_OBJECTS:ghost_startup> ws2_32 winmm)
  add_dependencies(ghost_support ghost_startup)
else()
  target_sources(ghost_support PRIVATE
    posix/clock.c
    posix/descriptor.c
    posix/process.c
    posix/signals.c
    posix/system.c)
  if(APPLE)
    target_sources(ghost_support PRIVATE posix/macos.c)
  else()
    target_sources(ghost_support PRIVATE posix/linux.c)
  endif()
  target_include_directories(ghost_support PUBLIC posix/include)
endif()
if(GHOST_PORTABLE OR CMAKE_CROSSCOMPILING)
  # libjansson.a has a function of this name too.
  target_compile_definitions(ghost_support PUBLIC utf8_encode=support_utf8_encode)
endif()
find_package(Threads REQUIRED)
target_link_libraries(ghost_support PRIVATE Threads::Threads)

if(GHOST_BUILD_TESTS)
  ghost_add_test(support_system SOURCES tests/test_system.c LIBRARIES ghost_support)
  add_executable(test_child tests/child.c)
  target_link_libraries(test_child PRIVATE ghost_support)
  set_target_properties(test_child PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(test_support_system test_child)
  ghost_add_test(support_text SOURCES tests/test_text.c LIBRARIES ghost_support)
endif()
