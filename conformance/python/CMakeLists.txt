if(GHOST_BUILD_TESTS)
  ghost_add_python_test(python_peer tests/test_python_peer.py)
  # The C programs that it runs are under the sanitizers in their own tests.
  set_tests_properties(python_peer PROPERTIES LABELS nosanitize)
endif()
