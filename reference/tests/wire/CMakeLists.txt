ghost_add_fuzzer(codec SOURCES ../../fuzz/fuzz_codec.c rewrite.c LIBRARIES ghost_wire)
if(GHOST_BUILD_TESTS)
  ghost_add_test(wire_vectors SOURCES test_vectors.c describe.c rewrite.c LIBRARIES ghost_wire ghost_support)
  add_test(NAME vectors_are_current
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/scripts/vectors/generate.py --check)
endif()
