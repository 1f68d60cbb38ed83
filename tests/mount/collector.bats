#!/usr/bin/env bats
# mount-scripts/tokiofs-collect, with scripts standing in for lfs and lctl.

load ../helpers
load ../lustre

COLLECT=$ROOT/mount-scripts/tokiofs-collect

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PATH=$PWD/bin:$PATH TMPDIR=$PWD TZ=UTC
    lustre_site
    fake_command lfs <<'END'
case $* in
"df --lazy -v") df_table snx1 250 | sed "/OST0000/a OST0001             : inactive device" ;;
"df --lazy -v -i") df_table snx1 7 | sed 's/1K-blocks *Used/Inodes IUsed/' ;;
esac
END
    fake_command lctl <<'END'
case $* in
"dl -t") dl_table snx1 2 3 4 4 ;;
"get_param obdfilter.*.job_stats mdt.*.job_stats")
    ost_stats snx1-OST0000 dd.0 0 640
    echo "error: get_param: param_path 'mdt/*/job_stats': No such file or directory" >&2
    exit 2 ;;
esac
END
}

@test "what it writes reads through a mount" {
    prints_nothing "$COLLECT" daily df map jobstats
    mount_site -c tokiofs.conf
    cd "$MNT/fs/snx1/last-6h"
    eventually test -e ost_fullness.csv
    same "$(rows ost_fullness.csv 2,6,7)" "OST0000,25.00,ok OST0001,,inactive"
    same "$(rows ost_inodes.csv 2,4)" OST0000,7
    same "$(rows failovers.csv 2,3)" overloaded,192.0.2.4
    same "$(rows top_jobs.csv 1-4)" dd.0,root,0,640
}

@test "a command that hangs leaves no half sample, and does not hold up the others" {
    fake_command lfs <<<'df_table snx1 1 | head -n 2; trap "" TERM; exec sleep 600'
    run -1 "$COLLECT" -t 1 daily
    contains "$output" "df: 'lfs df --lazy -v' did not finish in time"
    same "$(cat daily/*/* | grep -c -e OST -e BEGIN)" 5
    same "$(basename -a daily/*/*)" ost-map.txt
}

@test "a folder that hangs does not hang it" {
    for day in today tomorrow; do
        mkdir "daily/$(date -d $day +%F)"
        mkfifo "daily/$(date -d $day +%F)/ost-map.txt"
    done
    run -1 "$COLLECT" -t 1 daily map
    contains "$output" "map: stuck"
}

@test "runs do not overlap" {
    fake_command lctl <<<'touch started; until [[ -e go ]]; do sleep 0.05; done; dl_table snx1 2'
    "$COLLECT" daily map 3>&- &
    eventually test -e started
    run "$COLLECT" daily map
    touch go
    wait $!
    same "$status $output" "1 tokiofs-collect: map: an earlier run has not finished"
    same "$(cat daily/*/ost-map.txt | grep -c BEGIN)" 1
}

@test "a command that fails is reported, and writes nothing" {
    fake_command lfs <<<'echo "no Lustre here" >&2; exit 19'
    run -1 "$COLLECT" daily df
    contains "$output" "df: no Lustre here"
    prints_nothing ls daily
    run -2 "$COLLECT" daily everything
    run -2 "$COLLECT" -t soon daily
}
