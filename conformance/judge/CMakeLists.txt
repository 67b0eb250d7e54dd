add_library(ghost_judge STATIC src/judge.c src/scripted.c)
target_include_directories(ghost_judge PUBLIC include)
target_link_libraries(ghost_judge PUBLIC ghost_rules)

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS AND GHOST_BUILD_CONFORMANCE)
  ghost_add_python_test(judge_ghost_captures tests/test_ghost_captures.py)
  ghost_add_python_test(judge_pipelined_captures tests/test_pipelined_captures.py)
endif()
