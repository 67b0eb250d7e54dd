add_library(ghost_capture STATIC
  src/capture.c
  src/copy.c
  src/decode.c
  src/ip.c
  src/libpcap.c
  src/link.c
  src/merge.c
  src/pcapng.c
  src/reader.c
  src/reassembly.c
  src/source.c
  src/transport.c
  src/warnings.c
  src/wifi.c)
target_include_directories(ghost_capture PUBLIC include)
target_compile_definitions(ghost_capture PRIVATE ZLIB_CONST)
target_link_libraries(ghost_capture PUBLIC ghost_support PRIVATE PkgConfig::PCAP PkgConfig::ZLIB)

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  add_library(failing_malloc MODULE tests/failing_malloc.c)
  ghost_add_python_test(capture_forms tests/test_forms.py)
  ghost_add_python_test(capture_files tests/test_files.py)
  ghost_add_python_test(check tests/test_check.py)
  ghost_add_python_test(check_set_aside tests/test_set_aside.py)
  ghost_add_python_test(check_without_memory tests/test_no_memory.py)
  set_tests_properties(check_without_memory PROPERTIES LABELS nosanitize)
endif()

ghost_add_fuzzer(capture SOURCES fuzz/fuzz_capture.c LIBRARIES ghost_capture)
