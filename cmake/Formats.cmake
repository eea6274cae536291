# GDAL, assimp, netCDF, UDUNITS-2 and libdeflate. The build needs only their headers: each is loaded
# when a file needs it.

# Where NAME is found, and RUNNEL_WITH_NAME is on, compiles its directory in src/io and defines
# RN_NAME_PATH as the argument for dlopen.
function(runnel_add_optional_library name header library)
  option(RUNNEL_WITH_${name} "Read or write files through ${library}, where it is found" ON)
  find_path(${name}_INCLUDE ${header} PATH_SUFFIXES ${library})
  find_library(${name}_LIBRARY ${library})
  if(NOT (RUNNEL_WITH_${name} AND ${name}_INCLUDE AND ${name}_LIBRARY))
    message(STATUS "Building without ${library}")
    return()
  endif()
  # Only the name with the major version exists without the development package.
  get_filename_component(path "${${name}_LIBRARY}" REALPATH)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" path "${path}")
  if(path MATCHES "^/usr/lib|/\\.deps/") # found by name, so that an installation can be moved
    get_filename_component(path "${path}" NAME)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/io/${library}/*.c")
  target_sources(runnel_io PRIVATE ${sources})
  target_compile_definitions(runnel_io PRIVATE RN_${name}_PATH="${path}")
  target_include_directories(runnel_io SYSTEM PRIVATE "${${name}_INCLUDE}")
endfunction()

runnel_add_optional_library(GDAL gdal.h gdal)
runnel_add_optional_library(ASSIMP assimp/cimport.h assimp)
runnel_add_optional_library(NETCDF netcdf.h netcdf)
runnel_add_optional_library(UDUNITS udunits2.h udunits2)
runnel_add_optional_library(DEFLATE libdeflate.h deflate)

# These libraries throw C++ exceptions, which AddressSanitizer follows only if it starts with libstdc++.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=[^ ]*address")
  target_link_libraries(runnel_files INTERFACE "-Wl,--push-state,--no-as-needed,-l:libstdc++.so.6,--pop-state")
endif()
