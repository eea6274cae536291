#!/usr/bin/env bash
# A program that has set a locale with a decimal comma reads and writes the same files.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
localedef -i de_DE -f UTF-8 "$PWD/de_DE.UTF-8" || skip "there is no German locale to compile"

examples=$SOURCE/examples/files
printf 'ncols 2\nnrows 2\nxllcorner 0.5\nyllcorner 1000.25\ncellsize 1.5\n1.5 2.25\n3.5 4e-1\n' >grid.asc
printf 'model: shallow\nbed: grid.asc\ninitial: {level: 3}\nrain_mm_per_hour: {table: rain.csv}\n' >grid.yaml
printf '0,0.5\n1.5,90.5\n' >rain.csv
printf 'v 0 0 0\nv 0.9 0 0\nv 0 0.8 0\nv 0 0 0.7\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n' >corner.obj
cat >corner.yaml <<'END'
model: liquid
domain: {size: [1, 1, 1], cells: [12, 12, 12]}
initial: {liquid: [{shape: file, file: corner.obj, scale: 0.9}]}
END

for scene in "$PWD"/{grid,corner}.yaml "$examples"/{wing,flood}.yaml; do
    rm -rf c_locale german_locale && mkdir c_locale german_locale
    assert_equal "$(cd c_locale && LC_ALL=C "$BUILD/tests/save_scene" "$scene")" 0.5
    assert_equal "$(cd german_locale && LOCPATH=$scratch LC_ALL=de_DE.UTF-8 "$BUILD/tests/save_scene" "$scene")" 0,5
    diff -r c_locale german_locale
done
