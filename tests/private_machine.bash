# A machine of a test file's own: a mount namespace in which /etc, /usr and /var can be changed
# without trace, and anyone may open /dev/fuse, as udev arranges on a real one.
# shellcheck disable=SC2034 # the variables are for the tests

# Runs in the new namespace, in a folder of its own.
set_up_machine() {
    local dir type name
    set -e
    # Our copies of other tests' mounts would keep their daemons alive.
    tac /proc/self/mounts | while read -r _ dir type _; do
        [[ $type != fuse && $type != fuse.* ]] || umount -cil "$(printf %b "$dir")" || true
    done
    mount -t tmpfs -o mode=755 tmpfs "$PWD"
    cd "$PWD"
    mkdir dev && mount -t tmpfs -o mode=755 tmpfs dev
    for name in null zero full urandom fuse; do cp -a "/dev/$name" dev/; done
    chmod 666 dev/*
    cp -a /dev/{fd,stdin,stdout,stderr} dev/
    mount --bind dev /dev
    mount -t tmpfs -o mode=755 tmpfs /run
    for name in etc usr var; do
        mkdir -m 755 "$name" "$name.work"
        mount -t overlay -o "lowerdir=/$name,upperdir=$PWD/$name,workdir=$PWD/$name.work" overlay "/$name"
    done
    echo user_allow_other >/etc/fuse.conf
    touch /run/furnished
    exec sleep 3600
}

machine_has_settled() {
    [[ -e /proc/$MACHINE/root/run/furnished ]] || has_ended "$MACHINE"
}

# From setup_file. Sets MACHINE to the process that holds the namespace.
start_machine() {
    need_fuse
    need_root
    local dir=$BATS_FILE_TMPDIR/machine
    mkdir "$dir"
    env -C "$dir" unshare --mount bash -c "$(declare -f set_up_machine); set_up_machine" \
        </dev/null >"$dir.log" 2>&1 3>&- &
    export MACHINE=$!
    disown
    eventually machine_has_settled
    ! has_ended "$MACHINE" || missing "a mount namespace with overlayfs: $(<"$dir.log")"
    MACHINE_NAMESPACE=$(readlink "/proc/$MACHINE/ns/mnt")
    export MACHINE_NAMESPACE
}

# Ends whatever runs in the machine, all of which this file started. Once a namespace is gone, its
# number may be another's.
stop_machine() {
    [[ ${MACHINE_NAMESPACE:-} && $(readlink "/proc/$MACHINE/ns/mnt") == "$MACHINE_NAMESPACE" ]] || return 0
    local pid
    for pid in $(find /proc/[0-9]*/ns/mnt -lname "${MACHINE_NAMESPACE//[][]/?}" 2>/dev/null | cut -d / -f 3); do
        kill -KILL "$pid" 2>/dev/null || true
    done
}

# Lets other users reach the current folder, which bats has made private.
open_folder_to_users() {
    local dir=$PWD
    while [[ $dir == "$BATS_RUN_TMPDIR"* ]]; do
        chmod a+x "$dir"
        dir=${dir%/*}
    done
}

# inside COMMAND...: runs it in the machine, as root, in the current folder.
inside() {
    nsenter --mount --target "$MACHINE" env -C "$PWD" "$@"
}

# as UID[:GID,...] COMMAND...: the same as that user, who needs no account.
as() {
    local uid=${1%%:*} groups=--clear-groups
    [[ $1 != *:* ]] || groups=--groups=${1#*:}
    inside setpriv --reuid="$uid" --regid="$uid" "$groups" "${@:2}"
}

# put FILE: writes standard input to a file in the machine.
put() {
    inside tee "$1" >/dev/null
}

# add_account NAME UID: fusermount3 mounts for nobody who lacks one.
add_account() {
    echo "$1:x:$2:$2::/nonexistent:/bin/false" | inside tee -a /etc/passwd >/dev/null
}

is_mounted_inside() {
    grep -qF " $1 fuse" "/proc/$MACHINE/mounts"
}

# listen_at SOCKET FILE: appends each datagram that is sent there to FILE, as a line.
listen_at() {
    inside /usr/bin/python3 -c '
import os, socket, sys
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind(sys.argv[1])
os.chmod(sys.argv[1], 0o666)
with open(sys.argv[2], "ab", buffering=0) as heard:
    while True:
        heard.write(listener.recv(65536) + b"\n")' "$@" </dev/null &>/dev/null 3>&- &
    disown
    eventually test -e "$2"
}
