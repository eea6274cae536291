# A user's project. With REPOSITORY it fetches Runnel, and otherwise it finds an installation.
cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(runnel GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(runnel)
else()
  find_package(runnel 0.1 REQUIRED)
  foreach(library runnel_files runnel_files_shared)
    add_executable(with_${library} from_scene.c)
    target_link_libraries(with_${library} PRIVATE runnel::${library})
  endforeach()
endif()

add_executable(game game_loop.c)
target_link_libraries(game PRIVATE runnel::runnel)
