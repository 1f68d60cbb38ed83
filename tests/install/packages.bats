#!/usr/bin/env bats
# From a fresh clone of HEAD to an installed service, in a machine of the tests' own.

load ../helpers
load ../private_machine

SMALL=(--days 1 --jobs-per-day 4 --step 300)
SERVICE=setuid=tokiofs,allow_other,cache_dir=/var/cache/tokiofs

setup_file() {
    need_program git dpkg dpkg-shlibdeps
    git -C "$ROOT" rev-parse HEAD >/dev/null || missing "a git checkout"
    start_machine
    add_account user01 54001
    cd "$BATS_FILE_TMPDIR" || return
    open_folder_to_users
    umask 022
    git clone -q "$ROOT" clone
    CMAKE_BUILD_TYPE=None CFLAGS=-O0 inside clone/mount-scripts/demo demo -- "${SMALL[@]}" >advice 3>&-
    inside cat "demo/mnt/jobs/$(slow_job demo)/darshan/perf.json" >perf.json
    inside fusermount3 -u demo/mnt

    cpack --config clone/build/CPackConfig.cmake -G DEB -B packages
    cmake --install clone/build --prefix "$PWD/own prefix"
    inside dpkg --path-include='/usr/share/*' --no-triggers -i packages/tokiofs_*.deb
    cp -r demo/site site
    chmod -R a+rX site
    inside install -d -o tokiofs tokio
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    unset TOKIOFS_CACHE_DIR
    CONFIG=$PWD/site/tokiofs.conf
    PERF=jobs/$(slow_job demo)/darshan/perf.json
}

teardown() {
    inside umount -q "$BATS_FILE_TMPDIR/clone" || true
    ! is_mounted_inside "$BATS_FILE_TMPDIR/tokio" || inside umount -l "$BATS_FILE_TMPDIR/tokio"
}

teardown_file() {
    stop_machine
}

slow_job() {
    jq -r .roles.slow_ost "$1/site/story.json"
}

daemon_stat() {
    inside jq ".$1" tokio/status/stats.json
}

has_reloaded() {
    [[ $(daemon_stat reloads) == 1 ]]
}

# Without the clone in sight, as a user: the programs in $1 run the demo and serve the site.
works_for_a_user() {
    local home=$BATS_TEST_TMPDIR
    (cd "$home" && open_folder_to_users)
    install -d -o 54001 "$home/demo" "$home/mnt" "$home/cache"
    inside mount -t tmpfs tmpfs clone
    as 54001 "$1/tokiofs-try" "$home/demo" -- "${SMALL[@]}" >"$home/advice" 3>&-
    as 54001 jq -e .modules.posix "$home/demo/mnt/jobs/$(slow_job "$home/demo")/darshan/perf.json"
    as 54001 env TOKIOFS_CACHE_DIR="$home/cache" "$1/tokiofs" mount -c "$CONFIG" "$home/mnt" 3>&-
    as 54001 cmp "$home/mnt/$PERF" perf.json
    as 54001 fusermount3 -u "$home/demo/mnt"
    as 54001 fusermount3 -u "$home/mnt"
}

# unit_value KEY: from the installed system unit.
unit_value() {
    inside sed -n "s/^$1=//p" /usr/lib/systemd/system/tokiofs.service
}

@test "the demo script builds a fresh clone, mounts a site, and leaves the checkout clean" {
    grep -q 'The demo site is mounted' advice
    jq -e '.modules.posix.total_bytes > 0' perf.json
    prints_nothing git -C clone status --porcelain
}

@test "cmake --install, under any prefix, runs the demo and serves a config from elsewhere" {
    works_for_a_user "$PWD/own prefix/bin"
    run -0 "own prefix/sbin/mount.tokiofs" "$CONFIG" tokio -fv
    contains "$output" "own prefix/bin/tokiofs mount"
}

@test "the installed .deb runs the demo and serves a config from elsewhere" {
    works_for_a_user /usr/bin
}

@test "the .deb depends on its libraries and fuse3, and makes the service's user and cache" {
    run -0 dpkg-deb -f packages/tokiofs_*.deb Depends
    for package in fuse3 libfuse3 libhdf5 libsqlite3 libcurl libmariadb libarchive tzdata; do
        [[ ", $output" == *", $package"* ]]
    done
    same "$(inside stat -c '%U %a' /var/cache/tokiofs)" "tokiofs 700"
}

@test "the .deb carries the licence, and lintian finds no error in it" {
    need_program lintian
    inside cmp /usr/share/doc/tokiofs/copyright clone/LICENSE
    lintian --allow-root --fail-on error packages/tokiofs_*.deb
}

@test "the .rpm has the .deb's files, and the source archive has the checkout's" {
    need_program rpmbuild
    cpack --config clone/build/CPackConfig.cmake -G RPM -B packages -D CPACK_RPM_COMPRESSION_TYPE=gzip
    same_bytes <(rpm -qlvp packages/tokiofs-*.rpm | awk '!/^d|build-id/ { print $9 }' | sort) \
        <(dpkg-deb -c packages/tokiofs_*.deb | awk '!/^d/ { print substr($6, 2) }' | sort)
    rpm -qRp packages/tokiofs-*.rpm | grep -x fuse3
    same "$(rpm -qp --qf '%{LICENSE}' packages/tokiofs-*.rpm)" BSD-3-Clause

    cpack --config clone/build/CPackSourceConfig.cmake -B packages
    same_bytes <(tar -tf packages/tokiofs-*.tar.gz | grep -v '/$' | cut -d / -f 2- | sort) \
        <(git -C clone ls-files | sort)
}

@test "each program has a man page that formats cleanly, with all that its --help has" {
    need_program man
    for name in tokiofs tokiofs.conf tokiofs-demo tokiofs-try tokiofs-collect mount.tokiofs; do
        inside env MANWIDTH=200 LC_ALL=C man --warnings=w -M /usr/share/man "$name" >"$name.txt" 2>complaints
        prints_nothing cat complaints
        [[ $name == tokiofs.conf ]] && continue
        for flag in $(inside "$name" --help | grep -oE -- ' --?[a-z][a-z-]*' | grep -vxE ' -[hV]'); do
            grep -qF -- "$flag" "$name.txt" || contains "$name.txt" "$flag"
        done
    done
}

@test "mount -t tokiofs serves as root, and umount ends the daemon" {
    inside mount -t tokiofs "$CONFIG" tokio 3>&-
    inside cmp "tokio/$PERF" perf.json
    fails_with "Permission denied" as 54001 ls tokio
    pid=$(daemon_stat pid)
    inside umount tokio
    eventually has_ended "$pid"
}

@test "an fstab line mounts once, as the service's user, and remount reloads" {
    inside sed -e "s|/etc/tokiofs.conf /tokio|$CONFIG $PWD/tokio|" \
        -e 's/nofail/&,ro,defaults,noatime,x-systemd.after=network.target/' \
        /usr/share/doc/tokiofs/examples/tokiofs.fstab | put /etc/fstab
    inside mount -a 3>&-
    inside mount -a 3>&-
    same "$(grep -c " $PWD/tokio " "/proc/$MACHINE/mounts")" 1
    wanted=$(inside id -u tokiofs)
    same "$(stat -c %u "/proc/$(daemon_stat pid)")" "$wanted"
    inside cmp "tokio/$PERF" perf.json
    as 54001 grep -q tokiofs tokio/README.txt
    fails_with "Permission denied" as 54001 cat "tokio/$PERF"
    inside mount -o remount "$PWD/tokio"
    eventually has_reloaded

    inside umount tokio
    inside sed -i s/nofail/noauto/ /etc/fstab
    inside mount -a
    run -1 is_mounted_inside "$PWD/tokio"
    inside mount "$PWD/tokio" 3>&-
    inside cmp "tokio/$PERF" perf.json
}

@test "cap_dac_read_search lets the service read logs that only their owners can" {
    cp -r site closed
    find closed/darshan -type f -exec chmod 400 {} +
    inside mount -t tokiofs -o "$SERVICE" "$PWD/closed/tokiofs.conf" tokio 3>&-
    fails_with "Input/output error" inside cat "tokio/$PERF"
    inside umount tokio
    inside mount -t tokiofs -o "$SERVICE,cap_dac_read_search" "$PWD/closed/tokiofs.conf" tokio 3>&-
    inside cmp "tokio/$PERF" perf.json
}

@test "the mount helper says why it cannot, and takes the options of the autofs map" {
    fails_with "no user 'nobody01'" inside mount -t tokiofs -o setuid=nobody01 "$CONFIG" tokio
    fails_with "needs setuid" inside mount -t tokiofs -o cap_dac_read_search "$CONFIG" tokio
    fails_with "cannot read the config" inside mount -t tokiofs absent.conf tokio
    run -32 inside mount -t tokiofs -o alow_other "$CONFIG" tokio
    contains "$output" alow_other
    inside mount -f -t tokiofs "$CONFIG" tokio
    run -1 is_mounted_inside "$PWD/tokio"

    options=$(inside sed -n 's/^.tokio -fstype=tokiofs,\([^ ]*\).*/\1/p' /usr/share/doc/tokiofs/examples/tokiofs.autofs)
    inside mount -s -t tokiofs -o "$options,intr" "$CONFIG" tokio 3>&-
    as 54001 grep -q tokiofs tokio/README.txt
}

# As systemd would: with the unit's user, environment and bounding set.
start_unit() {
    local bounds
    bounds=$(unit_value CapabilityBoundingSet | sed 's/ *CAP_/,+/g' | tr '[:upper:]' '[:lower:]')
    # shellcheck disable=SC2046 # several words
    inside setpriv --reuid="$(unit_value User)" --regid=tokiofs --init-groups --bounding-set="-all$bounds" \
        env $(unit_value Environment) FOLDER="$PWD/tokio" TOKIOFS_CONFIG="$CONFIG" \
        NOTIFY_SOCKET=/run/notify bash -c "exec $(unit_value ExecStart)" </dev/null >>unit.log 2>&1 3>&- &
    eventually was_ready "$1"
}

was_ready() {
    [[ $(grep -cx READY=1 notified) == "$1" ]]
}

@test "the unit's command says when it is ready, recovers a dead mount, and unmounts on SIGTERM" {
    listen_at /run/notify notified
    start_unit 1
    pid=$(daemon_stat pid)
    kill -KILL "$pid"
    eventually has_ended "$pid"
    start_unit 2
    inside cmp "tokio/$PERF" perf.json
    pid=$(daemon_stat pid)
    kill -TERM "$pid"
    eventually has_ended "$pid"
    run -1 is_mounted_inside "$PWD/tokio"
}

@test "removing the .deb takes all its files away" {
    inside dpkg --no-triggers -r tokiofs
    installed=$(dpkg-deb -c packages/tokiofs_*.deb | awk '!/^d/ { print substr($6, 2) }' | grep .)
    for file in $installed; do
        absent "/proc/$MACHINE/root$file"
    done
}
