#!/usr/bin/env bash
# What a program that links Runnel sees.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
[ "$(uname)" = Linux ] || skip "this test reads ELF files"

list_declared_functions() {
    sed '/^#ifdef __wasm__/,/^#endif/d' "$@" |
        sed -n 's/^RN_\(PRIVATE_\)\{0,1\}API .*[ *]\(rn_[a-z_]*\)(.*/\2/p' | sort
}

list_exported_functions() {
    nm -D --defined-only "$BUILD/$1" | awk '{print $3}' | sort
}

headers="$SOURCE/include/runnel"
diff <(list_declared_functions "$headers"/{bodies,boundaries,context,flow,liquid,scene,shallow,sim}.h "$SOURCE"/src/*/*.h) <(list_exported_functions librunnel.so)
diff <(list_declared_functions "$headers"/{files,runner}.h) <(list_exported_functions librunnel_files.so)
assert_equal "$(nm -g --defined-only "$BUILD"/librunnel{,_files}.a | awk 'NF == 3 && $3 !~ /^rn_/')" ""
assert_equal "$(readelf -d "$BUILD/librunnel.so" | grep NEEDED | grep -cvE '\[(lib(c|m|dl|pthread)\.so|ld-)' || true)" 0

# A program that was linked against another minor version must not load this one.
version=$(runnel --version | cut -d' ' -f2)
for library in librunnel librunnel_files; do
    assert_exit 0 "soname: [$library.so.${version%.*}]" readelf -d "$BUILD/$library.so"
done

cat >user.cpp <<'END'
#include <runnel/files.h>
#include <runnel/runnel.h>
#include <runnel/runner.h>
int main() { return rn_flow_defaults().density != 1 || !rn_built_in_scene(0); }
END
c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -I"$SOURCE/include" user.cpp -L"$BUILD" -Wl,-rpath,"$BUILD" -lrunnel_files -lrunnel -o user
./user

# Each public header compiles alone, in the oldest and the newest C and C++.
for header in "$headers"/*.h; do
    for language in "c -std=c11" "c -std=c2x" "c++ -std=c++11" "c++ -std=c++20"; do
        # shellcheck disable=SC2086 # the language and its standard are two arguments
        c++ -x $language -Wall -Wextra -Wpedantic -Werror -fsyntax-only -I"$SOURCE/include" - <<<"#include \"$header\""
    done
done
echo '#include <runnel/runnel.h>
void ignore_status(RnSim *sim) { rn_wait(sim); }' >ignore_status.cpp
assert_exit 1 nodiscard c++ -std=c++17 -Werror -fsyntax-only -I"$SOURCE/include" ignore_status.cpp

assert_exit 0 "top speed after a second: 0.66" stir
# The waterline at which half an ellipsoid displaces the boat's 6 m3.
assert_exit 0 "speed 0.0 m/s, draft 0.74 m" boat
assert_listing_matches README.md "A first program" stir.c
assert_listing_matches docs/api.md "A game loop" game_loop.c
assert_equal "$(game_loop 30)" "$(game_loop 144)"
