set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB spec_pages ${PROJECT_SOURCE_DIR}/spec/*.md)
add_custom_command(OUTPUT ${generated}/requirement_table.c BYPRODUCTS ${generated}/judge/requirement_ids.h
  COMMAND ${CMAKE_COMMAND} -DSPEC=${PROJECT_SOURCE_DIR}/spec -DOUT=${generated}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/requirements.cmake
  DEPENDS requirements.cmake ${spec_pages} VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_judge STATIC ${sources} ${generated}/requirement_table.c)
target_include_directories(ghost_judge PUBLIC include ${generated} PRIVATE src)
target_link_libraries(ghost_judge PUBLIC ghost_wire ghost_support m)

if(GHOST_BUILD_TESTS)
  foreach(name claims deadlines evidence)
    ghost_add_test(judge_${name} SOURCES tests/test_${name}.c tests/scene.c LIBRARIES ghost_judge)
  endforeach()
endif()
if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS AND GHOST_BUILD_CONFORMANCE)
  ghost_add_python_test(judge_ghost_captures tests/test_ghost_captures.py)
endif()
