#!/usr/bin/env bats
# What tokiofs says where AppArmor confines fusermount3. The profile is only a set of files here, and a
# script that refuses every mount takes the place of fusermount3.

load ../helpers
load ../private_machine

CURE='/etc/apparmor.d/local/fusermount3'

setup_file() {
    start_machine
    add_account user01 54001
    cd "$BATS_FILE_TMPDIR" || return
    open_folder_to_users
    inside install "$TOKIOFS" /usr/bin/tokiofs
    put /usr/bin/fusermount3 <<<$'#!/bin/sh\necho "fusermount3: mount failed: Permission denied" >&2; exit 1'
    inside mount -t tmpfs -o mode=755 tmpfs /sys/module
    inside install -d -m 755 /sys/module/apparmor/parameters
    inside install -d -m 755 -o 54001 /var/tokio '/var/my tokio' /var/mnt/{,a/b} /var/homes/u/{,tokio} cache
    echo '{}' >private.conf
    echo '{"admin_group": "root"}' >shared.conf
    chmod 644 ./*.conf
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    umask 022
    export TOKIOFS_CACHE_DIR=$PWD/cache
    inside rm -rf /etc/apparmor.d /etc/default/tokiofs
    inside mkdir -p /etc/apparmor.d/{local,disable,tunables/home.d}
    put /sys/module/apparmor/parameters/enabled <<<Y
    put /etc/apparmor.d/tunables/home <<<'@{HOMEDIRS}=/home/'
    put /etc/apparmor.d/fusermount3 <<'END'
profile fusermount3 /usr/bin/fusermount3 {
  # mount -> /var/tokio/,
  mount fstype=@{fuse_types} options=(nosuid,nodev,ro) -> @{HOME}/**/,
  mount fstype=@{fuse_types} options=(nosuid,nodev,ro) -> /var/mnt/{,**/},
  umount /var/tokio/,
  include if exists <local/fusermount3>
}
END
}

teardown_file() {
    stop_machine
}

blames_apparmor() {
    fails_with "$CURE" as 54001 tokiofs mount -c private.conf "$1"
}

blames_something_else() {
    fails_with 'see that fusermount3 is installed' as 54001 tokiofs mount -c private.conf "$1"
}

# checked CONFIG: what `tokiofs check` says about mounting.
checked() {
    as 54001 env HOME=/var/homes/u tokiofs check -c "$1" | grep -E '^[a-z]+ +mount ' | tr -s ' '
}

@test "a refused mount names AppArmor only if the profile has no rule for the folder" {
    blames_apparmor /var/tokio
    blames_something_else /var/mnt
    blames_something_else /var/mnt/a/b
    blames_apparmor /var/homes/u/tokio
    put /etc/apparmor.d/tunables/home.d/site <<<'@{HOMEDIRS}+=/u/ /var/homes/'
    blames_something_else /var/homes/u/tokio
}

@test "the lines that the error gives are a rule for the folder" {
    run -1 as 54001 tokiofs mount -c private.conf '/var/my tokio'
    # shellcheck disable=SC2016 # the message has backquotes
    grep -oP '`\Ku?mount [^`]*' <<<"$output" | put "$CURE"
    same "$(inside cat "$CURE")" $'mount fstype=fuse.tokiofs -> "/var/my tokio/",\numount "/var/my tokio/",'
    blames_something_else '/var/my tokio'
    blames_apparmor /var/tokio
}

@test "a profile that is not enforced is not blamed" {
    put /sys/module/apparmor/parameters/enabled <<<N
    blames_something_else /var/tokio
    put /sys/module/apparmor/parameters/enabled <<<Y
    inside ln -s ../fusermount3 /etc/apparmor.d/disable/
    blames_something_else /var/tokio
    inside rm /etc/apparmor.d/disable/fusermount3
    inside sed -i '1s/{/flags=(complain) {/' /etc/apparmor.d/fusermount3
    blames_something_else /var/tokio
}

@test "check warns about the service's mount point, or about the user's" {
    contains "$(checked shared.conf)" "warning mount a mount on /tokio would fail: AppArmor's profile"
    contains "$(checked shared.conf)" "$CURE"
    put /etc/default/tokiofs <<<'FOLDER="/var/mnt/tokio"'
    contains "$(checked shared.conf)" 'ok mount'
    contains "$(checked private.conf)" 'a mount on /var/homes/u/tokio would fail'
    put "$CURE" <<<'mount fstype=fuse.tokiofs -> /var/homes/*/tokio/,'
    contains "$(checked private.conf)" 'ok mount'
}
