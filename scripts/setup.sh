#!/usr/bin/env bash
# Installs what is missing for the named groups: build, gpu, view, formats, video, web, browser,
# python, package, test, portability, lint.
#
# Debian's packages are used where this user may install them (as root, or through sudo).
# Otherwise, and for what Debian lacks, micromamba puts conda-forge's under .deps/.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH="$PWD/.deps/bin:$PWD/.deps/node/bin:$PATH:$PWD/.deps/env/bin"

has_header() {
    [ -e ".deps/env/include/$1" ] || echo "#include <$1>" | "${CC:-cc}" -E - >/dev/null 2>&1
}

has_program() {
    for name in "$@"; do
        if command -v "$name" >/dev/null; then return 0; fi
    done
    return 1
}

has_file() {
    for pattern in "$@"; do
        if compgen -G "$pattern" >/dev/null; then return 0; fi
    done
    return 1
}

# has_version MINIMUM COMMAND...: whether the first number that COMMAND prints is at least MINIMUM.
has_version() {
    local version
    version=$("${@:2}" 2>/dev/null | grep -oE '[0-9]+(\.[0-9]+)*' | sed -n 1p) || return 1
    printf '%s\n' "$1" "$version" | sort --version-sort --check=quiet
}

has_software_vulkan() {
    [ "$(uname)" != Linux ] || has_file {/usr,.deps/mesa}/share/vulkan/icd.d/lvp_icd\*.json
}

has_sanitizers() {
    has_program clang-22 && has_file "$(clang-22 -print-resource-dir)/lib/*/libclang_rt.asan*"
}

has_packagers() {
    ! has_program dpkg || { has_program dpkg-shlibdeps && has_program file; }
}

# A Python with the third-party readers that the tests open output files with.
has_consumers() {
    for python in /usr/bin/python3 .deps/env/bin/python; do
        if "$python" -c 'import netCDF4, osgeo, PIL, pytest, xarray' 2>/dev/null; then return 0; fi
    done
    return 1
}

can_use_apt() {
    has_program apt-get || return 1
    [ "$(id -u)" = 0 ] || sudo -n true 2>/dev/null || { [ -t 0 ] && ! has_program micromamba && sudo -v; }
}

groups=" $* " debian=() conda=() is_essential=""

has_group() {
    [[ $groups == *" $1 "* ]]
}

# require GROUP DEBIAN_PACKAGES CONDA_PACKAGES PROBE...: queues the packages if PROBE fails.
require() {
    local group=$1 packages
    if ! has_group "$group" || "${@:4}"; then return 0; fi
    [ "$group" != build ] || is_essential=yes
    read -ra packages <<<"$2" && debian+=("${packages[@]}")
    read -ra packages <<<"$3" && conda+=("${packages[@]}")
}

require build "gcc libc6-dev" c-compiler has_program "${CC:-cc}"
require build binutils binutils has_program ar
require build libyaml-dev yaml has_header yaml.h
require build libpng-dev "libpng zlib" has_header png.h
require view libmicrohttpd-dev libmicrohttpd has_header microhttpd.h
require formats libgdal-dev "libgdal-core libgdal-netcdf" has_file {/usr/include/gdal,/usr/local/include,.deps/env/include}/gdal.h
require formats libassimp-dev assimp has_header assimp/cimport.h
require formats libnetcdf-dev libnetcdf has_header netcdf.h
require formats libudunits2-dev udunits2 has_header udunits2.h
require formats libdeflate-dev libdeflate has_header libdeflate.h
require video ffmpeg ffmpeg has_program ffmpeg
require browser chromium "" has_program chromium chromium-browser google-chrome
require test libcmocka-dev "cmocka=1.1" has_file {/usr,/usr/local,.deps/env}/include/cmocka.h
require test "python3-pytest python3-xarray python3-netcdf4 python3-gdal python3-pil" \
    "pytest xarray netcdf4 gdal pillow" has_consumers
require test assimp-utils "" has_program assimp
require test locales "" has_file /usr/share/i18n/locales/de_DE
require test g++ cxx-compiler has_program c++
require test libfftw3-single3 fftw has_file /usr/lib/\*/libfftw3f.so.3 .deps/env/lib/libfftw3f.\*
require test "mesa-vulkan-drivers libvulkan1" "" has_software_vulkan
require test libbox2d-dev "" has_header box2d/b2_api.h
require test pkgconf pkg-config has_program pkg-config
require test git git has_program git
require portability clang-22 "clang=22" has_program clang-22
require portability qemu-user qemu-execve-aarch64 has_program qemu-aarch64
require portability "wine wine64" "" has_program wine
require package "dpkg-dev file" "" has_packagers
require lint "clang-22 libclang-rt-22-dev" "clang=22 compiler-rt=22" has_sanitizers
require lint llvm-22 "llvm-tools=22" has_program llvm-symbolizer-22 # leak suppressions match symbols
require lint clang-format-22 "clang-format=22" has_program clang-format-22
require lint clang-tidy-22 "clang-tools=22" has_program clang-tidy-22
require lint shellcheck shellcheck has_program shellcheck

# install_from_conda DIRECTORY PACKAGES...
install_from_conda() {
    local prefix=.deps/$1 verb=create
    shift
    has_program micromamba && [ $# -gt 0 ] || return 1
    [ ! -d "$prefix/conda-meta" ] || verb=install
    echo "Installing into $prefix, from conda-forge: $*"
    micromamba "$verb" --yes --quiet --prefix "$PWD/$prefix" --override-channels --channel conda-forge "$@"
}

install_from_debian() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    can_use_apt || return 1
    [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
    echo "Installing with apt: $*"
    "${apt[@]}" update && "${apt[@]}" install --yes --no-install-recommends "$@" >/dev/null
}

if [ ${#debian[@]} -gt 0 ] && ! install_from_debian "${debian[@]}" && ! install_from_conda env "${conda[@]}"; then
    echo "Could not install these (Debian's names); install them, or micromamba: ${debian[*]}" >&2
    [ -z "$is_essential" ] || exit 1
fi

# conda-forge's clang-tidy has no version in its name.
[ ! -e .deps/env/bin/clang-tidy ] || ln -sf clang-tidy .deps/env/bin/clang-tidy-22

# install_gcc VERSION NAME: conda-forge's GCC as .deps/bin/NAME. It uses the system's C library and
# headers where they are installed. Its specs file, which adds an rpath into .deps, is removed.
install_gcc() {
    local prefix=$PWD/.deps/gcc-$1 machine=$HOSTTYPE-linux-gnu options=""
    [ "$(uname)" = Linux ] || return 1
    install_from_conda "gcc-$1" "gcc_impl_linux-${HOSTTYPE/x86_64/64}=$1" || return 1
    rm -f "$prefix"/lib/gcc/*/*/specs
    [ ! -e /usr/include/stdio.h ] ||
        options="--sysroot=/ -idirafter /usr/include/$machine -B/usr/lib/$machine -Wl,-rpath-link,/usr/lib/$machine"
    mkdir -p .deps/bin
    printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$prefix/bin/$HOSTTYPE-conda-linux-gnu-gcc" "$options" >".deps/bin/$2"
    chmod +x ".deps/bin/$2"
}

if has_group build && [ -z "${CC:-}" ] && ! has_version 16 cc -dumpversion && ! install_gcc 16 cc &&
    ! has_version 13 cc -dumpversion; then
    echo "cc is version $(cc -dumpversion), expected GCC 13 or later, or clang 19 or later, for C23." >&2
    echo "Set CC to such a compiler, or install micromamba." >&2
    exit 1
fi

if has_group build && ! has_version 4.4 cmake --version; then
    if ! install_from_conda cmake 'cmake>=4.4'; then
        echo "CMake 4.4 or later is required; install it, or micromamba." >&2
        exit 1
    fi
    mkdir -p .deps/bin
    ln -sf ../cmake/bin/{cmake,ctest,cpack} .deps/bin
fi

# The oldest supported GCC, and cross compilers with C23, which Debian 12 lacks.
if has_group portability; then
    has_program gcc-13 || install_gcc 13 gcc-13 || true
    has_file '.deps/aarch64/bin/*-gcc' || install_from_conda aarch64 'gcc_impl_linux-aarch64>=13' || true
    has_file '.deps/mingw/bin/*-gcc' || install_from_conda mingw 'gcc_impl_win-64>=13' || true
fi

if has_group gpu && ! has_file '.deps/wgpu/lib/libwgpu_native.*' &&
    ! install_from_conda wgpu wgpu-native=27.0.4.0 webgpu-headers=0.0.0.2024.11.12.bac5208; then
    echo "Building for the CPU only. For the GPU, install micromamba, or unpack wgpu-native 27 from"
    echo "its makers' releases into .deps/wgpu."
fi

# Runnel's packages include wgpu-native's licences, which conda leaves in its package cache.
if has_group gpu && [ -d .deps/wgpu/conda-meta ] && [ ! -d .deps/wgpu/share/licenses/wgpu-native ]; then
    cache=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' .deps/wgpu/conda-meta/wgpu-native-*.json)
    mkdir -p .deps/wgpu/share/licenses
    cp -r "$cache/info/licenses" .deps/wgpu/share/licenses/wgpu-native || true
fi

# wgpu-native looks for Vulkan's loader on the system and beside itself.
if has_group gpu && [ "$(uname)" = Linux ] && [ -d .deps/wgpu/conda-meta ] &&
    ! has_file {/usr/lib,/usr/lib64,/usr/lib/\*,.deps/wgpu/lib}/libvulkan.so.1; then
    install_from_conda wgpu libvulkan-loader || true
fi

# This Mesa runs the kernels five times as fast as Debian 12's, which the tests otherwise use.
if has_group test && [ "$(uname)" = Linux ] && ! has_file '.deps/mesa/lib/libvulkan_lvp.so'; then
    install_from_conda mesa 'mesa-lavapipe>=26' || true
fi

# For examples/engines. Debian 12 does not package it.
if has_group test && ! has_file .deps/jolt/include/Jolt/Jolt.h; then
    install_from_conda jolt 'jolt-physics>=5.5' || true
fi

# The clang of Emscripten 3 lacks C23.
has_emscripten() {
    PATH=$PWD/.deps/emscripten/bin:$PATH emcc -dumpversion 2>/dev/null | grep -q '^[4-9]'
}

if [[ $groups =~ \ (test|web)\  ]] && ! has_emscripten; then
    rm -rf .deps/emscripten build/web-engine
    if install_from_conda emscripten emscripten=4.0.9; then # the package has only the source of its C library
        PATH=$PWD/.deps/emscripten/bin:$PATH embuilder build libc libcompiler_rt
    else
        echo "Without Emscripten or micromamba, there is no WebAssembly build, and its tests are skipped."
    fi
fi

if has_group python && ! has_file .deps/python/bin/mypy &&
    ! install_from_conda python python=3.11 pip scikit-build-core cffi numpy tqdm types-{cffi,tqdm} pytest ruff=0.16 mypy=2.3; then
    echo "Without micromamba, Python's tests will be skipped; pip install . needs none of this."
fi

if [[ $groups =~ \ (browser|web)\  ]] && ! { has_program npm && has_version 26 node --version; } &&
    ! install_from_conda node nodejs=26; then
    echo "Building the lab and the JavaScript package needs Node 26 or later; install it, or micromamba."
fi

! has_group web || scripts/setup-web.sh
