#!/usr/bin/env bash
# The discharge columns of the series, with a rating curve from a file and across a resume.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

printf 'level (cm),discharge (l/s)\n0,0\n20,100\n60,900\n' >rating.csv
cat >river.yaml <<'END'
model: shallow
domain: {size: [20, 4], cells: [10, 2]}
friction: {manning: 0.05}
boundary: open
boundary_lines:
  - {name: "in, west", points: [[0, 0], [0, 4]], type: discharge, value: {table: [[0, 0], [10, 0.5]]}}
  - {name: outlet, points: [[21, -1], [19.5, 5]], type: rating_curve, table: rating.csv}
  - {name: south, points: [[0, 0], [20, 0]], type: wall}
  - {name: north, points: [[0, 4], [20, 4]], type: wall}
cross_sections: [{name: bridge, points: [[10, -9], [10, 9]]}]
probes: [{name: gauge, at: [19, 2]}]
time: {end: 600}
output: {every: 100}
END

# assert_last_value DIRECTORY COLUMN EXPECTED: to 0.1%.
assert_last_value() {
    sed 's/in, west/in/g' "$1/series.csv" | awk -F, -v name="$2" -v expected="$3" '
        NR == 1 { gsub(/"/, ""); for (k = 1; k <= NF; k++) if ($k == name) column = k }
        END { exit !(column && ($column - expected) ^ 2 <= (1e-3 * expected) ^ 2) }' ||
        fail "the last $2 in $1 is not $3: $(sed -n '1p;$p' "$1/series.csv")"
}

assert_exit 0 "" runnel run river.yaml --out whole
assert_last_value whole in.discharge 0.5
assert_last_value whole in.volume 297.5
assert_last_value whole bridge.discharge 0.5
assert_last_value whole outlet.discharge -0.5
assert_last_value whole gauge.level 0.4
assert_last_value whole discharge_x_max 0

assert_exit 0 "" runnel run river.yaml --out resumed --set time.end=300
assert_exit 0 "" runnel run river.yaml --resume resumed/checkpoint.rnl
cmp whole/series.csv resumed/series.csv

# "boundary: open" applies wherever no line replaces it.
assert_exit 0 "" runnel run river.yaml --out spilling --set boundary_lines.north.points.1.0=2 \
    --set boundary_lines.1='{points: [[20, 0], [20, 4]], type: wall}'
assert_last_value spilling discharge_y_max -0.5

assert_exit 2 'river.yaml:8:5: "boundary_lines.2" touches no edge' runnel check river.yaml \
    --set 'boundary_lines.south.points=[[0, -50], [20, -50]]'
