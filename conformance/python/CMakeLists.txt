if(GHOST_BUILD_TESTS)
  ghost_add_python_test(python_peer tests/test_python_peer.py)
  # It runs no C code, so a sanitizer has nothing to find.
  set_tests_properties(python_peer PROPERTIES LABELS nosanitize)
endif()
