#!/usr/bin/env bash
# A build without the optional libraries names the package that a file needs.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

without_libraries=$BUILD/tests/save_scene_bare
assert_exit 1 "valley.tif requires GDAL, which this build lacks" "$without_libraries" "$SOURCE/examples/files/flood.yaml"
assert_exit 1 libassimp-dev "$without_libraries" "$SOURCE/examples/files/pour.yaml"
assert_exit 1 libnetcdf-dev "$without_libraries" "$SOURCE/examples/files/wing.yaml"
test -s checkpoint.rnl # an aerofoil requires no optional library

# A table needs UDUNITS-2 only for a unit other than the key's.
printf 'model: shallow\ndomain: {size: [4, 4], cells: [4, 4]}\nrain_mm_per_hour: {table: rain.csv}\n' >rain.yaml
printf 'time_s,rain (mm/hr)\n0,1\n' >rain.csv
assert_exit 1 libnetcdf-dev "$without_libraries" rain.yaml # which the output needs, after the table has been read
printf 'time (h),rain\n0,1\n' >rain.csv
assert_exit 1 libudunits2-dev "$without_libraries" rain.yaml

# A build that had the libraries names the package too, on a machine where one does not load.
gdal=$(grep -aoE 'libgdal\.so\.[0-9]+' "$BUILD/tests/save_scene") || skip "this build has no GDAL"
touch "$gdal"
LD_LIBRARY_PATH=$PWD assert_exit 1 "valley.tif requires GDAL, which did not load" \
    "$BUILD/tests/save_scene" "$SOURCE/examples/files/flood.yaml"
