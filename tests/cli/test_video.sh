#!/usr/bin/env bash
# Video files: their size, frame count and rate, resuming, and encoder failures.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
command -v ffprobe >/dev/null || skip "ffmpeg is not installed"

probe_video() {
    ffprobe -v error -count_frames -show_entries stream=width,height,nb_read_frames -of csv=p=0 "file:$1"
}

name='-a: film; %d.mp4'
assert_exit 0 "" runnel run eddies.yaml "--video=$name" --set 'output.image_size=[41, 21]'
assert_equal "$(probe_video "$name")" "42,22,11"
assert_exit 2 "--overwrite" runnel run eddies.yaml "--video=$name"
assert_exit 0 "" runnel run eddies.yaml --video film.gif
assert_exit 0 "" runnel run eddies.yaml --video default-rate.mp4 --set 'output={image_size: [40, 20]}'
assert_equal "$(probe_video default-rate.mp4)" "40,20,301"
assert_exit 4 "cannot write" runnel run eddies.yaml --video none/film.gif
assert_exit 0 "film-2.gif" runnel run eddies.yaml --video film.gif --resume out/eddies/checkpoint.rnl --set time.end=1.5
assert_equal "$(probe_video film-2.gif) $(probe_video film.gif)" "40,20,6 40,20,11"
[ -e "$SOURCE/.deps/env/bin/ffmpeg" ] || assert_exit 4 "needs ffmpeg" env PATH= "$BUILD/runnel" run eddies.yaml --video other.gif

# A GIF of 60 outputs a second plays in real time, with no delay of 0.01 s, which browsers lengthen.
assert_exit 0 "" runnel run eddies.yaml --video fast.gif --set time.end=0.5 --set output.every=1/60 --set output.images=null
ffprobe -v error -min_delay 0 -show_entries packet=duration_time -of csv=p=0 fast.gif |
    awk '{ total += $1; short += $1 < 0.02 } END { exit short || total < 0.49 || total > 0.55 }'

# An encoder that fails is a recoverable error.
mkdir failing && printf '#!/bin/sh\nexit 1\n' >failing/ffmpeg && chmod +x failing/ffmpeg
PATH="$PWD/failing:$PATH" assert_exit 4 "--resume unencoded/checkpoint.rnl" runnel run eddies.yaml --out unencoded \
    --video failed.mp4 --set 'output={every: 0.1, image_size: [400, 200], final: false}'
