#!/usr/bin/env bash
# How a run treats existing files and concurrent runs.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

list_files() {
    (cd "$1" && find . -type f | sort | xargs)
}

# Each run replaces all outputs of the previous one, and no other file.
mkdir -p shared/{final,frames}
user_files=(frames/holiday_20240101.png frames/dye_000001.edited.png final/mine.npy final/u.tif.bak)
(cd shared && touch "${user_files[@]}")
small=(--backend cpu --set time.end=0 --set 'output.image_size=[64, 48]')
for scene in hot-room tree harbour beach moving-ball eddies.yaml; do
    extra=()
    [[ $scene != @(tree|moving-ball) ]] || extra=(--set output.particles=true)
    runnel run $scene "${small[@]}" "${extra[@]}" --quiet --out shared --overwrite
    rm -rf fresh
    runnel run $scene "${small[@]}" "${extra[@]}" --quiet --out fresh
    mkdir -p fresh/frames
    (cd fresh && touch "${user_files[@]}")
    assert_equal "$(list_files shared)" "$(list_files fresh)"
done
runnel run --resume shared --quiet
assert_equal "$(list_files shared)" "$(list_files fresh)"

# Concurrent runs get different directories.
for _ in 1 2 3 4 5 6; do runnel run eddies.yaml --quiet & done
wait
assert_equal "$(find out -name summary.json | wc -l)" 6

# SIGHUP, as from a closed terminal, leaves a checkpoint.
env --default-signal=HUP runnel run eddies.yaml --set time.end=1e6 --set 'output={}' --out closed --quiet 2>closed.txt &
until [ -s closed/series.csv ]; do sleep 0.01; done
assert_exit 2 "another run is writing" runnel run eddies.yaml --out closed --overwrite
kill -HUP $!
wait $! || assert_equal $? 130
test -s closed/checkpoint.rnl
