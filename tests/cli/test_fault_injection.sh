#!/usr/bin/env bash
# Runs are killed, or fill the disk, at random points drawn from SEED. Each resumes from its last
# checkpoint, and must end with the same files as an uninterrupted run. ROUNDS sets the fault count.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
RANDOM=${SEED:-1}
round_count=${ROUNDS:-4}

# The grids are so small that a run is nearly always writing.
output_keys='every: 0.01, series_every: 0.005, checkpoint_every: 0.03, image_size: [48, 32]'
flow=(eddies.yaml --set "output={$output_keys, images: [dye, vorticity], fields: [u, dye]}")
shallow=(harbour --set 'domain.cells=[36, 24]' --set "output={$output_keys, images: [level], fields: [depth]}")
liquid=(falling-block --set 'domain.cells=[8, 8, 8]' --set "output={$output_keys, mesh: ply, particles: true, fields: [position, pressure]}")

count_output_rows() {
    if [ -e "$1/outputs.csv" ]; then wc -l <"$1/outputs.csv"; else echo 0; fi
}

# resume_or_restart DIRECTORY END SCENE...: resumes, or restarts if there is no checkpoint yet.
resume_or_restart() {
    local mode=(--overwrite)
    [ ! -e "$1/checkpoint.rnl" ] || mode=(--resume "$1/checkpoint.rnl")
    exec runnel run "${@:3}" --backend cpu --threads 2 --quiet --out "$1" --set "time.end=$2" "${mode[@]}"
}

# assert_matches_uninterrupted_run DIRECTORY END SCENE...
assert_matches_uninterrupted_run() {
    (resume_or_restart "$@")
    rm -rf reference
    (resume_or_restart reference "${@:2}")
    diff -r -x summary.json reference "$1"
    assert_equal "$(read_summary "$1" state_hash)" "$(read_summary reference state_hash)"
    rm -r "$1"
}

test_resumes_after_sigkill() {
    local target_row_count=0 exit_code
    for ((round = 0; round < round_count; round++)); do
        target_row_count=$(($(count_output_rows killed) + RANDOM % 8)) exit_code=0
        resume_or_restart killed 1000 "$@" &
        while kill -0 $! && [ "$(count_output_rows killed)" -lt $target_row_count ]; do :; done
        sleep "0.00$((RANDOM % 100))"
        kill -KILL $!
        wait $! 2>/dev/null || exit_code=$?
        assert_equal $exit_code 137
    done
    assert_matches_uninterrupted_run killed "$(($(count_output_rows killed) + 2))e-2" "$@"
}

# The file size limit differs between rounds, and so does the file that reaches it.
test_resumes_after_file_size_limit() {
    for ((round = 0; round < round_count; round++)); do
        assert_exit 4 "File too large" run_with_file_size_limit $((1 + RANDOM % (4 << 2 * (round % 4)))) resume_or_restart limited 1000 "$@"
        assert_equal "$(find limited -name '*.part')" ""
    done
    assert_matches_uninterrupted_run limited "$(($(count_output_rows limited) + 2))e-2" "$@"
}

run_with_file_size_limit() (
    ulimit -f "$1"
    "${@:2}"
)

# run_on_small_disk KIB DIRECTORY END SCENE...: the disk has KIB of free space.
run_on_small_disk() {
    mkdir -p "$2" disk
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --map-root-user --mount bash -c '
        mount -t tmpfs -o "size=$(($1 + $(du -sk "$2" | cut -f1)))k" none disk && mv "$2" disk/ || exit 1
        (resume_or_restart "disk/$2" "${@:3}")
        exit_code=$?
        mv "disk/$2" . && exit $exit_code' - "$@"
}

test_resumes_after_full_disk() {
    for ((round = 0; round < round_count; round++)); do
        assert_exit 4 "No space left on device" run_on_small_disk $((4 + RANDOM % 600)) full 1000 "$@"
        assert_equal "$(find full -name '*.part')" ""
    done
    assert_matches_uninterrupted_run full "$(($(count_output_rows full) + 2))e-2" "$@"
}

# Four records are written, and the header counts a fifth, of zeros. Byte 7 is the count's lowest.
test_resumes_after_unwritten_record() {
    (resume_or_restart unwritten 0.03 "${shallow[@]}")
    (resume_or_restart longer 0.04 "${shallow[@]}")
    truncate --reference longer/fields.nc unwritten/fields.nc
    printf '\5' | dd of=unwritten/fields.nc bs=1 seek=7 conv=notrunc status=none
    assert_matches_uninterrupted_run unwritten 0.06 "${shallow[@]}"
}

test_resumes_after_unwritten_record

fault_tests=(test_resumes_after_sigkill test_resumes_after_file_size_limit)
export -f resume_or_restart
if unshare --map-root-user --mount mount -t tmpfs none . 2>/dev/null; then
    fault_tests+=(test_resumes_after_full_disk)
else
    echo "This user cannot mount a tmpfs, so only the file size limit simulates a full disk."
fi
for fault_test in "${fault_tests[@]}"; do
    $fault_test "${flow[@]}"
    $fault_test "${shallow[@]}"
    $fault_test "${liquid[@]}"
done
