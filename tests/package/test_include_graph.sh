#!/usr/bin/env bash
# The parts of the layering that the include paths cannot enforce: no header includes itself,
# directly or not, and no #include leaves its layer by a relative path.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
cd "$SOURCE"

# Prints "FILE HEADER" for each quoted #include of a file under the given directories.
list_includes() {
    local file header root
    grep -rE '^#include "' --include='*.[ch]' "$@" | sed -E 's/:#include "([^"]*)".*/ \1/' |
        while read -r file header; do
            for root in "${file%/*}" src include; do
                [ ! -e "$root/$header" ] || echo "$file $root/$header"
            done
        done
}

list_includes include src apps bindings benchmarks tools validation >"$scratch/includes"
cd "$scratch"
assert_exit 0 "src/core/context.h" tsort includes
assert_equal "$(grep -F ../ includes || true)" ""
assert_equal "$(grep -E '^src/models/[^/]+ src/models/.+/' includes || true)" ""
assert_equal "$(grep -E '^(include|apps|bindings|benchmarks|validation)/.* src/' includes || true)" ""
