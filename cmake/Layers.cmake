# The layers of src/, and the libraries that are linked from them.

set(public_directory "${PROJECT_SOURCE_DIR}/include")
file(GLOB public_headers CONFIGURE_DEPENDS "${public_directory}/runnel/*.h")

# runnel_add_layer(DIRECTORY [ON LAYER...] [EXCLUDE REGEX] [NO_SUBDIRECTORIES])
#
# Compiles src/DIRECTORY, without the sources that match REGEX, as the object library runnel_NAME,
# where NAME is the last component of DIRECTORY. Appends that target to the list `layers`.
#
# src/ is on no include path. Each layer exports a directory of links to its own headers, so an
# #include compiles only if it names this layer or one of those below it.
function(runnel_add_layer directory)
  cmake_parse_arguments(PARSE_ARGV 1 layer NO_SUBDIRECTORIES EXCLUDE ON)
  cmake_path(GET directory FILENAME name)
  set(target runnel_${name})
  set(root "${PROJECT_SOURCE_DIR}/src")
  set(glob GLOB_RECURSE)
  if(layer_NO_SUBDIRECTORIES)
    set(glob GLOB)
  endif()
  file(${glob} headers RELATIVE "${root}" CONFIGURE_DEPENDS "${root}/${directory}/*.h")
  file(${glob} sources RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS "${root}/${directory}/*.c")
  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${layer_EXCLUDE}")
  endif()
  set(kernel_files ${sources})
  list(FILTER kernel_files INCLUDE REGEX "\\.kernel\\.c$")
  list(TRANSFORM kernel_files PREPEND "${PROJECT_SOURCE_DIR}/")
  list(FILTER sources EXCLUDE REGEX "\\.kernel\\.c$")
  add_library(${target} OBJECT ${sources})
  runnel_add_kernels(${target} ${kernel_files})

  set(links "${PROJECT_BINARY_DIR}/layers/${name}")
  file(REMOVE_RECURSE "${links}")
  foreach(header ${headers})
    cmake_path(GET header PARENT_PATH parent)
    file(MAKE_DIRECTORY "${links}/${parent}")
    file(CREATE_LINK "${root}/${header}" "${links}/${header}" SYMBOLIC COPY_ON_ERROR)
  endforeach()
  list(TRANSFORM headers PREPEND "${links}/")
  target_sources(${target} PUBLIC FILE_SET HEADERS BASE_DIRS "${links}" FILES ${headers})
  target_include_directories(${target} PUBLIC "${public_directory}")

  list(TRANSFORM layer_ON PREPEND runnel_)
  target_link_libraries(${target} PUBLIC ${layer_ON} ${threads})
  set(layers ${layers} ${target} PARENT_SCOPE)
endfunction()

# runnel_add_library(NAME LAYERS TARGET... LINK LIBRARY...)
#
# Adds the static library NAME and, where the platform has shared libraries, NAME_shared. Both
# export the public headers only.
function(runnel_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "" "LAYERS;LINK")
  list(TRANSFORM library_LAYERS REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
  add_library(${name} STATIC ${objects})
  target_link_libraries(${name} PUBLIC ${library_LINK})
  set(targets ${name})
  if(NOT EMSCRIPTEN)
    add_library(${name}_shared SHARED ${objects})
    target_link_libraries(${name}_shared PRIVATE ${library_LINK})
    # Public structs may change with the minor version. The CMake package has the same rule.
    set_target_properties(${name}_shared PROPERTIES OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION}
                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
    list(APPEND targets ${name}_shared)
  endif()
  foreach(target ${targets})
    add_library(runnel::${target} ALIAS ${target})
    target_sources(${target} INTERFACE FILE_SET HEADERS BASE_DIRS "${public_directory}" FILES ${public_headers})
  endforeach()
endfunction()
