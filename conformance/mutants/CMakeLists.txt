if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  set(run Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run)
  add_test(NAME mutants COMMAND ${run} table --build ${PROJECT_BINARY_DIR})
  add_test(NAME mutant_captures COMMAND ${run} captures --build ${PROJECT_BINARY_DIR})
  add_test(NAME lawful_captures COMMAND ${run} lawful --games 12 --build ${PROJECT_BINARY_DIR})
  add_test(NAME lawful_pipelined_captures COMMAND ${run} lawful --games 3 --preset lan --build ${PROJECT_BINARY_DIR})
  # Two files and their cases, since building and covering all takes a minute.
  add_test(NAME generated_mutants COMMAND ${run} generated --build ${PROJECT_BINARY_DIR} --fresh --sample 10
    --files ghost/team --files i3p/replay_window --cases team --cases link --most-cases 100)
  ghost_add_python_test(mutant_harness tests/test_harness.py)
  ghost_add_python_test(mutant_blame tests/test_blame.py)
  ghost_add_python_test(mutant_operators tests/test_generated.py)
  # Only for its compile command, with which `run generated` builds it.
  add_library(mutant_switch OBJECT EXCLUDE_FROM_ALL switch.c)
  set_tests_properties(mutants mutant_captures lawful_captures lawful_pipelined_captures
    generated_mutants mutant_harness mutant_blame mutant_operators
    PROPERTIES TIMEOUT 1800 LABELS nosanitize)
endif()
