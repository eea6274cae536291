#!/usr/bin/env bash
# The examples for Box2D and Jolt build against an installed Runnel, and obey Archimedes' principle.
# shellcheck source=tests/package/outside.sh
source "$SOURCE/tests/package/outside.sh"

assert_exit 0 "" cmake --install "$BUILD" --prefix installed
assert_exit 0 "" cmake -S "$SOURCE/examples/engines" -B examples -DCMAKE_BUILD_TYPE=Distribution \
    -DCMAKE_PREFIX_PATH="$PWD/installed;$SOURCE/.deps/jolt" -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
assert_exit 0 "" cmake --build examples --parallel "${JOBS:-2}"

# assert_reading LABEL EXPECTED TOLERANCE: of the line "LABEL: VALUE UNIT" that the example printed.
assert_reading() {
    awk -F ': ' -v label="$1" -v expected="$2" -v tolerance="$3" \
        '$1 == label && $2 ~ /^-?[0-9]/ && ($2 - expected) ^ 2 <= tolerance ^ 2 {found = 1} END {exit !found}' printed.txt ||
        fail "expected a $1 within $3 of $2: $(cat printed.txt)"
}

# check_example PROGRAM TENSION TOLERANCE. The tension is (1000 - 50) kg/m3 x g x the buoy's volume.
check_example() {
    [ -x "examples/$1" ] || skip "the engine of $1 is not installed"
    assert_exit 0 "" "examples/$1"
    assert_reading "crate draft" 0.015 0.009 # within 3% of its height
    assert_reading "rope tension" "$2" "$3"
    assert_reading "stone height" 0.1 0.025 # each engine has its own contact margin
    assert_reading "maximum speed" 0 2.5    # the crate falls 5 cm, and the stone 25 cm
}

check_example box2d_tank 18.64 0.9
check_example jolt_pool 74.56 3.7
