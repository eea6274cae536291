#!/usr/bin/env bash
# Checkpoints: resuming, interruption and a full disk.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

for step in null 0.0125; do
    run=(runnel run eddies.yaml --set "time.step=$step" --quiet)
    rm -rf reference resumed
    "${run[@]}" --out reference
    "${run[@]}" --out resumed --set time.end=0.3
    "${run[@]}" --resume resumed/checkpoint.rnl
    diff -r -x summary.json reference resumed
done
assert_exit 2 "past the scene's" "${run[@]}" --resume resumed/checkpoint.rnl --set time.end=0.5
assert_exit 2 "differ from this scene's" "${run[@]}" --resume resumed/checkpoint.rnl --set 'probes=[]'
assert_exit 2 "--overwrite" "${run[@]}" --resume resumed/checkpoint.rnl --out reference
diff -r -x summary.json reference resumed

# Resuming never loses a frame, with --overwrite or from an end time between two outputs.
"${run[@]}" --out longer --set time.end=0.25
cp longer/frames/dye_000003.png last.png
"${run[@]}" --resume longer/checkpoint.rnl --overwrite --set time.end=0.4 --set output.final=false
cmp last.png longer/frames/dye_000003.png
assert_equal "$(find longer -name 'dye*' | wc -l) $(wc -l <longer/series.csv)" "6 7"

# Resume that checkpoint with another interval: later outputs are removed, and the indices continue.
assert_exit 0 '"output.every" was 0.1, and is now 0.5' runnel run --resume longer --set output.every=0.5 --set time.end=0.5
cmp last.png longer/frames/dye_000003.png
assert_equal "$(xargs <longer/outputs.csv)" "time,number 0,0 0.1,1 0.2,2 0.25,3 0.5,4"
assert_equal "$(find longer -name 'dye_*' | wc -l) $(wc -l <longer/series.csv)" "5 6"
assert_exit 2 "has no checkpoint.rnl" runnel run --resume longer/frames
cp resumed/checkpoint.rnl lone.rnl
assert_exit 2 "no scene.yaml beside" runnel run --resume lone.rnl
assert_exit 2 "would replace it" "${run[@]}" --resume resumed --set initial.u=resumed/final/u.npy
assert_exit 2 "would replace it" "${run[@]}" --out reference --overwrite --set initial.u=reference/final/u.npy
assert_exit 2 "would replace it" runnel run reference/scene.yaml --out reference --overwrite

# The interrupted run has a distant end time, and the same output times as the uninterrupted one.
long=(runnel run eddies.yaml --quiet --set 'output={every: 5}' --set 'forcing={modes: [[2, 1]], amplitude: 0.05}')
"${long[@]}" --set time.end=1e8 --out stopped 2>stopped.txt &
until [ -s stopped/series.csv ] && [ "$(wc -l <stopped/series.csv)" -gt 3 ]; do sleep 0.01; done
kill -INT $!
exit_code=0
wait $! || exit_code=$?
assert_equal "$exit_code $(read_summary stopped interrupted)" "130 true"
grep -qF -- "--resume stopped/checkpoint.rnl" stopped.txt
end=$(($(read_summary stopped time | cut -d. -f1) / 5 * 5 + 10))
"${long[@]}" --set time.end=$end --resume stopped/checkpoint.rnl
"${long[@]}" --set time.end=$end --out uninterrupted
diff -r -x summary.json stopped uninterrupted

# A file size limit simulates a full disk.
cp resumed/checkpoint.rnl before.rnl
assert_exit 4 "cannot write resumed/checkpoint.rnl" bash -c 'ulimit -f 32; "$@"' - "${run[@]}" --resume resumed/checkpoint.rnl --set time.end=1.2
cmp before.rnl resumed/checkpoint.rnl
assert_equal "$(find resumed -name '*.part')" ""
"${run[@]}" --resume resumed/checkpoint.rnl --set time.end=1.2
assert_equal "$(cut -d, -f1 resumed/series.csv | tail -n 4 | xargs)" "0.9 1 1.1 1.2"

# A checkpoint in format version 1 opens whole, and goes on.
assert_exit 0 "" runnel run eddies.yaml --set 'domain.cells=[8, 6]' --set 'dye.cells=[8, 8]' --resume "$SOURCE/tests/cli/version-1.rnl" --out old
assert_equal "$(read_summary old state_hash) $(read_summary old steps)" "62ea3004afdfb6a0 10"
