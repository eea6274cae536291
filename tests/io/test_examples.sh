#!/usr/bin/env bash
# The manual's worked examples with files.
# shellcheck source=tests/support/consumers.sh
source "$SOURCE/tests/support/consumers.sh"
run_consumer_tests -k test_examples "$@"
