# One .deb with every part that was built.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME ghost)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(GHOST_PACKAGE_MAINTAINER "The Ghost/I3P project" CACHE STRING "The .deb's maintainer, as NAME <ADDRESS>")
if(NOT CPACK_PACKAGE_CONTACT OR CPACK_PACKAGE_CONTACT MATCHES "example\\.invalid") # an earlier build's cache has that
  set(CPACK_PACKAGE_CONTACT "${GHOST_PACKAGE_MAINTAINER}")
endif()
set(CPACK_PACKAGE_DESCRIPTION
  "The C library and its headers, the ghost program, the conformance suite with\nits cases, the Wireshark plugin, and the standard.")
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libsodium-dev, wireshark")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianStaging.cmake)
if(GHOST_BUILD_DISSECTOR)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS tshark)
  get_directory_property(CPACK_GHOST_WIRESHARK_PLUGINS DIRECTORY ${PROJECT_SOURCE_DIR}/dissector
    DEFINITION WIRESHARK_PLUGINS)
endif()
