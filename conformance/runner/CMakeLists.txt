file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ghost_runner STATIC ${sources})
target_include_directories(ghost_runner PUBLIC include PRIVATE src)
target_link_libraries(ghost_runner PUBLIC ghost_capture ghost_judge)
include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
ghost_embed_files(ghost_runner NAME report_files BASE_DIR src/report FILES src/report/page.css)

# The program looks for its cases in ../share/ghost/pcaps, in the build tree as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/ghost)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/pcaps ${PROJECT_BINARY_DIR}/share/ghost/pcaps SYMBOLIC)
