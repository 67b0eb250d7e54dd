# ghost-conform and its cases, to be unpacked anywhere. GHOST_PORTABLE has linked in every library but libc.
target_sources(ghost-conform PRIVATE $<TARGET_OBJECTS:ghost_without_dbus>)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/spec ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples/ci
  DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS COMPONENT archive)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION . COMPONENT archive)
foreach(package libpcap0.8-dev libjansson-dev libsodium-dev zlib1g-dev libzstd-dev liblz4-dev)
  if(NOT EXISTS /usr/share/doc/${package}/copyright)
    message(WARNING "The archive will lack the licence of ${package}, which has to go with it")
    continue()
  endif()
  file(REAL_PATH /usr/share/doc/${package}/copyright licence)
  string(REGEX REPLACE "-dev$" "" library ${package})
  install(FILES ${licence} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${library} COMPONENT archive)
endforeach()

string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} platform)
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME ghost-conform-${PROJECT_VERSION}-${platform})
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} Ghost conformance / ${PROJECT_BINARY_DIR} Ghost archive /)
