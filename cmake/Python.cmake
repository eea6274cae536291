# runnel._native, which cffi generates from the public headers. python/ in the build directory holds
# the whole package, ready for PYTHONPATH.

if(NOT Python_EXECUTABLE AND EXISTS "${PROJECT_SOURCE_DIR}/.deps/python/bin/python")
  set(Python_EXECUTABLE "${PROJECT_SOURCE_DIR}/.deps/python/bin/python")
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(package_directory "${PROJECT_BINARY_DIR}/python/runnel")
set(generator "${PROJECT_SOURCE_DIR}/bindings/python/write_native.py")
add_custom_command(OUTPUT "${generated}/native.c" DEPENDS "${generator}" ${public_headers} VERBATIM
                   COMMAND Python::Interpreter "${generator}" "${generated}/native.c" ${public_headers})
Python_add_library(runnel_python MODULE "${generated}/native.c")
target_compile_options(runnel_python PRIVATE -w -O1)
target_link_libraries(runnel_python PRIVATE runnel_files)
target_link_options(runnel_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
set_target_properties(runnel_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY "${package_directory}")

file(MAKE_DIRECTORY "${package_directory}")
file(GLOB modules CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/bindings/python/runnel/*.py")
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK "${module}" "${package_directory}/${name}" SYMBOLIC)
endforeach()
