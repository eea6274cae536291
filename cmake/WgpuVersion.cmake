# wgpu-native's headers carry no version, so the library that was found with them is queried. At run
# time, src/device/webgpu/library.c accepts that release only.

set(version_program "${PROJECT_BINARY_DIR}/generated/wgpu_version.c")
file(CONFIGURE OUTPUT "${version_program}" CONTENT [[
#include <stdio.h>
#include <wgpu.h>
int main(void) { return printf("%#x", (unsigned)wgpuGetVersion()) < 0; }
]])
try_run(wgpu_version_exit_code wgpu_version_compiled "${PROJECT_BINARY_DIR}" "${version_program}"
        CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${WGPU_INCLUDE}" LINK_LIBRARIES "${WGPU_LIBRARY}"
        COMPILE_OUTPUT_VARIABLE compiler_output RUN_OUTPUT_VARIABLE wgpu_version)
if(NOT wgpu_version MATCHES "^0(x[0-9a-f]+)?$")
  message(FATAL_ERROR "Cannot query the version of ${WGPU_LIBRARY}:\n${compiler_output}${wgpu_version}")
endif()
set_property(SOURCE src/device/webgpu/library.c APPEND PROPERTY COMPILE_DEFINITIONS
             "RN_WGPU_VERSION=${wgpu_version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${WGPU_LIBRARY}")
