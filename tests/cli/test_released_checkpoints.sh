#!/usr/bin/env bash
# Checkpoints that release b43ce7b wrote at time 1 open with their whole state, and continue.
# The expected values are that release's own. Never regenerate the fixtures.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
fixtures=$SOURCE/tests/fixtures/checkpoints

# assert_column_near DIRECTORY COLUMN EXPECTED RELATIVE_TOLERANCE, in the last row of the series.
assert_column_near() {
    awk -F, -v name="$2" -v expected="$3" -v tolerance="$4" '
        NR == 1 { for (k = 1; k <= NF; k++) if ($k == name) column = k }
        END { exit !(column && ($column / expected - 1) ^ 2 <= tolerance ^ 2) }' "$1/series.csv" ||
        fail "$1: $2 is not within $4 of $3: $(sed -n '1p;$p' "$1/series.csv")"
}

# resume_fixture NAME STATE_HASH: restores it unchanged, then continues to time 1.2 in NAME/.
resume_fixture() {
    local resume=(runnel run "$fixtures/$1.yaml" --resume "$fixtures/$1.rnl" --threads 1 --quiet)
    "${resume[@]}" --out "$1-restored"
    assert_equal "$(read_summary "$1-restored" state_hash)" "$2"
    "${resume[@]}" --out "$1" --set time.end=1.2
}

resume_fixture flow-walled c9e8abaff78fb68c
assert_column_near flow-walled kinetic_energy 0.00204512 0.02
assert_column_near flow-walled plume.temperature 22.75265 0.01
assert_column_near flow-walled paddle.torque_z -0.00280238 0.05

resume_fixture shallow-hulls df009826dec39f54
assert_column_near shallow-hulls volume_rain 0.0253333 0.02
assert_column_near shallow-hulls volume_boundary 12.80085 0.02
assert_column_near shallow-hulls boat.force_z 58737 0.05

resume_fixture liquid-uniform d404175994b15062
assert_column_near liquid-uniform volume 0.160625 0.01
assert_column_near liquid-uniform center_y 0.17634 0.02
assert_column_near liquid-uniform kinetic_energy 21.589 0.15

resume_fixture liquid-adaptive 6d540056a4306d63
assert_column_near liquid-adaptive volume 0.1789375 1e-5
assert_column_near liquid-adaptive floor.pressure 14697 0.01
assert_column_near liquid-adaptive coarse_leaves 144 0.1
