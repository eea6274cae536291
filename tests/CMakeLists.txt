include_directories(. ../src) # tests may use any layer

add_executable(replay portable/main.c portable/replay.c)
target_link_libraries(replay PRIVATE runnel)

if(CMAKE_CROSSCOMPILING)
  if(EMSCRIPTEN)
    add_executable(contract models/test_shallow_contract.c support/fixture.c support/reference.c portable/replay.c)
    target_include_directories(contract PRIVATE portable/cmocka)
    target_link_libraries(contract PRIVATE runnel)
    # This replaces the archive's GPU back end, which imports functions from the JavaScript package.
    target_sources(replay PRIVATE ../src/device/webgpu/absent.c)
    target_sources(contract PRIVATE ../src/device/webgpu/absent.c)
    # -O2 and above would pass wasm-opt options that conda-forge's Binaryen 117 lacks.
    set_property(TARGET replay contract PROPERTY LINK_OPTIONS -O1 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB -sEXIT_RUNTIME)
  else()
    target_link_options(replay PRIVATE -static)
  endif()
  return()
endif()

find_path(CMOCKA_INCLUDE cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)
add_library(test_support STATIC support/fixture.c support/reference.c support/scenes.c portable/replay.c)
target_include_directories(test_support SYSTEM PUBLIC "${CMOCKA_INCLUDE}")
target_link_libraries(test_support PUBLIC runnel_files "${CMOCKA_LIBRARY}")
if(has_wgpu)
  target_include_directories(test_support SYSTEM PUBLIC "${WGPU_INCLUDE}")
  target_compile_definitions(test_support PUBLIC HAS_WEBGPU)
endif()

add_executable(save_scene io/save_scene.c)
target_link_libraries(save_scene PRIVATE runnel_files)

# As in a build without GDAL, assimp and netCDF: these two sources replace the archive's members.
add_executable(save_scene_bare io/save_scene.c ../src/io/absent.c ../src/io/library.c)
target_link_libraries(save_scene_bare PRIVATE runnel_files)

# scripts/fuzz.sh builds the program. Its source is always compiled, so that it stays current.
add_library(fuzz_target OBJECT fuzz/readers.c)
target_link_libraries(fuzz_target PRIVATE runnel_files)
add_executable(fuzz_readers EXCLUDE_FROM_ALL)
target_link_libraries(fuzz_readers PRIVATE fuzz_target runnel_files -fsanitize=fuzzer)

set(environment "XDG_RUNTIME_DIR=${PROJECT_BINARY_DIR}" "SOURCE=${PROJECT_SOURCE_DIR}"
    "BUILD=${PROJECT_BINARY_DIR}" "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp"
    # When it estimates the bounds of a loaded library's thread-local storage, the leak check may crash.
    "ASAN_OPTIONS=intercept_tls_get_addr=0")

# The software driver of scripts/setup.sh replaces the system's. A hardware adapter still comes first.
file(GLOB local_driver CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/.deps/mesa/share/vulkan/icd.d/lvp_icd*.json")
if(local_driver)
  configure_file("${local_driver}" software_driver.json COPYONLY)
  list(APPEND environment "VK_ADD_DRIVER_FILES=${CMAKE_CURRENT_BINARY_DIR}/software_driver.json"
       "VK_LOADER_DRIVERS_DISABLE=lvp_icd*")
endif()

# Tests run in parallel, on small grids, and take longer to compile kernels than to run them.
list(APPEND environment LP_NUM_THREADS=0 GALLIVM_PERF=nopt)

file(GLOB programs RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */test_*.c)
file(GLOB scripts RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */test_*.sh)
foreach(file ${programs} ${scripts})
  get_filename_component(program "${file}" NAME_WE)
  string(REGEX REPLACE "test_(.*)\\..*" "\\1" name "${file}")
  if(file MATCHES "\\.c$")
    add_executable(${program} "${file}")
    target_link_libraries(${program} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${program})
  else()
    add_test(NAME ${name} COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 1200)
  if(name MATCHES "^(web|package)/|neon|windows|gcc_13|validation|determinism") # the longest start first
    set_tests_properties(${name} PROPERTIES COST 100)
  endif()
  if(name MATCHES "^web/|neon|windows|gcc_13|fetch_content")
    set_tests_properties(${name} PROPERTIES LABELS portability)
  endif()
  if(name MATCHES "^web/" AND NOT name STREQUAL web/build)
    set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED web)
  endif()
endforeach()
runnel_add_kernels(test_optimizer "${CMAKE_CURRENT_SOURCE_DIR}/device/control_flow.kernel.c")
runnel_add_kernels(test_speculation "${CMAKE_CURRENT_SOURCE_DIR}/device/countdown.kernel.c")
runnel_add_kernels(test_pcg "${CMAKE_CURRENT_SOURCE_DIR}/solvers/dense.kernel.c")
set_tests_properties(web/build PROPERTIES FIXTURES_SETUP web)
set_tests_properties(package/install PROPERTIES DEPENDS web/build) # it packs the lab, if there is one

# A Vulkan driver that simulates device loss. It has the loader's name, so wgpu-native loads it.
find_library(VULKAN_LOADER libvulkan.so.1)
if(has_wgpu AND VULKAN_LOADER)
  add_library(failing_vulkan SHARED support/failing_vulkan.c)
  target_compile_definitions(failing_vulkan PRIVATE REAL_LOADER="${VULKAN_LOADER}")
  set_target_properties(failing_vulkan PROPERTIES OUTPUT_NAME vulkan SOVERSION 1)
  add_dependencies(test_lost_device failing_vulkan)
  target_compile_definitions(test_lost_device PRIVATE FAILING_VULKAN="$<TARGET_FILE:failing_vulkan>")
endif()
