# shellcheck shell=bash
# Sourced by the tests that compile the core again, with another compiler.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

# build_with_toolchain DIRECTORY CMAKE_OPTION...: builds the core and tests/replay in $BUILD/DIRECTORY.
# -O1 halves the compile time. With the second flag GCC still fuses multiplications and additions
# wherever the project's options allow it. FULL=1 in the environment selects the release's options.
build_with_toolchain() {
    local directory=$BUILD/$1 options=("-DCMAKE_C_FLAGS_RELEASE=-O1 -fexpensive-optimizations" -DRUNNEL_MAX_LANES=8)
    [ -z "${FULL:-}" ] || options=("-DCMAKE_C_FLAGS_RELEASE=-O3 -DNDEBUG" -DRUNNEL_MAX_LANES=16)
    cmake -S "$SOURCE" -B "$directory" -DRUNNEL_TESTS=ON -DRUNNEL_TOOLS=OFF -DRUNNEL_WERROR=ON \
        "${options[@]}" "${@:2}"
    cmake --build "$directory" --parallel "${JOBS:-2}"
}
