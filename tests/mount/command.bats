#!/usr/bin/env bats
# The command line, and the life of a mount.

load ../helpers
load ../tiny_site

setup() {
    tiny_site
}

@test "--help and --version need no config, and misuse exits with 2" {
    run -0 "$TOKIOFS" --help
    contains "$output" "mount DIR"
    run -0 "$TOKIOFS" ls --help
    contains "$output" "-R, --recursive"
    run -0 "$TOKIOFS" --version
    [[ ${lines[0]} =~ ^tokiofs\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
    for words in "" frobnicate cat "cat -x a" "cat --nope a" "ls -c" "mount a b" "help nothing"; do
        # shellcheck disable=SC2086 # several words
        run -2 "$TOKIOFS" $words
        contains "$output" "--help"
    done
}

@test "cat gives the mounted file's bytes, by any spelling of its path" {
    mount_site -c tokiofs.conf
    for path in "$FULLNESS" "/$FULLNESS" fs/heron01/latest/ost_fullness.csv "./jobs//../$FULLNESS"; do
        expected "$path" | same_bytes - "$MNT/$FULLNESS"
    done
    expected README.txt | same_bytes - "$MNT/README.txt"
}

@test "cat says why each path fails, and goes on with the rest" {
    run -1 --separate-stderr "$TOKIOFS" cat -c tokiofs.conf jobs/9/info.json jobs fs/heron/03-05/x "$PERF"
    same "$(jq -r .jobid <<<"$output")" 7
    # shellcheck disable=SC2154 # set by run
    contains "$stderr" "jobs/9/info.json: No such file or directory: no source knows of job 9"
    contains "$stderr" "jobs: Is a directory"
    contains "$stderr" "'03-05' is no time window"
    run -1 bash -c '"$@" >/dev/full' - "$TOKIOFS" cat -c tokiofs.conf "$PERF"
    contains "$output" "No space left"
}

@test "ls shows what the mount lists" {
    mount_site -c tokiofs.conf
    same_bytes <("$TOKIOFS" ls -R -c tokiofs.conf | sort) <(find "$MNT" -mindepth 1 -printf '%P\n' | sort)
    same "$("$TOKIOFS" ls -c tokiofs.conf /fs/heron | grep -vF .)" 2024-03-05
    same "$("$TOKIOFS" ls --darshan logs jobs)" 7
}

@test "check passes a sound site, and names what is wrong with another" {
    run -0 "$TOKIOFS" check -c tokiofs.conf
    grep -q '^warning  *lfs_df.*osts.txt has .*(old; see below)$' <<<"$output"
    gzip <daily/2024-03-05/osts.txt | head -c 60 >cut.gz
    mv cut.gz daily/2024-03-05/osts.txt
    run -1 "$TOKIOFS" check -c tokiofs.conf
    grep -q '^failed  *lfs_df.*osts.txt: damaged gzip stream' <<<"$output"
}

@test "mount returns once the mount answers, holds none of its caller's pipes, and ends on unmount" {
    mount_detached -c tokiofs.conf
    same "$(jq -r .jobid "mnt/$PERF")" 7
    worker_pids=$(workers)
    fusermount3 -u mnt
    for process in $DAEMON $worker_pids; do eventually has_ended "$process"; done
}

@test "mount says why it cannot" {
    need_fuse
    fails_with "cannot mount on nowhere: No such file" "$TOKIOFS" mount -c tokiofs.conf nowhere
    fails_with "Not a directory" "$TOKIOFS" mount -c tokiofs.conf tokiofs.conf
    fails_with "mount options" "$TOKIOFS" mount -c tokiofs.conf -o no_such_option daily
    fails_with "under the mount" "$TOKIOFS" mount -c tokiofs.conf .
}

@test "SIGTERM unmounts, even under an open file" {
    mount_site -c tokiofs.conf
    exec 7<"$MNT/$PERF"
    kill -TERM "$DAEMON"
    wait "$DAEMON"
    exec 7<&-
    run -1 is_mounted "$MNT"
}

@test "SIGHUP reloads the config, and keeps the old one if the new is bad" {
    configure '"live_ttl": 0'
    mount_site -c tokiofs.conf
    contains "$(rows "$MNT/$FULLNESS" 1)" 12:00:00Z
    sed -i 's/"UTC"/"Europe\/Paris"/' tokiofs.conf
    kill -HUP "$DAEMON"
    eventually stat_is reloads -eq 1
    contains "$(rows "$MNT/$FULLNESS" 1)" 13:00:00+01:00

    sed -i 's/Paris/Atlantis/' tokiofs.conf
    kill -HUP "$DAEMON"
    eventually grep -q 'keeping the old config: .*tokiofs.conf:2: timezone' "$MNT/status/errors.log"
    workers | xargs kill -KILL
    contains "$(rows "$MNT/fs/heron/2024/ost_fullness.csv" 1)" 13:00:00+01:00
}

@test "/README.txt names every file that a site shows" {
    demo_site --end 2024-03-06 --days 1 --jobs-per-day 4 --osts 4 --step 300 --healthy
    "$TOKIOFS" cat -c "$SITE/tokiofs.conf" README.txt >readme
    for folder in status fs/scratch/latest days/latest; do
        listing=$("$TOKIOFS" ls -c "$SITE/tokiofs.conf" "$folder" | grep .)
        for name in $listing; do grep -qF "$name" readme; done
    done
}

@test "the manual's reference pages are the program's own" {
    same_bytes "$ROOT/docs/tree.md" <("$TOKIOFS" help tree)
    same_bytes "$ROOT/docs/config-keys.md" <("$TOKIOFS" help config)
}
