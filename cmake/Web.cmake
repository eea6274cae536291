# runnel.wasm, the engine of the JavaScript package. web/scripts/build.mjs sets RUNNEL_WEB_EXPORTS to
# a file that lists the functions that the package calls.

set(yaml_directory "${PROJECT_BINARY_DIR}/libyaml")
file(GLOB yaml_archive "${PROJECT_SOURCE_DIR}/.deps/sources/*yaml*.tar.gz")
file(ARCHIVE_EXTRACT INPUT "${yaml_archive}" DESTINATION "${yaml_directory}")
file(GLOB yaml_root "${yaml_directory}/*")
set(yaml_sources api.c loader.c parser.c reader.c scanner.c)
list(TRANSFORM yaml_sources PREPEND "${yaml_root}/src/")
add_library(yaml STATIC ${yaml_sources})
target_include_directories(yaml SYSTEM PUBLIC "${yaml_root}/include")
target_compile_options(yaml PRIVATE -w -Oz)
target_compile_definitions(yaml PRIVATE YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5
                           YAML_VERSION_STRING="0.2.5")
configure_file("${yaml_root}/License" libyaml-licence.txt COPYONLY)

# The subset of the io layer that a browser needs, with its browser back ends.
file(GLOB browser_sources CONFIGURE_DEPENDS src/core/browser/*.c src/io/browser/*.c src/io/table/*.c)
add_library(runnel_browser OBJECT ${browser_sources} src/io/yaml_read.c src/io/rows.c src/io/npy.c
            src/io/decoded.c src/io/cache.c src/io/units.c)
target_include_directories(runnel_browser PRIVATE src)
target_link_libraries(runnel_browser PRIVATE runnel_scene yaml)

# Host code is optimised for size, except where it loops over cells or points, and so are the kernels
# that take a small fraction of a frame. The other kernels are optimised for speed.
set(hot_host_sources "/(core/hash|models/fields|simulation/sample|shallow/(edit|initial_state|terrain))\\.c$")
set(minor_liquid_kernels "adaptive_.*|diagnostics|displacement|energy|extrapolate|fields|foam|forces|indicator|loads"
    "|objects_.*|obstacles|tension_.*|surface_(bricks|mesh|vertices)|time_step|viscosity_.*")
set(minor_shallow_kernels "boundary_faces|compensated_sum|cross_sections|culverts|levees")
string(CONCAT minor_kernels "_(liquid_(" ${minor_liquid_kernels} ")|shallow_(${minor_shallow_kernels})"
       "|contacts_(boxes|broad_phase|shapes|terrain)|bodies_table"
       "|block_table|particles_particles|coarsen|composite_passes|prepare|pcg_scalars|stress_levels|stress_passes)_")
# Passes and returns structs as values instead of through memory. Only static functions are affected:
# a kernel's entry point takes scalars.
set(kernel_abi -mmultivalue -Xclang=-target-abi -Xclang=experimental-mv)
foreach(target ${core_layers} runnel_browser)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    if(source MATCHES "${hot_host_sources}")
      set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS -O2 -fno-unroll-loops)
    elseif(NOT source MATCHES "_kernel_c_4\\.c$")
      set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS -Oz)
    elseif(source MATCHES "${minor_kernels}kernel_c_4")
      set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS ${kernel_abi} -Os -Dalways_inline=unused -Wno-pass-failed)
    else()
      set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS ${kernel_abi})
    endif()
  endforeach()
  target_compile_definitions(${target} PRIVATE RN_EXTERNAL_WGSL)
  # web/scripts/split.mjs assigns functions to modules by name, from the linker's map.
  target_compile_options(${target} PRIVATE -funique-internal-linkage-names)
endforeach()

add_executable(runnel_web bindings/wasm/heap.c)
target_link_libraries(runnel_web PRIVATE ${core_layers} runnel_browser)
set_target_properties(runnel_web PROPERTIES OUTPUT_NAME runnel SUFFIX .wasm LINK_DEPENDS "${RUNNEL_WEB_EXPORTS}")
# LINKER:-O0 does not merge strings, so that the map attributes each one to its object file.
target_link_options(runnel_web PRIVATE -O1 --no-entry --profiling-funcs
                    LINKER:-O0,--no-demangle,-Map=runnel.map -sSTANDALONE_WASM -sALLOW_MEMORY_GROWTH
                    -sALLOW_TABLE_GROWTH -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=1MB -sMALLOC=emmalloc
                    -sERROR_ON_UNDEFINED_SYMBOLS=0
                    "-sEXPORTED_FUNCTIONS=@${RUNNEL_WEB_EXPORTS}")
