# CPack runs this on the files that are about to be packed.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()
set(root "${CPACK_TEMPORARY_INSTALL_DIRECTORY}")
if(NOT root)
  set(root "${CPACK_TEMPORARY_DIRECTORY}")
endif()

file(GLOB pages "${root}/usr/share/man/man1/*.1")
if(pages)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endif()

# A build that was not configured for /usr has the plugin and the capture source outside Debian's multiarch folder,
# which is the only one that the system's Wireshark reads.
cmake_path(GET CPACK_GHOST_WIRESHARK_PLUGINS PARENT_PATH system_folder)
file(GLOB_RECURSE paths RELATIVE "${root}/usr/lib/wireshark" "${root}/usr/lib/wireshark/*")
foreach(path IN LISTS paths)
  set(link "${root}${system_folder}/${path}")
  if(NOT EXISTS "${link}")
    cmake_path(GET link PARENT_PATH folder)
    file(RELATIVE_PATH target "${folder}" "${root}/usr/lib/wireshark/${path}")
    file(MAKE_DIRECTORY "${folder}")
    file(CREATE_LINK "${target}" "${link}" SYMBOLIC)
  endif()
endforeach()
