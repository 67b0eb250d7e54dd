add_library(ghost_capture STATIC
  src/capture.c
  src/decode.c
  src/ip.c
  src/libpcap.c
  src/link.c
  src/pcapng.c
  src/reassembly.c
  src/source.c
  src/transport.c
  src/warnings.c
  src/wifi.c)
target_include_directories(ghost_capture PUBLIC include)
target_compile_definitions(ghost_capture PRIVATE ZLIB_CONST)
target_link_libraries(ghost_capture PUBLIC ghost_support PRIVATE PkgConfig::PCAP PkgConfig::ZLIB)
