#!/usr/bin/env bash
# The SIGABRT handler catches wgpu-native's panic alone, and does not outlive the library.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
[ -e "$BUILD/tests/libvulkan.so.1" ] || skip "there is no wgpu-native or no Vulkan"
runnel info | grep '^adapter .*arrays up to' >/dev/null || skip "there is no adapter"
cc -I"$SOURCE/include" "$SOURCE/tests/package/abort_host.c" -ldl -o host
ulimit -c 0

# get_events SCENARIO: what the host prints, and its exit code.
get_events() {
    local code=0
    LD_PRELOAD="$BUILD/tests/libvulkan.so.1" ./host "$BUILD/librunnel.so" "$1" 2>stderr.txt || code=$?
    echo "$code"
}

assert_equal "$(LOSE_DEVICE_AT=40 get_events signal)" "queued lost 0"
assert_equal "$(LOSE_DEVICE_AT=40 ABORT_IN_DRIVER=1 get_events advance)" "host 134"
assert_equal "$(get_events unload)" "unloaded host 0"
assert_equal "$(get_events unload-open)" "unloaded host 0"
assert_equal "$(get_events chain)" "loaded chained host 0"
