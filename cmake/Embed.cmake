# ghost_embed_files(TARGET NAME table [BASE_DIR dir] FILES file...)
#
# Compiles files into TARGET, and makes them again when one changes. TARGET's sources include "table.h", which declares
#   extern const ghost_embedded_file table[];  (sorted by name, ended by an entry whose name is NULL)
# A name is the file's path from BASE_DIR (default: the current source folder). A zero byte follows each file's data.
function(ghost_embed_files target)
  cmake_parse_arguments(ARG "" "NAME;BASE_DIR" "FILES" ${ARGN})
  cmake_path(ABSOLUTE_PATH ARG_BASE_DIR NORMALIZE)
  set(paths "")
  foreach(path IN LISTS ARG_FILES)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    list(APPEND paths "${path}")
  endforeach()
  list(SORT paths)

  set(stem "${CMAKE_CURRENT_BINARY_DIR}/embedded/${ARG_NAME}")
  file(CONFIGURE OUTPUT "${stem}.list" CONTENT "@paths@" @ONLY)
  file(CONFIGURE OUTPUT "${stem}.h" @ONLY CONTENT [[
#pragma once
#include <stddef.h>
#ifndef GHOST_EMBEDDED_FILE
#define GHOST_EMBEDDED_FILE
typedef struct {
    const char *name;
    const unsigned char *data;
    size_t size;
} ghost_embedded_file;
#endif
extern const ghost_embedded_file @ARG_NAME@[];
]])
  add_custom_command(OUTPUT "${stem}.c"
    COMMAND ${CMAKE_COMMAND} "-DSTEM=${stem}" "-DNAME=${ARG_NAME}" "-DBASE_DIR=${ARG_BASE_DIR}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${paths} "${stem}.list" "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding ${ARG_NAME}" VERBATIM)
  target_sources(${target} PRIVATE "${stem}.c")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()

# The build step: this file, run as a script.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  file(READ "${STEM}.list" paths)
  string(STRIP "${paths}" paths)
  file(WRITE "${STEM}.c" "#include \"${NAME}.h\"\n")
  set(entries "")
  set(index 0)
  foreach(path IN LISTS paths)
    file(READ "${path}" bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    file(APPEND "${STEM}.c" "static const unsigned char file${index}[] = {${bytes}0};\n")
    file(RELATIVE_PATH name "${BASE_DIR}" "${path}")
    string(REGEX REPLACE "([\"\\?])" "\\\\\\1" name "${name}")
    string(APPEND entries "    {\"${name}\", file${index}, sizeof file${index} - 1},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  file(APPEND "${STEM}.c" "const ghost_embedded_file ${NAME}[] = {\n${entries}    {NULL, NULL, 0}};\n")
endif()
