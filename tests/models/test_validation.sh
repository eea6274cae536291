#!/usr/bin/env bash
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
validate cpu quick "$SOURCE/../shared/reference" .

runnel info >info.txt
grep -q "adapter  none" info.txt || validate gpu quick "$SOURCE/../shared/reference" . flood-balance
