#!/usr/bin/env bash
# Exit code 2 leaves every file and directory unchanged, also with --overwrite and --resume.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
run=(runnel run eddies.yaml --backend cpu --threads 1)

list_contents() {
    find . ! -name printed.txt \( -type f -exec cksum {} + -o -print \) | sort
}

# assert_rejected MESSAGE COMMAND...
assert_rejected() {
    local before
    before=$(list_contents)
    assert_exit 2 "$@"
    assert_equal "$(list_contents)" "$before"
}

run_in_limited_memory() (
    ulimit -v 900000
    "$@"
)

"${run[@]}" --out old --quiet
if run_in_limited_memory runnel --version >/dev/null 2>&1; then # a sanitizer needs more
    large=(run_in_limited_memory "${run[@]}" --set 'output.image_size=[16384, 16384]')
    assert_rejected "output.image_size" "${large[@]}" --out old --overwrite
    assert_rejected "output.image_size" "${large[@]}" --resume old
    assert_rejected "output.image_size" "${large[@]}" --set output.images=null --video film.mp4 --out old --overwrite
    assert_rejected "output.image_size" "${large[@]}" --set output.images=null --video film.mp4 --out new/deep/
    assert_rejected "output.image_size" "${large[@]}" --set output.images=null --video film.mp4
fi
assert_rejected "body columns of old/series.csv differ" "${run[@]}" --resume old --set 'probes=[]' --video film.mp4
assert_rejected "would override" "${run[@]}" --resume old --set initial.u=1 --out new/deep

if runnel check eddies.yaml --set 'output.fields=[u]' >/dev/null; then
    "${run[@]}" --out old --quiet --overwrite --set 'output.fields=[u]'
    assert_rejected "other fields" "${run[@]}" --resume old --set 'output.fields=[v]'
fi

# PNG data is recognised by its content, whatever the extension.
cp old/frames/dye_000000.png dye.gif
if runnel check eddies.yaml --set dye.initial=dye.gif >/dev/null; then
    assert_rejected "would replace it" "${run[@]}" --set dye.initial=dye.gif --video dye.gif --overwrite
fi
