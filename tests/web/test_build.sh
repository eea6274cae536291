#!/usr/bin/env bash
# Builds the package and the lab. ctest runs this before any test that uses them.
# shellcheck source=tests/web/web.sh
source "$SOURCE/tests/web/web.sh"
make -C "$SOURCE" web
