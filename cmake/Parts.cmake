# The parts, in order. Each may use only those before it, and sees nothing of them but their include folders.
set(GHOST_PARTS
  reference/wire
  reference/src
  support
  reference/hosting
  reference/adapter
  reference/sim
  reference/bench
  conformance/capture
  conformance/trace
  conformance/rules
  conformance/judge
  conformance/explain
  conformance/check
  conformance/report
  conformance/runner
  conformance/replay
  conformance/explore
  conformance/interop
  reference/cli
  conformance/cli
  conformance/mutants
  dissector
  examples
  packaging)
# A judge that shares the reference's logic shares its bugs.
set(GHOST_PARTS_WITHOUT_CORE conformance/trace conformance/rules conformance/judge conformance/explain)

function(ghost_list_targets folder result)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    ghost_list_targets(${child} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Empty for tests and their helpers, which may look inside what they test, and for other projects' libraries.
function(ghost_part_of target result)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(imported ${target} IMPORTED)
  get_target_property(type ${target} TYPE)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
  if(imported OR type STREQUAL UTILITY OR target MATCHES "^(test_|fuzz_|ghost_test_)" OR folder MATCHES "/tests(/|$)")
    set(part "")
  elseif(folder STREQUAL reference AND target MATCHES "^ghost_wire")
    set(part reference/wire)
  elseif(folder STREQUAL reference)
    set(part reference/src)
  else()
    string(REGEX MATCH "^((reference|conformance)/)?[^/]+" part "${folder}")
  endif()
  set(${result} "${part}" PARENT_SCOPE)
endfunction()

# A property's entries, with no $<BUILD_INTERFACE:> or $<LINK_ONLY:> around them.
function(ghost_plain_property target property result)
  get_property(entries TARGET ${target} PROPERTY ${property})
  list(TRANSFORM entries REPLACE "^\\$<(BUILD_INTERFACE|LINK_ONLY):(.*)>$" "\\2")
  list(FILTER entries EXCLUDE REGEX "^\\$<")
  set(${result} "${entries}" PARENT_SCOPE)
endfunction()

# Every target that `target` links, however indirectly.
function(ghost_linked_targets target result)
  ghost_plain_property(${target} LINK_LIBRARIES pending)
  ghost_plain_property(${target} INTERFACE_LINK_LIBRARIES more)
  list(APPEND pending ${more})
  set(linked "")
  while(pending)
    list(POP_FRONT pending library)
    if(TARGET ${library} AND NOT library IN_LIST linked)
      list(APPEND linked ${library})
      ghost_plain_property(${library} INTERFACE_LINK_LIBRARIES more)
      list(APPEND pending ${more})
    endif()
  endwhile()
  set(${result} "${linked}" PARENT_SCOPE)
endfunction()

# The paths in a property that lie in the source tree, outside the folder `own` and every include folder.
function(ghost_private_paths target property own result)
  ghost_plain_property(${target} ${property} paths)
  get_target_property(base ${target} SOURCE_DIR)
  set(found "")
  foreach(path IN LISTS paths)
    cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY ${base} NORMALIZE)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${path}" is_generated)
    cmake_path(IS_PREFIX own "${path}" is_own)
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} "${path}")
    if(NOT is_generated AND NOT is_own AND NOT path MATCHES "^\\.\\./|/include/?$")
      list(APPEND found "./${path}")
    endif()
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

function(ghost_check_target target part)
  list(FIND GHOST_PARTS ${part} place)
  if(place EQUAL -1)
    message(SEND_ERROR "${target}: ${part} has no place among the parts in cmake/Parts.cmake")
    return()
  endif()
  get_target_property(own ${target} SOURCE_DIR)
  foreach(property SOURCES INCLUDE_DIRECTORIES INTERFACE_INCLUDE_DIRECTORIES)
    ghost_private_paths(${target} ${property} ${own} paths)
    if(paths)
      message(SEND_ERROR "${target} reaches into another part: ${paths}")
    endif()
  endforeach()

  ghost_linked_targets(${target} libraries)
  foreach(library IN LISTS libraries)
    ghost_part_of(${library} used)
    if(NOT used OR used STREQUAL part)
      continue()
    endif()
    list(FIND GHOST_PARTS ${used} used_place)
    ghost_private_paths(${library} INTERFACE_INCLUDE_DIRECTORIES ${own} paths)
    if(used_place GREATER place)
      message(SEND_ERROR "${target} links ${library}, but ${used} comes after ${part} in cmake/Parts.cmake")
    elseif(used STREQUAL reference/src AND part IN_LIST GHOST_PARTS_WITHOUT_CORE)
      message(SEND_ERROR "${target} links ${library}, but ${part} may not use the reference's core")
    elseif(paths)
      message(SEND_ERROR "${target} links ${library}, which exports more than an include folder: ${paths}")
    endif()
  endforeach()
endfunction()

# Call it once every target is defined.
function(ghost_check_parts)
  ghost_list_targets(${PROJECT_SOURCE_DIR} targets)
  foreach(target IN LISTS targets)
    ghost_part_of(${target} part)
    if(part)
      ghost_check_target(${target} ${part})
    endif()
  endforeach()
endfunction()
