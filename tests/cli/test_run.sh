#!/usr/bin/env bash
# The contents of the output directory, option syntax, and the read-only subcommands.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

assert_exit 0 "auto chose the CPU" runnel run eddies.yaml --set 'output.fields=[u]' --set output.series_every=0.05
cd out/eddies
assert_equal "$(echo ./*)" "./checkpoint.rnl ./fields.nc ./final ./frames ./outputs.csv ./report.html ./scene.yaml ./series.csv ./summary.json"
assert_equal "$(echo final/*)" "final/dye.npy final/pressure.npy final/u.npy final/v.npy"
assert_equal "$(find frames -type f | wc -l)" 22
grep -qa "'shape': (24, 33, )" final/u.npy
assert_equal "$(read_summary . time) $(read_summary . backend) $(read_summary . model)" "1 cpu flow"
assert_equal "$(cut -d, -f1 series.csv | sed -n '1,3p;8p;$p' | xargs)" "time 0 0.05 0.3 1"
grep -q ',wake.u,wake.v,wake.pressure,wake.dye_0,wake.dye_1,wake.dye_2$' series.csv
grep -q 'seed: "0000000000001e10"' scene.yaml
grep -q 'kinematic_viscosity: 1.0e-4' scene.yaml
grep -q 'density: 1$' scene.yaml
cd ../..

# scene.yaml reproduces the run, and a second run replaces the first only with --overwrite.
assert_exit 0 "" runnel run out/eddies/scene.yaml --out repeated --threads 3 --lanes 4
assert_equal "$(read_summary repeated state_hash)" "$(read_summary out/eddies state_hash)"
assert_exit 0 "out/eddies-2" runnel run eddies.yaml
assert_exit 2 "--overwrite" runnel run eddies.yaml --out repeated
touch repeated/notes.txt
assert_exit 0 "" runnel run eddies.yaml --out repeated --overwrite --set 'output={final: false, report: false}' --quiet
assert_equal "$(cat printed.txt)$(find repeated -type f | sort | xargs)" "repeated/notes.txt repeated/scene.yaml repeated/series.csv repeated/summary.json"

# Options may precede the operand, with or without "=", and "--" ends them.
cp eddies.yaml ./-dashed.yaml
POSIXLY_CORRECT=1 runnel run --out=before --set time.end=0.1 eddies.yaml --quiet --set=time.end=0.2
runnel run --quiet --out after --set time.end=0.2 -- -dashed.yaml
assert_equal "$(read_summary before time) $(read_summary before state_hash)" "0.2 $(read_summary after state_hash)"

# Array paths are relative to the scene, and still resolve from the output directory.
mkdir "my scènes"
cp out/eddies/final/{u,v,dye}.npy eddies.yaml "my scènes"
assert_exit 0 "" runnel run "my scènes/eddies.yaml" --out from_files --set 'initial={u: u.npy, v: v.npy}' --set dye.initial=dye.npy --set time.end=0
cmp from_files/final/dye.npy out/eddies/final/dye.npy
assert_equal "$(read_summary from_files kinetic_energy | cut -c1-7)" "$(read_summary out/eddies kinetic_energy | cut -c1-7)"
assert_exit 0 "32 x 24 cells" runnel check from_files/scene.yaml
assert_exit 2 "[24, 33]" runnel check "my scènes/eddies.yaml" --set initial.u=v.npy

# The report omits the directories of input files, however the scene specified them.
assert_exit 0 "" runnel run "my scènes/eddies.yaml" --out absolute --set "initial={u: '$PWD/my scènes/u.npy', v: {file: v.npy}}" --set time.end=0
assert_equal "$(grep -cE '(u|file): &#34;[uv].npy&#34;' absolute/report.html)" 2
if grep -F -e "$PWD" -e "my scènes" absolute/report.html; then fail "the report holds a directory"; fi

# A column name is escaped so that a spreadsheet does not evaluate it.
assert_exit 0 "" runnel run eddies.yaml --out names --set "probes.wake.name='=1+1,\"x\"'"
grep -qF ",\"'=1+1,\"\"x\"\".u\"," names/series.csv

assert_exit 0 "Reynolds number" runnel check undertow
assert_exit 0 "166.7" runnel check pipe
assert_exit 0 "undertow-high" runnel list
assert_exit 0 "lanes" runnel info
assert_exit 0 '"name": "poisson/256"' runnel bench poisson/256 --json --backend cpu
assert_exit 0 "open/checkpoint:tiny" runnel bench '^(flow|shallow|liquid|.*/(flow|checkpoint)).*:tiny' --backend cpu
assert_exit 0 '"peer": "Mantaflow", "peer_value": 180, "peer_quoted": true}' runnel bench memory/liquid-64 --json --backend cpu
# A file takes precedence over the built-in scene of its name.
sed 's/128/16/g; s/end: 2,/end: 0.05,/' "$SOURCE/scenes/deep-tank.yaml" >deep-tank
assert_exit 0 "projections take" runnel bench adaptive/deep-tank --backend cpu
assert_exit 2 "not a regular expression" runnel bench '('
runnel show undertow-low >shown.yaml
assert_exit 0 "6 steps" runnel run shown.yaml --set time.end=0.1 --backend cpu
test -s out/shown/frames/dye_000001.png
runnel keys | diff - "$SOURCE/docs/scene-keys.md" || fail "run: build/runnel keys >docs/scene-keys.md"
