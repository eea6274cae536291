cmake_minimum_required(VERSION 4.4)
project(runnel VERSION 0.1.0 DESCRIPTION "A real-time fluid engine" LANGUAGES C)

option(RUNNEL_TOOLS "Build the file library, the command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(RUNNEL_TESTS "Build the tests" OFF)
option(RUNNEL_PYTHON "Build the Python package" OFF)
option(RUNNEL_WERROR "Treat warnings as errors" OFF)
set(RUNNEL_MAX_LANES 16 CACHE STRING "The widest x86-64 kernels: 4 (SSE2), 8 (AVX2) or 16 (AVX-512)")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT PROJECT_IS_TOP_LEVEL) # stay optimised in the host project's debug builds
  add_compile_options(-O3)
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
list(APPEND CMAKE_PREFIX_PATH "${PROJECT_SOURCE_DIR}/.deps/wgpu" "${PROJECT_SOURCE_DIR}/.deps/env")

# Libraries that are loaded at run time are found by name, on an rpath that installation replaces.
if(NOT CMAKE_CROSSCOMPILING)
  list(APPEND CMAKE_BUILD_RPATH "${PROJECT_SOURCE_DIR}/.deps/env/lib")
endif()

# Bit-identical results on every CPU require that each floating-point operation rounds separately.
add_compile_options(-ffp-contract=off -fno-fast-math -fno-math-errno -Wall -Wextra -Wshadow
                    $<$<BOOL:${RUNNEL_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)
if(EMSCRIPTEN)
  add_compile_options(-msimd128 -mnontrapping-fptoint)
else()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  find_package(Threads REQUIRED)
  set(threads Threads::Threads)
endif()

include(GNUInstallDirs)
include(cmake/Generate.cmake)
include(cmake/Layers.cmake)

# ---- The core library: libc, libm and threads ----

runnel_add_layer(core EXCLUDE "/browser/")
runnel_add_layer(device ON core EXCLUDE "/(browser|webgpu)/")
runnel_add_layer(grid ON device)
runnel_add_layer(solvers ON grid)
runnel_add_layer(geometry ON grid)
runnel_add_layer(bodies ON solvers geometry)
runnel_add_layer(particles ON solvers geometry)
runnel_add_layer(render ON solvers geometry)
runnel_add_layer(models ON bodies particles render NO_SUBDIRECTORIES)
runnel_add_layer(models/flow ON models)
runnel_add_layer(models/shallow ON models)
runnel_add_layer(models/liquid ON models)
runnel_add_layer(simulation ON flow shallow liquid)
runnel_add_layer(scene ON simulation)
set(core_layers ${layers})

target_compile_definitions(runnel_core PRIVATE RN_VERSION="${PROJECT_VERSION}")
include(cmake/WebGpu.cmake)
runnel_add_library(runnel LAYERS ${core_layers} LINK m ${CMAKE_DL_LIBS} ${threads})
if(has_wgpu AND NOT PROJECT_IS_TOP_LEVEL)
  target_link_options(runnel INTERFACE "LINKER:-rpath,${wgpu_directory}")
endif()

# ---- The file library and the front ends ----

if(RUNNEL_TOOLS)
  find_package(PNG REQUIRED)
  find_path(YAML_INCLUDE yaml.h REQUIRED)
  find_library(YAML_LIBRARY yaml REQUIRED)
  runnel_add_layer(io ON scene EXCLUDE "/(gdal|assimp|netcdf|udunits2|deflate|browser)/")
  runnel_add_layer(runner ON io)
  file(GLOB scene_files CONFIGURE_DEPENDS scenes/*.yaml)
  runnel_embed_files(runnel_io ${scene_files})
  target_link_libraries(runnel_io PUBLIC PNG::PNG)
  target_include_directories(runnel_io SYSTEM PUBLIC "${YAML_INCLUDE}")

  runnel_add_library(runnel_files LAYERS runnel_io runnel_runner
                     LINK "$<BUILD_INTERFACE:PNG::PNG>" "$<BUILD_INTERFACE:${YAML_LIBRARY}>"
                          m ${CMAKE_DL_LIBS} Threads::Threads)
  include(cmake/Formats.cmake)
  target_link_libraries(runnel_files PUBLIC runnel)
  target_link_libraries(runnel_files_shared PUBLIC runnel_shared)
  # librunnel.so does not export these stateless utilities.
  target_sources(runnel_files_shared PRIVATE
                 "$<FILTER:$<TARGET_OBJECTS:runnel_core>,INCLUDE,/(date|text|hash|exact_math)\\.c>")

  # Front ends link the libraries only, so their include path has only the public headers.
  add_library(runnel_command_line OBJECT apps/common/command.c apps/common/installed_path.c apps/common/support.c)
  target_include_directories(runnel_command_line PUBLIC apps)
  target_link_libraries(runnel_command_line PUBLIC runnel_files)
  file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS apps/cli/*.c)
  add_executable(runnel_command ${command_sources})
  target_link_libraries(runnel_command PRIVATE runnel_command_line)
  set_target_properties(runnel_command PROPERTIES OUTPUT_NAME runnel)
  include(cmake/View.cmake)
  add_subdirectory(benchmarks)

  foreach(example stir boat game_loop)
    add_executable(${example} examples/${example}.c)
    target_link_libraries(${example} PRIVATE runnel_shared m)
  endforeach()

  file(GLOB validation_sources CONFIGURE_DEPENDS validation/*.c)
  add_executable(validate ${validation_sources})
  target_link_libraries(validate PRIVATE runnel_files)
endif()

if(RUNNEL_WEB_EXPORTS)
  include(cmake/Web.cmake)
endif()
if(RUNNEL_PYTHON)
  include(cmake/Python.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT EMSCRIPTEN)
  include(cmake/Install.cmake)
endif()

if(RUNNEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
