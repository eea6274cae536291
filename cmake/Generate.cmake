# Generated sources: kernel entry points, and text files as C strings.

set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")

# kernelc runs during the build, so a cross build compiles it for the build machine.
file(GLOB_RECURSE kernelc_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tools/kernelc/*.c")
if(CMAKE_CROSSCOMPILING)
  find_program(HOST_C_COMPILER NAMES cc gcc clang REQUIRED NO_CMAKE_FIND_ROOT_PATH)
  set(kernelc "${PROJECT_BINARY_DIR}/kernelc")
  add_custom_command(OUTPUT "${kernelc}" DEPENDS ${kernelc_sources} VERBATIM
                     COMMAND "${HOST_C_COMPILER}" -std=gnu2x -D_GNU_SOURCE "-I${PROJECT_SOURCE_DIR}/tools/kernelc"
                             -o "${kernelc}" ${kernelc_sources})
else()
  add_executable(kernelc ${kernelc_sources})
  target_include_directories(kernelc PRIVATE "${PROJECT_SOURCE_DIR}/tools/kernelc")
  set(kernelc kernelc)
endif()

if(NOT RUNNEL_MAX_LANES MATCHES "^(4|8|16)$")
  message(FATAL_ERROR "RUNNEL_MAX_LANES is \"${RUNNEL_MAX_LANES}\", expected 4, 8 or 16")
elseif(RUNNEL_MAX_LANES LESS 16)
  add_compile_definitions(RN_MAX_LANES=${RUNNEL_MAX_LANES})
endif()
set(lane_widths 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" AND NOT EMSCRIPTEN)
  foreach(lanes 8 16)
    if(lanes LESS_EQUAL RUNNEL_MAX_LANES)
      list(APPEND lane_widths ${lanes})
    endif()
  endforeach()
endif()
set(options_for_8 -mavx2)
set(options_for_16 -mavx512f -mavx512dq -mavx512vl)
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU) # its stack is aligned to 16 bytes only: gcc's bug 54412
  list(APPEND options_for_8 -Wa,-muse-unaligned-vector-move)
  list(APPEND options_for_16 -Wa,-muse-unaligned-vector-move)
endif()

file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*.kernel.h"
     "${PROJECT_SOURCE_DIR}/src/*_kernels.h" "${PROJECT_SOURCE_DIR}/src/*.wgsl")

# runnel_add_kernels(TARGET KERNEL_FILE...) adds the sources for each kernel file: one for each lane
# width, and one that defines its RnKernel structs.
function(runnel_add_kernels target)
  foreach(kernel_file ${ARGN})
    file(RELATIVE_PATH name "${PROJECT_SOURCE_DIR}/src" "${kernel_file}")
    string(MAKE_C_IDENTIFIER "${name}" name)
    set(entries "${generated}/${name}.h")
    set(table "${generated}/${name}_table.c")
    add_custom_command(OUTPUT "${entries}" "${table}" DEPENDS ${kernelc} "${kernel_file}" ${kernel_headers}
                       COMMAND ${kernelc} "${PROJECT_SOURCE_DIR}/src" "${kernel_file}" "${generated}/${name}"
                       VERBATIM)
    target_sources(${target} PRIVATE "${table}")
    foreach(lanes ${lane_widths})
      set(source "${generated}/${name}_${lanes}.c")
      file(CONFIGURE OUTPUT "${source}" CONTENT "#define RN_LANES ${lanes}\n#include \"${name}.h\"\n")
      set_source_files_properties("${source}" PROPERTIES OBJECT_DEPENDS "${entries}"
                                  COMPILE_OPTIONS "${options_for_${lanes}}")
      target_sources(${target} PRIVATE "${source}")
    endforeach()
  endforeach()
endfunction()

# runnel_embed_files(TARGET FILE...) adds one source for each file: a-b.yaml becomes
# `char rn_a_b_yaml[]`. GCC 13 has no #embed.
function(runnel_embed_files target)
  foreach(text_file ${ARGN})
    get_filename_component(name "${text_file}" NAME)
    string(MAKE_C_IDENTIFIER "rn_${name}" name)
    file(READ "${text_file}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    file(CONFIGURE OUTPUT "${generated}/${name}.c" CONTENT "const char @name@[] = \"@bytes@\";\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${text_file}")
    target_sources(${target} PRIVATE "${generated}/${name}.c")
  endforeach()
endfunction()
