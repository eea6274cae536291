# shellcheck shell=bash
# Sourced by the test scripts, which ctest runs with SOURCE and BUILD set, in a temporary directory.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
PATH="$BUILD:$PATH:$SOURCE/.deps/env/bin"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# CI has every tool, so a missing one is a failure there.
skip() {
    [ -z "${CI:-}" ] || fail "$*"
    echo "skipped: $*"
    exit 77
}

# assert_exit CODE TEXT COMMAND...: the command exits with CODE and prints TEXT.
assert_exit() {
    local code=$1 text=$2 actual_code=0
    shift 2
    "$@" >printed.txt 2>&1 || actual_code=$?
    [ "$actual_code" = "$code" ] || fail "$* exited with $actual_code, expected $code: $(cat printed.txt)"
    [ -z "$text" ] || grep -qF -- "$text" printed.txt || fail "$* did not print \"$text\": $(cat printed.txt)"
}

assert_equal() {
    [ "$1" = "$2" ] || fail "line ${BASH_LINENO[0]}: got \"$1\", expected \"$2\""
}

# assert_listing_matches PAGE HEADING EXAMPLE: the first listing under that heading is the example's file.
assert_listing_matches() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n "/^## $2\$/,"'/^```$/p' "$SOURCE/$1" | sed '1,/^```./d;$d' | diff - "$SOURCE/examples/$3"
}

# read_summary DIRECTORY KEY
read_summary() {
    sed -n "s/^ *\"$2\": \"\{0,1\}\([^\",]*\).*/\1/p" "$1/summary.json"
}

cat >eddies.yaml <<'END'
model: flow
boundary: periodic
seed: 0000000000001e10
domain: {size: [2, 1], cells: [32, 24]}
time: {end: 1}
fluid: {kinematic_viscosity: 1e-4}
initial: {stream: {modes: [[1, 1], [2, -3]], amplitude: 0.1}}
dye: {cells: [64, 48]}
probes: [{name: wake, at: [0.5, 0.2]}]
output: {every: 0.1, images: [dye, vorticity], image_size: [40, 20]}
END
