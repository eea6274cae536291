#!/usr/bin/env bash
# fuzz.sh [SECONDS [READER...]]: libFuzzer on the readers, under ASan and UBSan. Each one's inputs and
# findings stay in build-fuzz/fuzz/READER.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
readers=("${@:2}")
[ $# -gt 1 ] || readers=(scene checkpoint table npy aerofoil grid mesh orientation features series)

scripts/setup.sh build formats test lint
flags="-O1 -g -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all"
cmake -S . -B build-fuzz --log-level=WARNING -DRUNNEL_TESTS=ON -DCMAKE_C_COMPILER=clang-22 -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_FLAGS="$flags -fsanitize-coverage-ignorelist=$PWD/tests/fuzz/uncounted.txt"
cmake --build build-fuzz --target fuzz_readers --parallel "${JOBS:-2}"

# write_seed_inputs READER SOURCE_DIRECTORY: writes into the current directory.
write_seed_inputs() {
    case $1 in
    scene) cp "$2"/{scenes,examples/files}/*.yaml . ;;
    table) cp "$2/examples/files/storm.csv" . ;;
    aerofoil) cp "$2/examples/files/naca2412.dat" . ;;
    npy) printf '\x93NUMPY\1\0\166\0%-117s\n123456' "{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3)}" >seed ;;
    grid) printf 'ncols 2\nnrows 2\nxllcorner 500\nyllcorner 0\ncellsize 2\nNODATA_value -9\n1 2\n3.5 -9\n' >seed ;;
    features) cp "$2/tests/fixtures/features.geojson" . ;;
    series)
        cp "$2/tests/fixtures/rain.nc" ../template.nc
        { printf 'seconds since 2024-05-01 00:00:00' && tail -c 104 ../template.nc; } >seed
        ;;
    orientation) printf 'II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0\6\0\0\0' >seed ;;
    mesh) printf 'ply\nformat binary_big_endian 1.0\nelement face 1\nproperty list uchar short v\nend_header\n\1ab' >seed ;;
    esac
}

source=$PWD failed=0 TIMEFORMAT="%0U s of processor time"
for reader in "${readers[@]}"; do
    mkdir -p "$source/build-fuzz/fuzz/$reader/inputs"
    cd "$source/build-fuzz/fuzz/$reader"
    (cd inputs && write_seed_inputs "$reader" "$source")
    { time FUZZ_READER=$reader ../../tests/fuzz_readers -max_total_time="$seconds" -timeout=60 \
        -max_len=4096 inputs >log 2>&1 || failed=1; } 2>cpu_time
    echo "$reader: $(grep -m 1 '^SUMMARY\|^Done' log), $(cat cpu_time)"
done
exit $failed
