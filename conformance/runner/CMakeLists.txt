file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_runner STATIC ${sources})
target_include_directories(ghost_runner PUBLIC include PRIVATE src)
find_package(Threads REQUIRED)
target_link_libraries(ghost_runner PUBLIC ghost_capture ghost_judge PRIVATE Threads::Threads)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
ghost_embed_files(ghost_runner NAME report_files BASE_DIR src/report FILES src/report/page.css)

# The program looks for its cases in ../share/ghost/pcaps, in the build tree as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/ghost)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/pcaps ${PROJECT_BINARY_DIR}/share/ghost/pcaps SYMBOLIC)

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  foreach(part script run blame reports implementations suite transform)
    ghost_add_python_test(conform_${part} tests/test_${part}.py)
  endforeach()
  ghost_add_python_test(conform_scripted tests/test_scripted.py)
  set_tests_properties(conform_scripted PROPERTIES LABELS nosanitize)
  set(run_suite $<TARGET_FILE:ghost-conform> run --quiet --jobs 2 --timeout 2min)
  foreach(policy scored naive)
    add_test(NAME suite_${policy} COMMAND ${run_suite} --quick --require teams --require bootstrap --require signed --require cells
      --failures failures-${policy} -- $<TARGET_FILE:ghost_program> adapter --policy ${policy})
  endforeach()
  add_test(NAME suite_transformed COMMAND ${run_suite} --failures failures-transformed -- $<TARGET_FILE:ghost_program> adapter)
  set_tests_properties(suite_transformed PROPERTIES LABELS nosanitize)
  foreach(pace normal eager lazy)
    add_test(NAME suite_python_${pace} COMMAND ${run_suite} --sample 2 --require teams --require bootstrap --require keyed --require cells
      --failures failures-${pace} -- $<TARGET_FILE:Python3::Interpreter> -B ${PROJECT_SOURCE_DIR}/conformance/python/ghost-peer
      --pace ${pace})
    set_tests_properties(suite_python_${pace} PROPERTIES LABELS nosanitize)
  endforeach()
endif()
