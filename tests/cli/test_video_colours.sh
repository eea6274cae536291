#!/usr/bin/env bash
# A video has one colour scale, and an MP4's colours decode as BT.709.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
command -v ffprobe >/dev/null || skip "ffmpeg is not installed"

# assert_close LIMIT FILE FILE: of the mean absolute difference between their bytes.
assert_close() {
    assert_equal "$(wc -c <"$2")" "$(wc -c <"$3")"
    paste <(od -An -v -tu1 -w1 "$2") <(od -An -v -tu1 -w1 "$3") |
        awk -v limit="$1" '{ sum += $1 > $2 ? $1 - $2 : $2 - $1 } END { print sum / NR; exit sum / NR > limit }' >mean.txt ||
        fail "$2 and $3 differ by $(cat mean.txt) on average, expected at most $1"
}

# A uniform flow accelerates from rest, to 2 m/s at the end.
cat >uniform.yaml <<'END'
model: flow
boundary: periodic
domain: {size: [2, 1], cells: [16, 8]}
time: {end: 1}
body_force: [2, 0]
output: {every: 0.25, images: [speed], image_size: [32, 16]}
END
runnel run uniform.yaml --quiet --video uniform.mp4
runnel run uniform.yaml --quiet --out expected --set output.ranges.speed=2
assert_equal "$(ffprobe -v error -show_entries stream=color_range,color_space,color_transfer,color_primaries -of csv=p=0 uniform.mp4)" tv,bt709,bt709,bt709
ffmpeg -v error -i uniform.mp4 -vf scale=in_color_matrix=bt709:flags=accurate_rnd+full_chroma_int -f rawvideo -pix_fmt rgb24 actual.rgb
ffmpeg -v error -i expected/frames/speed_%06d.png -f rawvideo -pix_fmt rgb24 expected.rgb
assert_close 1 actual.rgb expected.rgb

# From here on, the encoder's output is its input: raw RGBA frames.
mkdir raw
# shellcheck disable=SC2016 # the script expands them
printf '#!/bin/sh\nfor target; do :; done\ncat >"${target#file:}"\n' >raw/ffmpeg
chmod +x raw/ffmpeg
PATH="$PWD/raw:$PATH"

# The scale survives a resume, at which the speed is 2 m/s.
assert_exit 0 "keeps its colour scale of 2" runnel run --resume out/uniform --set time.end=1.5 --set 'body_force=[-2, 0]' --video uniform.mp4
runnel run --resume expected --quiet --set time.end=1.5 --set 'body_force=[-2, 0]' --video expected.mp4
assert_close 0.01 uniform-2.mp4 expected.mp4

# Solids, tracers and the colour bar are as in a picture with that range.
overlays=(runnel run eddies.yaml --set time.end=0.3 --set damping=4
    --set 'solids=[{shape: circle, center: [1, 0.5], radius: 0.2}]'
    --set 'tracers=[{shape: box, min: [0, 0], max: [2, 1], count: 30}]'
    --set 'output={every: 0.1, images: [vorticity], image_size: [75, 60], colour_bar: true}')
"${overlays[@]}" --quiet --out fitted --video fitted.mp4
assert_exit 0 "" "${overlays[@]}" --resume fitted --video unused.mp4
range=$(sed -n 's/.*colour scale of \([^;]*\);.*/\1/p' printed.txt)
"${overlays[@]}" --quiet --out fixed --video fixed.mp4 --set "output.ranges.vorticity=$range"
assert_close 0.1 fitted.mp4 fixed.mp4
assert_equal "$(find . -name '*.mp4.*')" ""
