#!/usr/bin/env bash
# The tarball and the .deb work wherever they are unpacked, as a command and as a library.
# shellcheck source=tests/package/outside.sh
source "$SOURCE/tests/package/outside.sh"
command -v pkg-config >/dev/null || skip "pkg-config is not installed"

assert_exit 0 "" cpack --config "$BUILD/CPackConfig.cmake" -B packages
mkdir moved
tar -xf packages/runnel-*.tar.gz -C moved --strip-components=1
prefixes=("$PWD/moved")
if command -v dpkg-shlibdeps >/dev/null; then
    assert_exit 0 "libc6" dpkg-deb --field packages/runnel_*.deb Depends
    dpkg-deb --extract packages/runnel_*.deb root
    prefixes+=("$PWD/root/usr")
fi
backends=(cpu)
if runnel info | grep -q '^adapter .*arrays up to'; then backends+=(gpu); fi

for backend in "${backends[@]}"; do
    assert_exit 0 "" runnel run eddies.yaml --backend "$backend" --out "built-$backend"
    for prefix in "${prefixes[@]}"; do
        assert_relocatable "$prefix"
        assert_exit 0 "" "$prefix/bin/runnel" run eddies.yaml --backend "$backend" --out installed --overwrite
        assert_equal "$(read_summary installed state_hash)" "$(read_summary "built-$backend" state_hash)"
    done
done

# The man page has every command and option of --help.
for word in $(runnel --help | grep -oE -- '--[a-z-]+|runnel [a-z]+' | tr ' ' .); do
    tr -d '\134' <moved/share/man/man1/runnel.1 | grep -q -- "$word" || fail "the man page lacks $word"
done

# The command serves the installed lab.
[ ! -e "$BUILD/web/index.html" ] || cmp {"$BUILD",moved/share/runnel}/web/index.html
rm -rf moved/share/runnel/web/* && mkdir -p moved/share/runnel/web
assert_exit 2 "/moved/bin/../share/runnel/web" moved/bin/runnel view --no-open

build_consumer -DCMAKE_PREFIX_PATH="$PWD/moved"
assert_equal "$(consumer/build/game)" "$(game_loop)"
PKG_CONFIG_PATH=$(dirname "$(find "$PWD/moved" -name runnel.pc)")
export PKG_CONFIG_PATH
read -ra flags <<<"$(pkg-config --cflags --libs runnel-files) -Wl,-rpath,$(pkg-config --variable=libdir runnel)"
cc consumer/from_scene.c "${flags[@]}" -o with_pkg_config
for backend in "${backends[@]}"; do
    for program in consumer/build/with_runnel_files{,_shared} ./with_pkg_config; do
        assert_exit 0 saved "$program" "$backend"
    done
done

find moved -name 'librunnel*.so*' -delete
read -ra flags <<<"$(pkg-config --static --cflags --libs runnel)"
cc consumer/game_loop.c "${flags[@]}" -o static_game
assert_equal "$(./static_game)" "$(game_loop)"
