# shellcheck shell=bash
# Sourced by the tests that use Runnel from outside its checkout.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
[ "$(uname)" = Linux ] || skip "this test reads ELF files"

# Commits the working tree to a new repository, at $url.
make_repository() {
    git -C "$SOURCE" rev-parse --git-dir >/dev/null || skip "this is not a git checkout"
    local git=(git -C "$SOURCE" --git-dir="$scratch/runnel.git" --work-tree=.)
    git init --quiet --bare --initial-branch=main runnel.git
    git -C "$SOURCE" ls-files -z --cached --others --exclude-standard |
        "${git[@]}" update-index --add --remove -z --stdin
    "${git[@]}" -c user.name=test -c user.email=test@example.com commit --quiet --no-gpg-sign --message=Copy
    # shellcheck disable=SC2034 # for the caller
    url="file://$scratch/runnel.git"
}

# Nothing that runs or configures in DIRECTORY names the checkout or its build.
assert_relocatable() {
    assert_equal "$(grep -rlF --exclude-dir=doc --exclude='*.a' -e "$SOURCE/" -e "$BUILD/" "$1" || true)" ""
}

# build_consumer CMAKE_OPTION...: into consumer/build.
build_consumer() {
    cp -r "$SOURCE/tests/package/consumer" .
    cp "$SOURCE/examples/game_loop.c" consumer
    assert_exit 0 "" cmake -S consumer -B consumer/build "$@"
    assert_exit 0 "" cmake --build consumer/build --parallel "${JOBS:-2}"
}
