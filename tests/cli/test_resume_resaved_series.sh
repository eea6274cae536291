#!/usr/bin/env bash
# --resume DIR continues in DIR, even if its CSV files were resaved, edited or deleted.
# shellcheck disable=SC2016 # the dollar signs are sed's and awk's
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
run=(runnel run eddies.yaml --quiet --set "probes.wake.name='=a,b;c'")
"${run[@]}" --out reference
"${run[@]}" --out half --set time.end=0.5

# resume_after COMMAND...: filters both CSV files of a copy through the command, and resumes it.
resume_after() {
    rm -rf copy && cp -r half copy
    for name in series outputs; do "$@" <"half/$name.csv" >"copy/$name.csv"; done
    assert_exit 0 "results are in copy" runnel run --resume copy --set time.end=1
}

assert_restored_after() {
    resume_after "$@"
    diff -r -x summary.json reference copy || fail "after $*"
}

add_bom_and_crlf() { printf '\357\273\277' && sed 's/$/\r/; 2,$s/e-/E-/g'; }
drop_last_newline() { printf %s "$(cat)"; }
reverse_rows() { awk 'NR == 1 { print; next } { rows = $0 "\n" rows } END { printf "%s", rows }'; }
assert_restored_after add_bom_and_crlf
assert_restored_after drop_last_newline
assert_restored_after reverse_rows
assert_restored_after tr '\n' '\r'
assert_restored_after sed '1{s/,/;/g; s/a;b/a,b/g}; 2,$y/,./;,/' # as in most of Europe
assert_restored_after sed '1{s/,/\t/g; s/a\tb/a,b/g}; 2,$s/,/\t/g'
assert_restored_after sed '1s/^time/"","time"/; 2,$s/^/"7",/' # with an index column
assert_restored_after sed 's/$/,,/; $a,,,'

# Columns and cells that the run does not write are preserved in a backup.
resume_after sed '1s/$/,mine/; 2,$s/$/,=1+1/'
diff -r -x summary.json -x '*-original.csv' reference copy
grep -q ',=1+1$' copy/series-original.csv
resume_after iconv -f UTF-8 -t UTF-16
diff <(sed 2,6d reference/series.csv) copy/series.csv
cmp copy/series-original.csv <(iconv -f UTF-8 -t UTF-16 half/series.csv)

# A column that is missing, as a diagnostic is from an earlier version's series, is filled with NaN.
resume_after cut -d, -f1,3-
assert_equal "$(cut -d, -f2 copy/series.csv | grep -c nan)" 6
diff <(cut -d, -f1,3- reference/series.csv) <(cut -d, -f1,3- copy/series.csv)

for resumed in copy copy/checkpoint.rnl; do
    rm -rf copy && cp -r half copy && rm copy/*.csv copy/summary.json
    assert_exit 0 "results are in copy" runnel run --resume $resumed --set time.end=1
    diff <(sed 2,6d reference/series.csv) copy/series.csv
    diff -r reference/frames copy/frames
done
test ! -e out

# The checkpoint's own row is neither lost nor repeated when its time has been rounded.
for end in 1/3 2/3; do
    rm -rf half && "${run[@]}" --out half --set output.every=1 --set time.end=$end
    resume_after awk -F, -v OFS=, 'NR > 1 { $1 = sprintf("%.9g", $1) } 1'
    assert_equal "$(cut -d, -f2 copy/outputs.csv | xargs) $(wc -l <copy/series.csv)" "number 0 1 2 4"
done

# A user's own scene.yaml beside a checkpoint is never replaced.
mkdir own && cp half/checkpoint.rnl own && cp eddies.yaml own/scene.yaml
assert_exit 0 "results are in out/scene" runnel run --resume own
cmp eddies.yaml own/scene.yaml
