#!/usr/bin/env bash
# Interoperability: GDAL, xarray, Pillow and assimp write the inputs and read the outputs.
# shellcheck source=tests/support/consumers.sh
source "$SOURCE/tests/support/consumers.sh"
run_consumer_tests -k 'not test_examples' "$@"
