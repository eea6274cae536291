#!/usr/bin/env bash
# The kernels, built for AArch64 and run under qemu-user, give the golden hashes.
# shellcheck source=tests/support/cross_build.sh
source "$SOURCE/tests/support/cross_build.sh"
compiler=$SOURCE/.deps/aarch64/bin/aarch64-conda-linux-gnu-gcc
[ -x "$compiler" ] || skip "no AArch64 compiler is installed"
command -v qemu-aarch64 >/dev/null || skip "qemu-user is not installed"

build_with_toolchain aarch64 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER="$compiler"
assert_exit 0 "NEON gives" qemu-aarch64 "$BUILD/aarch64/tests/replay"
