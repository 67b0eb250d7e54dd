add_library(ghost_check STATIC src/annotate.c src/file_clocks.c src/json.c src/reading.c src/text.c src/verdict.c)
target_include_directories(ghost_check PUBLIC include)
target_link_libraries(ghost_check PUBLIC ghost_capture ghost_judge)
