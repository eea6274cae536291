#!/usr/bin/env bash
# clang-format and clang-tidy on all C, tests included, shellcheck on the scripts, Ruff and mypy on Python,
# and Prettier, ESLint and tsc on web/.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs=${1:-2}

git ls-files '*.c' '*.h' '*.cpp' | xargs clang-format-22 --dry-run --Werror
git ls-files '*.sh' .ci/run | xargs shellcheck --external-sources
git ls-files '*.py' '*.pyi' | xargs .deps/python/bin/ruff format --no-cache --check
git ls-files '*.py' '*.pyi' | xargs .deps/python/bin/ruff check --no-cache
.deps/python/bin/mypy
npm run --prefix web --silent lint

cmake --preset lint --log-level=WARNING
git ls-files '*.c' | grep -v '\.kernel\.c$' | xargs -P "$jobs" -n 1 clang-tidy-22 --quiet -p build-lint

# The examples for other engines are a project of their own.
git ls-files '*.cpp' | xargs -P "$jobs" -I {} clang-tidy-22 --quiet {} -- \
    -std=c++23 -DNDEBUG -Iinclude -isystem .deps/jolt/include

# Kernel files are ordinary C. Only the language's headers depend on the lane width, so two files
# that include them all are also checked at 16 lanes.
git ls-files '*.kernel.c' | xargs -P "$jobs" -I {} clang-tidy-22 --quiet {} -- -std=gnu23 -Isrc -DRN_LANES=4
if [ "$(uname -m)" = x86_64 ]; then
    clang-tidy-22 --quiet src/models/{flow/dye,liquid/advect}.kernel.c -- -std=gnu23 -Isrc -DRN_LANES=16 -mavx512{f,dq,vl}
fi
