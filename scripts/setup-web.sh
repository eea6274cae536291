#!/usr/bin/env bash
# Installs the npm packages of web/, and the source of libyaml, which is compiled to WebAssembly.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ ! web/node_modules/.package-lock.json -nt web/package-lock.json ]; then
    npm ci --prefix web --ignore-scripts --no-audit --no-fund
fi

# Downloads from the archives that apt is configured with. All of apt's state is kept in the current
# directory, so this needs no root privileges.
download_debian_source() {
    local options=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none"
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
    command -v apt-get >/dev/null || return 1
    mkdir -p none lists/partial
    # shellcheck disable=SC2016 # apt expands these variables
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) main' |
        grep -E '/(debian|ubuntu)[^ ]* ' | sort -u >sources.list
    apt-get "${options[@]}" update || true # one reachable archive suffices
    apt-get "${options[@]}" source --download-only libyaml >/dev/null
}

if ! compgen -G '.deps/sources/*yaml*.tar.gz' >/dev/null; then
    echo "Fetching the source of libyaml into .deps/sources"
    temporary_directory=$(mktemp -d)
    trap 'rm -rf "$temporary_directory"' EXIT
    if ! (cd "$temporary_directory" && download_debian_source); then
        echo "apt failed to download it. Put the upstream release yaml-0.2.5.tar.gz in .deps/sources." >&2
        exit 1
    fi
    mkdir -p .deps/sources
    mv "$temporary_directory"/libyaml_*.orig.tar.gz .deps/sources/
fi
