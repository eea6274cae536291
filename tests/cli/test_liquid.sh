#!/usr/bin/env bash
# The liquid model's outputs through the command.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

printf 'time,x,y,z\n0,0,0,0\n1,0,0.1,0.05\n' >path.csv
cat >tank.yaml <<'END'
model: liquid
domain: {size: [1.6, 1.2, 0.8], cells: [16, 12, 8]}
time: {end: 0.4}
initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.6, 0.8, 0.8]}]}
solids: [{name: ball, shape: sphere, center: [0.9, 0.2, 0.4], radius: 0.2, path: {table: path.csv}}]
probes: [{name: h1, at: [0.2, 0.4]}, {name: dry, at: [1.5, 1, 0.4]}]
output: {every: 0.1, mesh: ply, fields: [id, surface]}
END

# read_series_cell DIRECTORY COLUMN_NAME ROW_INDEX
read_series_cell() {
    awk -F, -v name="$2" -v row="$3" 'NR == 1 {for (k = 1; k <= NF; k++) if ($k == name) column = k}
                                      NR == row + 2 {printf "%.2f", $column}' "$1/series.csv"
}

assert_exit 0 "16 x 12 x 8 cells of 0.1 x 0.1 x 0.1" runnel check tank.yaml
assert_exit 0 "capillary length / h  10.9" runnel check droplet
assert_exit 0 "the capillary length is less than one cell" runnel check tank.yaml --set fluid.surface_tension=0.07
assert_exit 0 "auto chose the CPU" runnel run tank.yaml --out reference
assert_equal "$(read_summary reference model) $(read_summary reference particles)" "liquid 3072"
assert_equal "$(cd reference/final && echo *)" "id.npy position.npy velocity.npy"
grep -aq "'<f4'.*(3072, 3, )" reference/final/position.npy
grep -aq "'<u4'.*(3072, )" reference/final/id.npy
cmp reference/fields/id_000004.npy reference/final/id.npy
grep -q ',h1.height,h1.pressure,h1.u,h1.v,h1.w,dry.height,.*,ball.force_z,ball.torque_x,ball.torque_y,ball.torque_z$' reference/series.csv
assert_equal "$(read_series_cell reference h1.height 0) $(read_series_cell reference dry.height 0)" "0.80 0.00"
assert_equal "$(awk -F, '{print NF}' reference/series.csv | sort -u | wc -l)" 1

# A PLY file is its header, 36 bytes per vertex and 13 per face, and an OBJ file has the same mesh.
ply=reference/meshes/surface_000004.ply
vertices=$(sed -n '3s/element vertex //p' $ply)
faces=$(sed -n '13s/element face //p' $ply)
header=$(head -n 15 $ply | wc -c)
assert_equal "$(($(wc -c <$ply) - header))" "$((36 * vertices + 13 * faces))"
runnel run tank.yaml --out text --quiet --set output.mesh=obj --set 'output.fields=[]' \
    --set 'solids.ball.path={table: [[0, 0, 0, 0], [1, 0, 0.1, 0.05]]}'
assert_equal "$(read_summary text state_hash)" "$(read_summary reference state_hash)"
assert_equal "$(cd text/final && echo *)" "position.npy velocity.npy"
obj=text/meshes/surface_000004.obj
assert_equal "$(grep -c '^v ' $obj) $(grep -c '^vn ' $obj) $(grep -c '^#vv ' $obj) $(grep -c '^f ' $obj)" \
    "$vertices $vertices $vertices $faces"
read -r a b c < <(tail -c 12 $ply | od -An -tu4)
assert_equal "$(tail -n 1 $obj)" "f $((a + 1))//$((a + 1)) $((b + 1))//$((b + 1)) $((c + 1))//$((c + 1))"
assert_equal "$(od -An -tf4 -j "$header" -N 36 $ply | xargs printf '%.3f ')" \
    "$(for tag in v vn '#vv'; do grep -m 1 "^$tag " $obj | cut -d' ' -f2-; done | xargs printf '%.3f ')"

# Resume from the scene.yaml that the run wrote.
runnel run reference/scene.yaml --out resumed --quiet --set time.end=0.2 --threads 1 --lanes 4
runnel run reference/scene.yaml --resume resumed/checkpoint.rnl --quiet
assert_equal "$(read_summary resumed state_hash)" "$(read_summary reference state_hash)"
diff -r reference/meshes resumed/meshes
diff reference/series.csv resumed/series.csv
assert_exit 2 '"domain.cells" is [16, 12, 8], expected [16, 12, 9]' \
    runnel run tank.yaml --resume resumed/checkpoint.rnl --out other --set domain.cells.2=9

# Meshes are protected and replaced like other outputs.
mkdir existing && cp -r text/meshes existing
assert_exit 2 "surface_000000.obj exists" runnel run tank.yaml --out existing
runnel run tank.yaml --out existing --overwrite --quiet --set time.end=0
assert_equal "$(cd existing/meshes && echo *)" "surface_000000.ply"

# An array of signed distances defines a shape. These are zero at y = 0.8.
{
    printf '\x93NUMPY\1\0\166\0%-117s\n' "{'descr': '|i1', 'fortran_order': False, 'shape': (2, 2, 2)}"
    printf '\376\376\1\1\376\376\1\1'
} >slab.npy
runnel run tank.yaml --out again --quiet --set time.end=0 \
    --set 'initial.liquid=[{shape: file, file: slab.npy, min: [-1, -1.2, -1], max: [2, 1.8, 2]}]'
assert_equal "$(read_series_cell again h1.height 0)" "0.80"

# A drained tank has empty point lists and an empty mesh.
runnel run tank.yaml --out empty --quiet --set boundary=open --set time.end=1 --set 'solids=[]'
grep -aq "(0, 3, )" empty/final/velocity.npy
grep -aq "element face 0" empty/meshes/surface_000010.ply

runnel run tank.yaml --out free --quiet --set output.free_surface_only=true --set 'output.fields=[]'
free_faces=$(sed -n '13s/element face //p' free/meshes/surface_000004.ply)
assert_equal "$((free_faces > 0 && 2 * free_faces < faces))" 1
assert_exit 2 '"output.free_surface_only" is true, but model "flow" has no mesh' \
    runnel check eddies.yaml --set output.free_surface_only=true
assert_exit 2 '"output.mesh" is set, but model "flow" has no mesh' runnel check eddies.yaml --set output.mesh=ply
