set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB spec_pages ${PROJECT_SOURCE_DIR}/spec/*.md)
add_custom_command(OUTPUT ${generated}/requirement_table.c BYPRODUCTS ${generated}/rules/requirement_ids.h
  COMMAND ${CMAKE_COMMAND} -DSPEC=${PROJECT_SOURCE_DIR}/spec -DOUT=${generated}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/requirements.cmake
  DEPENDS requirements.cmake ${spec_pages} VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_rules STATIC ${sources} ${generated}/requirement_table.c)
target_include_directories(ghost_rules PUBLIC include ${generated} PRIVATE src)
target_link_libraries(ghost_rules PUBLIC ghost_trace m)

if(GHOST_BUILD_TESTS)
  add_subdirectory(tests/i3p)
  add_subdirectory(tests/ghost)
endif()
