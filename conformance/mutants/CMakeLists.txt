if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  set(run Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/run)
  add_test(NAME mutants COMMAND ${run} table --build ${PROJECT_BINARY_DIR})
  add_test(NAME mutant_captures COMMAND ${run} captures --build ${PROJECT_BINARY_DIR})
  add_test(NAME lawful_captures COMMAND ${run} lawful --games 12 --build ${PROJECT_BINARY_DIR})
  ghost_add_python_test(mutant_harness tests/test_harness.py)
  set_tests_properties(mutants mutant_captures lawful_captures mutant_harness
    PROPERTIES TIMEOUT 1800 LABELS nosanitize)
endif()
