pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_library(ghost_test_main STATIC ${PROJECT_SOURCE_DIR}/support/tests/test_main.c)
target_include_directories(ghost_test_main PUBLIC ${PROJECT_SOURCE_DIR}/support/tests)
target_compile_definitions(ghost_test_main PUBLIC GHOST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(ghost_test_main PUBLIC PkgConfig::CHECK)

# One Check program. Its sources define test_suite().
function(ghost_add_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_link_libraries(test_${name} PRIVATE ghost_test_main ${ARG_LIBRARIES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT CK_DEFAULT_TIMEOUT=300 LABELS unit)
endfunction()

# One unittest file that drives the built programs. Exit status 77 means skipped.
function(ghost_add_python_test name file)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT
    "GHOST_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/support/tests;PYTHONDONTWRITEBYTECODE=1")
endfunction()
