# Copy this folder to start a game. It uses an installed Ghost, or fetches the one that GHOST_GIT_URL names.
cmake_minimum_required(VERSION 3.21)
project(Race LANGUAGES C)

if(GHOST_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Ghost GIT_REPOSITORY ${GHOST_GIT_URL} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(Ghost)
elseif(NOT TARGET Ghost::ghost)
  find_package(Ghost 1.0 REQUIRED)
endif()

add_executable(race race.c)
target_link_libraries(race PRIVATE Ghost::ghost)

add_executable(shootout shootout.c shootout_main.c)
target_link_libraries(shootout PRIVATE Ghost::ghost)

if(GHOST_BUILD_TESTS AND TARGET ghost_simnet)
  add_subdirectory(tests)
endif()
