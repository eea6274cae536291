#!/usr/bin/env bash
# shellcheck source=tests/web/web.sh
source "$SOURCE/tests/web/web.sh"
run_playwright wasm examples

# A software GPU takes over a minute to compile the page's kernels.
[ -z "${FULL:-}" ] || run_playwright webgpu examples
