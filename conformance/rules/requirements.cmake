# cmake -DSPEC=DIR -DOUT=DIR -P requirements.cmake: writes the table of the requirements in the standard.
cmake_minimum_required(VERSION 3.21)
set(levels WIRE i3p LINK i3p MATRIX i3p DELIVER i3p FORWARD i3p MEMBER i3p BOOTSTRAP bootstrap KEYED keyed
  SIGNED signed STATE ghost PROFILE ghost LOCKSTEP ghost BOOT ghost RESPAWN ghost CATCHUP ghost BAN ghost
  TEAM teams CELL cells PIPELINE pipeline)

foreach(page wire i3p membership trust ghost teams cells pipeline)
  file(READ ${SPEC}/${page}.md text)
  # CMake's lists give these three characters a meaning, so they travel as C escapes.
  string(REPLACE "\\" "\\134" text "${text}")
  string(REPLACE ";" "\\073" text "${text}")
  string(REPLACE "[" "\\133" text "${text}")
  string(REPLACE "]" "\\135" text "${text}")
  string(REPLACE "\"" "\\042" text "${text}")
  string(REPLACE "\r" "" text "${text}")
  string(REPLACE "\n\n" ";" paragraphs "${text}")
  foreach(paragraph IN LISTS paragraphs)
    string(STRIP "${paragraph}" paragraph)
    string(REPLACE "\n" " " paragraph "${paragraph}")
    if(paragraph MATCHES "^#+ (.*)")
      set(section "${CMAKE_MATCH_1}")
    elseif(paragraph MATCHES "^\\*\\*([A-Z]+)-([0-9]+)\\*\\* (MUST|SHOULD|MAY)\\. (.*)")
      list(FIND levels ${CMAKE_MATCH_1} index)
      if(index LESS 0)
        message(FATAL_ERROR "${page}.md: ${CMAKE_MATCH_1}-${CMAKE_MATCH_2} belongs to no level")
      endif()
      math(EXPR index "${index} + 1")
      list(GET levels ${index} level)
      string(COMPARE EQUAL ${CMAKE_MATCH_3} MUST is_must)
      string(APPEND ids "    REQ_${CMAKE_MATCH_1}_${CMAKE_MATCH_2},\n")
      string(APPEND rows "    {\"${CMAKE_MATCH_1}-${CMAKE_MATCH_2}\", \"${CMAKE_MATCH_3}\", \"${level}\", "
        "\"${page}.md\", \"${section}\", \"${CMAKE_MATCH_4}\", ${is_must}},\n")
    endif()
  endforeach()
endforeach()

# Rewritten only when an id changes, so that new wording rebuilds one file.
file(CONFIGURE OUTPUT ${OUT}/rules/requirement_ids.h CONTENT "#ifndef RULES_REQUIREMENT_IDS_H
#define RULES_REQUIREMENT_IDS_H
typedef enum requirement_id {
${ids}    REQUIREMENT_COUNT
} requirement_id;
#endif
")
file(WRITE ${OUT}/requirement_table.c "#include \"rules/requirements.h\"
const requirement requirements[REQUIREMENT_COUNT] = {
${rows}};
")
