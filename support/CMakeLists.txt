if(NOT TARGET PkgConfig::JANSSON)
  return()
endif()

add_library(ghost_support STATIC
  src/address.c
  src/clock.c
  src/error.c
  src/json_read.c
  src/key_file.c
  src/list.c
  src/moment.c
  src/options.c
  src/output.c
  src/output_guard.c
  src/parse.c
  src/pcapng_writer.c
  src/prng.c
  src/progress.c
  src/safe_text.c
  src/signals.c
  src/subcommand.c
  src/text_file.c
  src/words.c)
target_include_directories(ghost_support PUBLIC include ${PROJECT_SOURCE_DIR}/reference/include
  ${PROJECT_SOURCE_DIR}/reference/common/include)
target_link_libraries(ghost_support PUBLIC PkgConfig::JANSSON m PRIVATE ghost_wire PkgConfig::SODIUM)

if(GHOST_BUILD_TESTS)
  ghost_add_test(support_text SOURCES tests/test_text.c LIBRARIES ghost_support)
endif()
