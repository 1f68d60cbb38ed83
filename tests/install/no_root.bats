#!/usr/bin/env bats
# What mount-scripts/demo does for a user without root, on machines that lack what a build needs.

load ../helpers
load ../private_machine

setup_file() {
    start_machine
    cd "$BATS_FILE_TMPDIR" || return
    open_folder_to_users
    umask 022
    mkdir checkout bin
    cp -r "$ROOT"/{CMakeLists.txt,cache,cmake,common,connectors,demo,fs,mount-scripts,resolvers} checkout/
    chown -R 54001 checkout

    # No package is installed, and sudo wants a password.
    ln -s /bin/true bin/dpkg-query
    printf '#!/bin/sh\necho "$*" >>%s/checkout/sudo.log\nexit 1\n' "$PWD" >bin/sudo
    chmod +x bin/sudo
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    rm -rf checkout/build checkout/sudo.log
}

teardown_file() {
    stop_machine
}

# demo_on OS_RELEASE [OPTION...]: runs it where pkg-config finds nothing, and there is no micromamba.
demo_on() {
    put /etc/os-release <<<"$1"
    inside rm -f /usr/bin/micromamba
    as 54001 env PATH="$PWD/bin:/usr/bin:/bin" PKG_CONFIG_LIBDIR="${LIBDIR:-/nonexistent}" \
        checkout/mount-scripts/demo "${@:2}" checkout/folder
}

@test "it names Debian's packages, and lets sudo ask for a password only with --sudo" {
    run -1 demo_on $'ID=ubuntu\nID_LIKE=debian'
    contains "$output" libarchive
    contains "$output" 'apt-get install cmake gcc'
    same "$(<checkout/sudo.log)" '-n true'
    run -1 demo_on ID=debian --sudo
    grep -qv '^-n' checkout/sudo.log
}

@test "it names RHEL's and SLES's packages" {
    run -1 demo_on $'ID="rocky"\nID_LIKE="rhel centos fedora"'
    [[ $output == *EPEL*'dnf install '*' sqlite-devel '* ]]
    run -1 demo_on $'ID="sles"\nID_LIKE="suse"'
    [[ $output == *'zypper install '*' sqlite3-devel '* ]]
}

@test "it builds with what is installed, and says what the build will lack" {
    mkdir some
    for module in libarchive libpcre2-8 sqlite3; do
        grep -v ^Requires.private "$(pkg-config --variable=pcfiledir "$module")/$module.pc" >"some/$module.pc"
    done
    # minimal.bats makes such a build. This one may stop once it has begun.
    # shellcheck disable=SC2016 # for the script
    printf '#!/bin/sh\n[ "$1" != --build ] || exit 1\nexec %s "$@"\n' "$(command -v cmake)" >bin/cmake
    chmod +x bin/cmake
    LIBDIR=$PWD/some run -1 demo_on ID=debian
    contains "$output" 'This build will be without: FUSE curl YAML'
    contains "$output" libfuse3-dev
    contains "$output" "Building in $PWD/checkout/build"$'\n'
}
