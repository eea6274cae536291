#!/usr/bin/env bash
# GCC 13, the oldest supported compiler, builds every source without a warning and gives the golden
# hashes.
# shellcheck source=tests/support/cross_build.sh
source "$SOURCE/tests/support/cross_build.sh"
command -v gcc-13 >/dev/null || skip "gcc-13 is not installed"

build_with_toolchain gcc-13 -DCMAKE_C_COMPILER=gcc-13 -DRUNNEL_TOOLS=ON -DRUNNEL_MAX_LANES=4
assert_exit 0 " gives " "$BUILD/gcc-13/tests/replay"

# Only the kernel language's headers depend on the lane width.
[ "$(uname -m)" = x86_64 ] || exit 0
for options in "-DRN_LANES=8 -mavx2" "-DRN_LANES=16 -mavx512f -mavx512dq -mavx512vl"; do
    read -ra flags <<<"$options"
    gcc-13 -std=gnu2x -O1 -Wall -Wextra -Werror -fsyntax-only -I"$SOURCE/src" "${flags[@]}" \
        -xc - <<<'#include "device/language.h"'
done
