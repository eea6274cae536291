#!/usr/bin/env bash
# A compiler launcher for a second build of the same sources. It copies the core library's objects
# from $BUILD, and compiles everything else.
set -euo pipefail
if [[ $* =~ \ -o\ (CMakeFiles/runnel_([a-z]+)\.dir/[^ ]+) && ${BASH_REMATCH[2]} != @(io|runner|python) ]]; then
    exec cp "$BUILD/${BASH_REMATCH[1]}" "${BASH_REMATCH[1]}"
fi
exec "$@"
