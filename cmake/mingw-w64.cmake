# A toolchain file for 64-bit Windows: cmake --preset windows
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
find_program(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc HINTS "${CMAKE_CURRENT_LIST_DIR}/../.deps/mingw/bin" REQUIRED)
