file(GLOB sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_report STATIC ${sources})
target_include_directories(ghost_report PUBLIC include)
target_link_libraries(ghost_report PUBLIC ghost_check PRIVATE ghost_explain PkgConfig::SODIUM PkgConfig::ZLIB)

file(GLOB page CONFIGURE_DEPENDS page/*.js page/*.css page/*.html)
ghost_embed_files(ghost_report NAME page_files BASE_DIR ${CMAKE_CURRENT_SOURCE_DIR}
  FILES ${page} vendor/uplot/LICENSE vendor/uplot/uPlot.esm.js vendor/uplot/uPlot.min.css)

if(GHOST_BUILD_TESTS AND GHOST_BUILD_TOOLS)
  ghost_add_python_test(report tests/test_report.py)
  ghost_add_python_test(report_browser tests/test_browser.py)
  set_tests_properties(report_browser PROPERTIES LABELS nosanitize)
endif()
