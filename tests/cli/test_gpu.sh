#!/usr/bin/env bash
# Runs on the GPU: resuming across back ends, and recovery from a lost device.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
runnel info >info.txt
if grep -q "adapter  none" info.txt; then skip "$(tail -n 1 info.txt)"; fi

run=(runnel run eddies.yaml --backend gpu --set output.checkpoint_every=0.1)
assert_exit 0 "" "${run[@]}" --out reference
assert_equal "$(read_summary reference backend)" gpu
assert_exit 0 "" runnel run eddies.yaml --backend cpu --resume reference --out mixed --set time.end=1.2
assert_exit 0 "" runnel run eddies.yaml --backend cpu --out cpu_only --set time.end=1.2
awk -v a="$(read_summary mixed enstrophy)" -v b="$(read_summary cpu_only enstrophy)" 'BEGIN { exit !(a > 0 && (a / b - 1) ^ 2 < 1e-10) }'

# The driver loses the device during a run, which then resumes from its last checkpoint.
if [ -e "$BUILD/tests/libvulkan.so.1" ]; then
    assert_exit 3 "the GPU failed: the driver lost the device" env ASAN_OPTIONS=detect_leaks=0 LOSE_DEVICE_AT=200 LD_PRELOAD="$BUILD/tests/libvulkan.so.1" "${run[@]}" --out lost
    "${run[@]}" --resume lost --quiet --checkpoint-interval 0
    diff -r -x summary.json reference lost
fi

# A hardware GPU would be faster for this scene. The missing checkpoint ends the run after the back
# end is chosen.
if ! grep -q hardware info.txt; then
    assert_exit 2 "auto chose the CPU: the only adapter" runnel run undertow-high --threads 1 --lanes 4 --resume none.rnl
fi
