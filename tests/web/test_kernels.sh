#!/usr/bin/env bash
# Links the JavaScript package's objects into programs for Node.js, which check the golden hashes and
# the shallow-water contract.
# shellcheck source=tests/web/web.sh
source "$SOURCE/tests/web/web.sh"
cd "$scratch"

PATH="$PATH:$SOURCE/.deps/emscripten/bin" cmake --build "$SOURCE/build/web-engine" --target replay contract
assert_exit 0 "WebAssembly SIMD gives" node "$SOURCE/build/web-engine/tests/replay.js"
assert_exit 0 "tests passed" node "$SOURCE/build/web-engine/tests/contract.js"
