# shellcheck shell=bash
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

# Runs tests/io/consumers in a Python that has the programs that users read our files with.
run_consumer_tests() {
    for python in /usr/bin/python3 "$SOURCE/.deps/env/bin/python"; do
        if "$python" -c 'import netCDF4, osgeo, PIL, pytest, xarray' 2>/dev/null; then
            "$python" -B -m pytest -q -rs -c /dev/null -p no:cacheprovider --basetemp "$scratch/tests" \
                "$SOURCE/tests/io/consumers" "$@"
            return
        fi
    done
    skip "no Python has pytest, xarray, netCDF4, GDAL and Pillow"
}
