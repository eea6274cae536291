# `runnel bench` starts this program, which it expects in its own directory.
file(GLOB benchmark_sources CONFIGURE_DEPENDS *.c)
add_executable(runnel_bench ${benchmark_sources})
target_link_libraries(runnel_bench PRIVATE runnel_command_line)
set_target_properties(runnel_bench PROPERTIES OUTPUT_NAME runnel-bench RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
