# The Wireshark plugin uses this part alone, to tell damaged frames as `check` does.
add_library(ghost_decoder STATIC
  src/damage.c
  src/decode.c
  src/guess.c
  src/ip.c
  src/link.c
  src/protocols.c
  src/reassembly.c
  src/tags.c
  src/tunnels.c
  src/wifi.c)
target_include_directories(ghost_decoder PUBLIC include)
target_link_libraries(ghost_decoder PUBLIC ghost_support PRIVATE ghost_wire PkgConfig::ZLIB)
if(NOT GHOST_BUILD_CONFORMANCE)
  return()
endif()

add_library(ghost_capture STATIC
  src/capture.c
  src/compression.c
  src/copy.c
  src/merge.c
  src/pcap_file.c
  src/pcapng.c
  src/reader.c
  src/source.c
  src/warnings.c)
target_compile_definitions(ghost_capture PRIVATE ZLIB_CONST)
target_link_libraries(ghost_capture PUBLIC ghost_decoder PRIVATE PkgConfig::ZLIB)
if(PCAP_FOUND)
  target_sources(ghost_capture PRIVATE src/libpcap.c)
  target_link_libraries(ghost_capture PRIVATE PkgConfig::PCAP)
else()
  target_sources(ghost_capture PRIVATE src/without_libpcap.c)
endif()
foreach(library ZSTD LZ4)
  if(${library}_FOUND)
    target_compile_definitions(ghost_capture PRIVATE HAVE_${library})
    target_link_libraries(ghost_capture PRIVATE PkgConfig::${library})
  else()
    message(STATUS "${library} was not found: ghost-conform will not read captures compressed with it")
  endif()
endforeach()

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  if(NOT CMAKE_CROSSCOMPILING)
    add_library(failing_malloc MODULE tests/failing_malloc.c)
  endif()
  ghost_add_python_test(capture_forms tests/test_forms.py)
  ghost_add_python_test(capture_carriers tests/test_carriers.py)
  ghost_add_python_test(capture_files tests/test_files.py)
  ghost_add_python_test(check tests/test_check.py)
  ghost_add_python_test(check_set_aside tests/test_set_aside.py)
  ghost_add_python_test(check_without_memory tests/test_no_memory.py)
  set_tests_properties(check_without_memory PROPERTIES LABELS nosanitize)
endif()

ghost_add_fuzzer(capture SOURCES fuzz/fuzz_capture.c LIBRARIES ghost_capture)
