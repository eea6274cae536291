#!/usr/bin/env bash
# FetchContent from a git URL builds the core alone, and looks for no package but threads. The
# compiler is clang, so this also shows that its optimised kernels give the golden hash.
# shellcheck source=tests/package/outside.sh
source "$SOURCE/tests/package/outside.sh"
command -v clang-22 >/dev/null || skip "clang-22 is not installed"

make_repository
max_lanes=4 # a third of the compile time
[ -z "${FULL:-}" ] || max_lanes=16
build_consumer -DREPOSITORY="$url" -DCMAKE_C_COMPILER=clang-22 -DRUNNEL_WERROR=ON -DRUNNEL_MAX_LANES=$max_lanes
assert_equal "$(grep -ciE '^(png|yaml|zlib|python)' consumer/build/CMakeCache.txt || true)" 0
assert_equal "$(find consumer/build -name 'lib*.a' -printf %f)" librunnel.a
clang-22 -std=gnu23 -ffp-contract=off -I"$SOURCE"/{include,src,tests} "$SOURCE"/tests/portable/{main,replay}.c \
    consumer/build/_deps/runnel-build/librunnel.a -lm -ldl -pthread -o replay
assert_exit 0 " gives " ./replay
mv consumer/build/game .
rm -rf runnel.git consumer
assert_equal "$(./game)" "$(game_loop)"
