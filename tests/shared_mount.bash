# For the tests of a mount that is shared with allow_other. Only the service has an account.
# shellcheck disable=SC2034 # the variables are for the tests

# shellcheck source=tests/private_machine.bash
source "${BASH_SOURCE[0]%/*}/private_machine.bash"

SERVICE=54900:54800 # in the group that may read Darshan's logs
SUPPORT=54901:54801
ADMIN=54902:54802
STRANGER=54903
GROUPS_SET='"support_group": "54801", "admin_group": "54802",'

# The checkout may be closed to other users.
start_shared_machine() {
    start_machine
    add_account service01 "${SERVICE%:*}"
    inside install "$TOKIOFS" /usr/local/bin/tokiofs
}

share_has_settled() {
    is_mounted_inside "$PWD/mnt" || has_ended "$1"
}

# share CONFIG [USER]: mounts on mnt/ in the current folder, as the service's user unless told.
share() {
    local user=${2:-$SERVICE}
    open_folder_to_users
    install -d -o "${user%%:*}" mnt cache
    as "$user" env TOKIOFS_CACHE_DIR="$PWD/cache" tokiofs mount -f -c "$1" -o allow_other mnt \
        </dev/null >daemon.log 2>&1 3>&- &
    eventually share_has_settled $!
    is_mounted_inside "$PWD/mnt" || { cat daemon.log >&2 && false; }
}

daemon_stat() {
    inside jq ".$1" mnt/status/stats.json
}

# Undoes `share` in the current folder, and fails if a sanitizer reported an error.
unshare_mount() {
    is_mounted_inside "$PWD/mnt" || return 0
    local pid
    pid=$(daemon_stat pid)
    kill -TERM "$pid"
    eventually has_ended "$pid"
    tail -n 20 daemon.log
    ! grep -A 30 -E 'Sanitizer|runtime error:' daemon.log
}

# denied USER COMMAND...
denied() {
    fails_with "Permission denied" as "$@"
}
