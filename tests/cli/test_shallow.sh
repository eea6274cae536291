#!/usr/bin/env bash
# The shallow-water model's inputs and outputs through the command.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

for scene in harbour dam-break beach river; do
    assert_exit 0 "Courant number" runnel check $scene
    assert_exit 0 "" runnel run $scene --set 'domain.cells=[48, 32]' --set time.end=4 --set 'output.image_size=[48, 32]'
    test -s out/$scene/frames/water_000001.png
done
assert_equal "$(cd out/dam-break/final && echo *)" "arrival_time.npy bed.npy depth.npy foam.npy level.npy max_depth.npy max_hazard.npy max_level.npy max_speed.npy u.npy v.npy"
grep -q ',quay.depth,quay.level,.*,boat.force_x,boat.force_y,boat.force_z,boat.torque_z$' out/harbour/series.csv

# Arrays, a mask and a table from files; and a resumed run.
printf 'Zeit;Pegel\r\n0;0\r\n2;0,5\r\n' >tide.csv
cat >bay.yaml <<'END'
model: shallow
domain: {size: [96, 64], cells: [48, 32]}
time: {end: 6}
bed: out/harbour/final/bed.npy
initial: {level: 0}
solids: [{shape: file, file: out/dam-break/final/foam.npy}]
boundary: {x_min: {type: level, value: {table: tide.csv}}, y_max: open}
probes: [{name: g, at: [0, 2]}]
output: {every: 1, images: [water], image_size: [48, 32]}
END
runnel run bay.yaml --out reference --quiet
runnel run bay.yaml --out inline --quiet --set 'boundary.x_min.value={table: [[0, 0], [2, 0.5]]}'
assert_equal "$(read_summary inline state_hash)" "$(read_summary reference state_hash)"
runnel run reference/scene.yaml --out resumed --quiet --set time.end=2
runnel run bay.yaml --resume resumed/checkpoint.rnl --quiet
diff -r -x summary.json reference resumed
assert_exit 2 "of the model \"shallow\"" runnel run eddies.yaml --resume resumed/checkpoint.rnl
assert_exit 2 '"bed" must have shape [48, 32], not [32, 48]' runnel check bay.yaml --set 'domain.cells=[32, 48]' --set 'solids=[]'

# A checkpoint in format version 1 opens whole.
assert_exit 0 "" runnel run harbour --set 'domain.cells=[12, 8]' --resume "$SOURCE/tests/cli/version-1-shallow.rnl" --out old
assert_equal "$(read_summary old state_hash)" 49bd341ec14ba887
