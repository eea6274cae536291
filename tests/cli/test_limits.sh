#!/usr/bin/env bash
# Each limit in docs/limits.md: a value at the limit is accepted and one above it is rejected, in
# 1 GiB of memory. A generous limit on CPU time detects quadratic complexity.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

# A sanitizer needs terabytes of address space, and is several times slower.
resource_limits=(-v 1048576 -t 5)
(ulimit "${resource_limits[@]}" && runnel --version) >/dev/null 2>&1 || resource_limits=(-t 60)

run_limited() (
    ulimit "${resource_limits[@]}"
    exec runnel "$@" --backend cpu --threads 1
)

# repeat_format COUNT FORMAT: prints the printf FORMAT with each index below COUNT.
repeat_format() {
    awk -v count="$1" -v format="$2" 'BEGIN { for (k = 0; k < count; k++) printf format, k, k }'
}

# assert_rejected MESSAGE SCENE
assert_rejected() {
    printf '%s\n' "$2" >scene.yaml
    assert_exit 2 "$1" run_limited run scene.yaml --out rejected
    test ! -e rejected
}

assert_accepted() {
    printf '%s\n' "$1" >scene.yaml
    assert_exit 0 "" run_limited check scene.yaml
}

# assert_list_limit COUNT SCENE ITEM: SCENE ends with the opening bracket of a list.
assert_list_limit() {
    assert_accepted "$2$(repeat_format "$1" "$3,")]"
    assert_rejected "$1" "$2$(repeat_format $(($1 + 1)) "$3,")]"
}

flow=$'model: flow\ntime: {end: 1}\ndomain: {size: [1, 1], cells: [16, 16]}\n'
shallow=${flow/flow/shallow}
liquid=$'model: liquid\ntime: {end: 1}\ndomain: {size: [1, 1, 1], cells: [8, 8, 8]}\n'
liquid+=$'initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 0.5, 1]}]}\n'

# ---- YAML text ----

assert_accepted "$flow$(repeat_format $((1048575 - ${#flow})) '#')"
assert_rejected "the limit is 1048576" "$flow$(repeat_format 1048576 '#')"
for opening in '[' '{a: ' '- ' '? '; do
    assert_rejected "16 levels" "$(repeat_format 250000 "$opening")"
done
assert_rejected "too many directives" "$(repeat_format 70000 '%%TAG !%x! a\n')"$'\n---\n'"$flow"
assert_rejected "too many anchors" "a: [$(repeat_format 100000 '&%x 1,')]"
assert_rejected "at most 256 keys" "$(repeat_format 90000 'k%d: 1\n')"
assert_rejected "too many values" "a: [$(repeat_format 500000 '1,')]"
assert_rejected "4096 bytes" "a: $(repeat_format 4097 x)"
assert_rejected "is not a key" "? $(repeat_format 1000000 k)"$'\n: 1'

# ---- Aliases ----

nested_aliases='a0: &a0 [1]' nested_merges='a0: &a0 {}'
for level in {1..6}; do
    nested_aliases+=$'\n'"a$level: &a$level [$(repeat_format 50 "*a$((level - 1)),")]"
    nested_merges+=$'\n'"a$level: &a$level {<<: [$(repeat_format 50 "*a$((level - 1)),")]}"
done
assert_rejected "too many values" "$nested_aliases"
assert_rejected "too many values" "$nested_merges"
assert_rejected "too much text" "a: [&a $(repeat_format 4096 x), $(repeat_format 40000 '*a,')]"

# ---- Grids and lists ----

assert_rejected "8192 cells per axis" "${flow/16, 16/8193, 4}"
assert_rejected "8192 cells per axis" "${flow}dye: {cells: [100000, 100000]}"
assert_rejected "16384 cells per axis" "${shallow/16, 16/16385, 4}"
assert_rejected "1000 cells per axis" "${liquid/8, 8, 8/1001, 4, 4}"
assert_rejected "268435456" "${liquid/8, 8, 8/1000, 600, 600}"
assert_rejected "at most 134217728, not 134217729" "${liquid}particle_capacity: 134217729"
assert_rejected "at most 16777216" "${liquid}foam: {count: 16777217}"
assert_rejected "at most 4194304" "${flow}tracers: [{shape: box, min: [0, 0], max: [1, 1], count: 4194305}]"
assert_rejected "at most 16384" "${flow}output: {image_size: [16385, 1]}"
assert_rejected "the limit is 100000000" "${flow}output: {every: 1e-9}"

circle='shape: circle, center: [0.5, 0.5], radius: 0.1'
assert_list_limit 4096 "${flow}probes: [" '{name: p%d, at: [0, 0]}'
assert_list_limit 4096 "${flow}solids: [" "{$circle}"
assert_list_limit 4096 "${shallow}solids: [" "{$circle}"
assert_list_limit 8 "${flow}winds: [" '{center: [0, 0], radius: 1, acceleration: [1, 0]}'
assert_list_limit 32 "${flow}tracers: [" "{$circle, count: 1}"
assert_list_limit 32 "${shallow}sources: [" '{center: [0.5, 0.5], discharge: 1}'
assert_list_limit 1024 "${liquid}drains: [" '{shape: sphere, center: [0, 0, 0], radius: 0.1}'
assert_rejected "4096 points" "${flow}solids: [{shape: polygon, points: [$(repeat_format 4097 '[%d, 0],')]}]"

# ---- Files ----

printf '%s\n' "$flow" >flow.yaml
dd if=/dev/null of=huge.csv bs=1048576 seek=65536 2>/dev/null # a sparse file of 64 GiB
assert_exit 2 "the limit is 67108864" run_limited run flow.yaml --set 'body_force={table: huge.csv}'
assert_exit 2 "not a Runnel checkpoint" run_limited run flow.yaml --resume huge.csv

# A step reads only the table rows near its time: there are 500,000 rows and over 5,000 steps.
repeat_format 500000 '%de-5,1,0\n' >long.csv
cut -d, -f1,2 long.csv >short.csv
long=(run_limited run flow.yaml --overwrite --set time.end=5 --set 'domain.cells=[8, 8]')
assert_exit 0 "" "${long[@]}" --set time.courant=0.005 --set fluid.kinematic_viscosity=30 \
    --set 'boundary={x_min: {type: inflow, velocity: {table: long.csv}}, x_max: open}'
test "$(read_summary out/flow steps)" -gt 5000
assert_exit 0 "5000 steps" "${long[@]}" --set time.step=0.001 --set "solids=[{$circle, spin: {table: short.csv}}]"
