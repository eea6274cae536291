#!/usr/bin/env bash
# pip installs the package from a git URL, and then from the wheel that this built. Python's tests
# run on the second installation, after the repository is deleted.
# shellcheck source=tests/package/outside.sh
source "$SOURCE/tests/package/outside.sh"
python=$SOURCE/.deps/python/bin/python
[ -x "$python" ] || skip "Python's tools are not installed"

# install_package DIRECTORY SOURCE: a virtual environment that has the dependencies already.
install_package() {
    "$python" -m venv --system-site-packages --without-pip "$1"
    assert_exit 0 "installed runnel-fluid" "$1/bin/python" -m pip install --no-index --no-build-isolation \
        --cache-dir "$PWD/cache" "$2"
    assert_relocatable "$(echo "$1"/lib/python3.*/site-packages/runnel)"
}

make_repository
export CMAKE_BUILD_PARALLEL_LEVEL=${JOBS:-2} CMAKE_PREFIX_PATH=$SOURCE/.deps/wgpu:$SOURCE/.deps/env
CMAKE_ARGS=$(sed -nE 's/^(CMAKE_C_COMPILER|RUNNEL_WERROR|RUNNEL_MAX_LANES):/-D&/p' "$BUILD/CMakeCache.txt" | xargs)
export CMAKE_ARGS TMPDIR=$scratch
[ -n "${FULL:-}" ] || export CMAKE_C_COMPILER_LAUNCHER=$SOURCE/tests/package/reuse_objects.sh
install_package from-git "git+$url@$(git -C runnel.git rev-parse main)" # pip caches a commit's wheel
rm -rf runnel.git
install_package from-wheel "$(find cache -name 'runnel_fluid-*-abi3-*.whl')"

# Ghia, Ghia and Shin (1982) give -0.211, -0.327 and -0.383.
assert_exit 0 "Re 1000: u falls to -0.38" from-git/bin/python "$SOURCE/examples/sweep.py"
assert_exit 0 "" test -s cavity-400.png
assert_listing_matches docs/python.md "A parameter sweep" sweep.py

assert_equal "runnel $(from-wheel/bin/python -c 'import runnel; print(runnel.__version__)')" "$(runnel --version)"
from-wheel/bin/python -B -m pytest -p no:cacheprovider --basetemp "$PWD/pytest" "$SOURCE/bindings/python/tests"
