file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_explain STATIC ${sources})
target_include_directories(ghost_explain PUBLIC include PRIVATE src)
target_link_libraries(ghost_explain PUBLIC ghost_judge)

if(GHOST_BUILD_TESTS)
  ghost_add_test(explain SOURCES tests/test_explain.c LIBRARIES ghost_explain ghost_test_datagrams)
endif()
