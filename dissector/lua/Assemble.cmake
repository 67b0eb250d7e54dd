# cmake -DVERSION=X.Y.Z -DOUTPUT=ghost.lua -P Assemble.cmake
# Puts ghost.lua together from the modules here and the plugin's tables. It needs no compiler and no Wireshark.

set(TABLES "")
foreach(name names i3p_fields ghost_fields experts)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/../src/fields/${name}.def text)
  string(APPEND TABLES "${text}")
endforeach()
set(word "([A-Za-z0-9_]+),[ \n]+")
set(quoted "\"[^\"]*\"")
set(gap ",[ \n]+")
string(REGEX REPLACE "/\\*[^*]*\\*+([^*/][^*]*\\*+)*/\n" "" TABLES "${TABLES}")
string(REGEX REPLACE "NAMES\\(${word}([^)]*)\\)" "tables.names.\\1 = {\\2}" TABLES "${TABLES}")
string(REGEX REPLACE "FIELD\\(${word}(${quoted})${gap}(${quoted})${gap}([^\"\n]+)${gap}(${quoted})\\)"
  "table.insert(tables.fields, {\"\\1\", \\2, \\3, \"\\4\", \\5})" TABLES "${TABLES}")
string(REGEX REPLACE "EXPERT\\(${word}(${quoted})${gap}${word}${word}(${quoted})\\)"
  "table.insert(tables.experts, {\"\\1\", \\2, \"\\3\", \"\\4\", \\5})" TABLES "${TABLES}")

set(MODULES "")
file(GLOB sources ${CMAKE_CURRENT_LIST_DIR}/*.lua)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  file(READ ${source} text)
  string(REGEX REPLACE "-- SPDX[^\n]*\n" "" text "${text}")
  string(APPEND MODULES "\nfunction modules.${name}()\n${text}end\n")
endforeach()

configure_file(${CMAKE_CURRENT_LIST_DIR}/ghost.lua.in ${OUTPUT} @ONLY)
file(TOUCH ${OUTPUT})
