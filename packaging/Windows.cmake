# Everything in one zip. The programs have their libraries inside, so those licences go with them.
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION . COMPONENT library)
if(EXISTS ${GHOST_MINGW_PREFIX}/licences)
  install(DIRECTORY ${GHOST_MINGW_PREFIX}/licences DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT library
    PATTERN check EXCLUDE)
else()
  message(WARNING "The zip will lack the licences of its libraries; scripts/package windows gathers them")
endif()

set(CPACK_GENERATOR ZIP)
set(CPACK_PACKAGE_FILE_NAME ghost-${PROJECT_VERSION}-windows-${CMAKE_SYSTEM_PROCESSOR})
