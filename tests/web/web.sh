# shellcheck shell=bash
# Sourced by the tests of web/.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
[ -d "$SOURCE/.deps/emscripten" ] || command -v emcmake >/dev/null || skip "Emscripten is not installed"
command -v npm >/dev/null || skip "Node is not installed"
cd "$SOURCE/web" || exit

# run_playwright PROJECT DIRECTORY
run_playwright() {
    [ -n "${CHROMIUM:-}" ] || command -v chromium chromium-browser google-chrome >/dev/null ||
        skip "Chromium is not installed"
    npx playwright test "$2/tests/" --project "$1" --output "$scratch/results"
}
