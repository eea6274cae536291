#!/usr/bin/env bash
# The core, built by mingw-w64 and run under Wine, gives the golden hashes.
# shellcheck source=tests/support/cross_build.sh
source "$SOURCE/tests/support/cross_build.sh"
PATH=$SOURCE/.deps/mingw/bin:$PATH
command -v x86_64-w64-mingw32-gcc >/dev/null || skip "mingw-w64 is not installed"

build_with_toolchain windows --toolchain "$SOURCE/cmake/mingw-w64.cmake"
assert_exit 0 "rn_advance" x86_64-w64-mingw32-objdump -p "$BUILD/windows/librunnel.dll"

command -v wine >/dev/null || skip "Wine is not installed"
[ "$(uname -m)" = x86_64 ] || skip "Wine cannot run it on this processor"
export WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= # no .NET, no browser
assert_exit 0 " gives " env -u DISPLAY wine "$BUILD/windows/tests/replay.exe"
wineserver --wait
