# ghost.lua needs nothing to be built, so it is made also where the compiled plugin is not.
set(script ${PROJECT_BINARY_DIR}/share/ghost/ghost.lua)
file(GLOB sources CONFIGURE_DEPENDS *.lua ../src/fields/*.def)
add_custom_command(OUTPUT ${script}
  COMMAND ${CMAKE_COMMAND} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${script}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/Assemble.cmake
  DEPENDS ${sources} ghost.lua.in Assemble.cmake
  COMMENT "Writing ghost.lua")
add_custom_target(ghost_lua ALL DEPENDS ${script})
install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/ghost COMPONENT dissector)
if(NOT GHOST_BUILD_DISSECTOR)
  install(FILES ../LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/ghost RENAME copyright.plugin COMPONENT dissector)
endif()
