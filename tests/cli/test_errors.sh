#!/usr/bin/env bash
# Exit codes and error messages. A rejected run creates no file.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

runnel run eddies.yaml --out valid --quiet
head -c 5000 valid/checkpoint.rnl >short.rnl
sed 's/kinematic_viscosity/kinematic_viscocity/' eddies.yaml >typo.yaml

assert_exit 2 "usage" runnel
assert_exit 2 'did you mean "run"' runnel rnu
assert_exit 2 'did you mean "--threads"' runnel run eddies.yaml --thread 2
assert_exit 2 '--threads is "0", expected an integer from 1 to 256' runnel run eddies.yaml --threads=0
assert_exit 2 "4, 8 or 16" runnel run eddies.yaml --lanes 5
assert_exit 2 "requires a value" runnel run eddies.yaml --out
assert_exit 2 "--quiet takes no value" runnel run eddies.yaml --quiet=1
assert_exit 2 'unknown option "--json"' runnel run eddies.yaml --json
assert_exit 2 'unknown option "-q"' runnel run eddies.yaml -q
assert_exit 2 '"list" takes no options' runnel list --json
assert_exit 2 "KEY=VALUE" runnel run eddies.yaml --set time.end
assert_exit 2 'did you mean "undertow"' runnel run undertwo
assert_exit 2 "No such file" runnel run scenes/none.yaml
assert_exit 2 'typo.yaml:6:9: unknown key "kinematic_viscocity" in "fluid" (did you mean "kinematic_viscosity"?)' runnel run typo.yaml
assert_exit 2 '--set time.ned: unknown key "ned" in "time" (did you mean "end"?)' runnel run eddies.yaml --set time.ned=1
assert_exit 2 '"time.end" is required' runnel run eddies.yaml --set time=null
assert_exit 2 "cannot read none.npy" runnel run eddies.yaml --set initial.u=none.npy
assert_exit 2 "TiB" runnel run eddies.yaml --set 'domain.cells=[1000000, 1000000]'
assert_exit 2 "short.rnl: the checkpoint is truncated" runnel run eddies.yaml --resume short.rnl
assert_exit 2 "not a Runnel checkpoint" runnel run eddies.yaml --resume valid/final/u.npy
assert_exit 2 "another scene" runnel run undertow --backend cpu --resume valid/checkpoint.rnl
assert_exit 2 ".mp4 or .gif" runnel run eddies.yaml --video film.avi
assert_exit 2 "--out requires a value" runnel run eddies.yaml --out --quiet
assert_exit 2 "write \$HOME" runnel run eddies.yaml --out=~/results
assert_exit 2 "runnel run eddies.yaml" runnel eddies.yaml
assert_exit 2 "its own --set" runnel run eddies.yaml --set time.end=1 seed=2
assert_exit 2 "is a directory" runnel run valid
assert_exit 2 'did you mean "time.end"' runnel run eddies.yaml --set end=1
assert_exit 2 "follows a dot" runnel run eddies.yaml --set 'probes[0].name=a'
assert_exit 2 'did you mean "fluid.kinematic_viscosity"' runnel run eddies.yaml --set fluid.kinematic_viscocity=null
assert_exit 2 '"probes" has no "wak" to remove' runnel run eddies.yaml --set probes.wak=null
assert_exit 2 "colour bar" runnel run eddies.yaml --set output.colour_bar=true
RUNNEL_WGPU=/none assert_exit 3 "wgpu-native" runnel run eddies.yaml --backend gpu
assert_exit 2 'did you mean "--threads"' runnel bench none --thread 2
assert_exit 2 "--backend requires a value" runnel bench --backend --json
assert_exit 2 'FILTER "none" matches no benchmark' runnel bench none --backend cpu
mkdir relocated && cp "$BUILD/runnel" relocated
assert_exit 2 "relocated/runnel-bench: No such file" relocated/runnel bench
printf '#!/bin/sh\nprintf "[%%s]" "$@"\nexit 7\n' >relocated/runnel-bench && chmod +x relocated/runnel-bench
assert_exit 7 "[a b][--json]" relocated/runnel bench 'a b' --json
test ! -e out
assert_exit 4 "cannot create the directory" runnel run eddies.yaml --out eddies.yaml/inside

assert_exit 3 "no longer finite or stable" runnel run eddies.yaml --out diverged --set 'time={end: 100, step: 0.5}' --set output.checkpoint_every=0.5
if grep -qi 'nan' diverged/series.csv; then fail "the series has NaN"; fi
assert_exit 0 "" runnel run eddies.yaml --out recovered --resume diverged/checkpoint.rnl --set "time.end=$(tail -n 1 diverged/series.csv | cut -d, -f1)"

# Behind a backward-facing step, pressure recovery exceeds friction, so the speed grows without bound.
assert_exit 3 "the velocity grows without bound" runnel run step --out runaway --set 'domain.cells=[64, 8]' --set tracers=null \
    --set 'boundary.x_min={type: pressure, value: 1}' --set fluid.kinematic_viscosity=1e-4 --set output.images=null
