#!/usr/bin/env bash
# Checkpoints that the scene does not request: by wall time, and at a rejected step.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

# assert_unaffected SCENE...: a checkpoint after every time slice changes no output file.
assert_unaffected() {
    local run=(runnel run "$@" --backend cpu --threads 2 --quiet --overwrite --set 'output={report: false}')
    "${run[@]}" --out never --checkpoint-interval 1e9
    "${run[@]}" --out always --checkpoint-interval 0
    diff -r -x summary.json never always
}
assert_unaffected eddies.yaml
assert_unaffected eddies.yaml --set time.step=0.0125
assert_unaffected harbour --set 'domain.cells=[36, 24]' --set time.end=3
assert_unaffected falling-block --set 'domain.cells=[12, 12, 12]' --set adaptive=on --set time.end=0.4

# A killed run resumes from a checkpoint between two outputs, and matches an uninterrupted run.
run=(runnel run eddies.yaml --backend cpu --threads 1 --quiet --set time.step=0.0125 --set 'output={report: false}')
"${run[@]}" --set time.end=1e9 --out killed --checkpoint-interval 0.01 &
while kill -0 $! && [ ! -e killed/checkpoint.rnl ]; do sleep 0.01; done
kill -KILL $!
wait $! 2>/dev/null || true
assert_exit 2 "is at time" runnel run --resume killed --set time.end=0
end=$(awk '/is at time/ { print int($5) + 2 }' printed.txt)
runnel run --resume killed --quiet --set "time.end=$end"
"${run[@]}" --set "time.end=$end" --out reference
diff -r -x summary.json killed reference

# A completed run removes the checkpoint if its scene requests none.
runnel run eddies.yaml --quiet --out none --set output.final=false --checkpoint-interval 0
test ! -e none/checkpoint.rnl
assert_exit 2 "number of seconds" runnel run eddies.yaml --checkpoint-interval -1

cat >overfill.yaml <<'END'
model: liquid
domain: {size: [1, 1, 1], cells: [8, 8, 8]}
time: {end: 6}
inlets: [{center: [0.5, 0.8, 0.5], radius: 0.3, velocity: [0, -2, 0]}]
output: {report: false}
END
assert_exit 3 "--resume full/checkpoint.rnl" runnel run overfill.yaml --backend cpu --out full
assert_equal "$(read_summary full interrupted)" true
time=$(read_summary full time) particles=$(read_summary full particles)
assert_exit 3 "--resume full/checkpoint.rnl" runnel run --resume full
assert_exit 0 "" runnel run --resume full --set "inlets.0.stop=$time" --set "time.end=$((${time%.*} + 1))"
assert_equal "$(read_summary full particles) $(read_summary full interrupted)" "$particles false"
