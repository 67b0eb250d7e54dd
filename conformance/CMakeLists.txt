if(GHOST_BUILD_CONFORMANCE)
  add_subdirectory(capture)
  ghost_add_fuzzer(capture SOURCES fuzz/fuzz_capture.c LIBRARIES ghost_capture)
endif()
