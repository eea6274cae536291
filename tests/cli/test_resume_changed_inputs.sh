#!/usr/bin/env bash
# --resume reports changed input files, and rejects a change that the checkpoint would override.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

mkdir project
cat >project/basin.yaml <<'END'
model: shallow
domain: {size: [16, 16], cells: [16, 16]}
time: {end: 0.1}
initial: {level: 2}
arrival_depth: 0.1
solids: [{shape: circle, center: [12, 12], radius: 1}]
hulls: [{center: [5, 5], length: 3, beam: 1, height: 1, keel: 1.8}]
sources: [{center: [8, 8], discharge: {table: inflow.csv}}]
output: {report: false}
END
for slope in 1 2; do
    runnel run project/basin.yaml --quiet --out "terrain-$slope" --set "terrain.slope=[0.0$slope, 0]" \
        --set time.end=0 --set sources=null
done
cp terrain-1/final/bed.npy project
echo "bed: bed.npy" >>project/basin.yaml
printf '0,1\n5,2\n' >project/inflow.csv
runnel run project/basin.yaml --quiet --out first

# expect_resume CODE MESSAGE ARGUMENT...: on a fresh copy of the first run.
expect_resume() {
    rm -rf copy && cp -pr first copy
    assert_exit "$1" "$2" runnel run --resume copy --backend cpu --set time.end=0.2 "${@:3}"
}

assert_overridden_keys_are_rejected() {
    for setting in bed=0 "bed=$PWD/terrain-2/final/bed.npy" terrain.hills=1 initial.level=3 initial.u=1 \
        arrival_depth=0.2 solids.0.radius=2 solids=null hulls.0.keel=1.7; do
        expect_resume 2 "would override it" --set "$setting"
        grep -q "^\"${setting%%[.=]*}" printed.txt
    done
    expect_resume 0 '"friction.manning" was 0, and is now 0.03' --set friction.manning=0.03 --set initial.level=2.0
    expect_resume 0 "" --set 'hulls.1={center: [5, 10], length: 3, beam: 1, height: 1, keel: 1.8}' --out added --overwrite
    assert_exit 2 '"hulls.1" has changed' runnel run --resume added --set hulls.1=null
}
assert_overridden_keys_are_rejected

# An edit of the run's own scene.yaml is detected too.
cp -r first edited && sed -i 's/^  level: 2$/  level: 3/' edited/scene.yaml
assert_exit 2 '"initial.level" has changed' runnel run --resume edited

# Files are compared by their decoded values, not by their bytes or their location.
printf 'time,discharge\r\n0,1.0\r\n5,2.0\r\n' >project/inflow.csv
cp -r project moved
expect_resume 0 "" moved/basin.yaml
expect_resume 0 ""
if grep changed printed.txt; then fail "no value has changed"; fi
printf '0,1\n5,3\n' >project/inflow.csv
expect_resume 0 "the input file $(pwd -P)/project/inflow.csv has changed"
cp terrain-2/final/bed.npy project
expect_resume 2 "\"bed\" has changed in the file $(pwd -P)/project/bed.npy"
cp terrain-1/final/bed.npy project

# A scene.yaml without checksums, as an earlier version wrote it.
sed -i '/^#/d' first/scene.yaml && touch -t 200001010000 first/scene.yaml
expect_resume 0 "inflow.csv is newer than the run"
assert_overridden_keys_are_rejected

runnel run eddies.yaml --quiet --out flow
for setting in initial.stream.amplitude=0.2 dye.initial=0.5 'dye.bands=[1, 3]'; do
    assert_exit 2 "would override it" runnel run --resume flow --set "$setting"
done
assert_exit 0 "" runnel run --resume flow --set 'dye.bands=[1, 3]' --set dye.source=1
runnel run falling-block --quiet --out liquid --set 'domain.cells=[8, 8, 8]' --set time.end=0 --set 'output={report: false}'
for setting in 'initial.liquid.0.velocity=[1, 0, 0]' particles_per_cell=27; do
    assert_exit 2 "would override it" runnel run --resume liquid --set "$setting"
done
