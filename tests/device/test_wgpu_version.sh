#!/usr/bin/env bash
# A wgpu-native of another release is refused before any struct is passed to it.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
RUNNEL_WGPU=/none runnel info | grep RUNNEL_WGPU >/dev/null || skip "this build has no GPU back end"

echo 'unsigned wgpuGetVersion(void) { return 0x1b000102; }' | cc -shared -fPIC -xc - -o other.so
echo 'int unrelated;' | cc -shared -fPIC -xc - -o unrelated.so
RUNNEL_WGPU=./other.so assert_exit 3 "./other.so is wgpu-native 27.0.1.2, expected " runnel run eddies.yaml --backend gpu
RUNNEL_WGPU=./unrelated.so assert_exit 0 "lacks wgpuGetVersion" runnel info
test ! -e out
