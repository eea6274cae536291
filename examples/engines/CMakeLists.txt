# Programs that couple Runnel to a rigid-body engine. Each is built if its engine is found.
cmake_minimum_required(VERSION 4.4)
project(runnel_engine_examples LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_options(-Wall -Wextra)

find_package(runnel REQUIRED)

find_package(box2d 2.4)
if(box2d_FOUND)
  add_executable(box2d_tank box2d_tank.cpp)
  target_link_libraries(box2d_tank PRIVATE runnel::runnel box2d::box2d)
endif()

# The build type must be that of the Jolt library, which for conda-forge's is Distribution.
find_package(Jolt)
if(Jolt_FOUND)
  add_executable(jolt_pool jolt_pool.cpp)
  target_link_libraries(jolt_pool PRIVATE runnel::runnel Jolt::Jolt)
endif()
