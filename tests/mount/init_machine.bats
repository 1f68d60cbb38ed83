# `tokiofs init` without a folder, on a machine with an invented mount table and stand-in commands.
load ../helpers

setup() {
    need_root
    unshare --mount true || missing 'a mount namespace'
    cd "$BATS_TEST_TMPDIR" || return
    mkdir bin etc log
    echo '/dev/sda1 / ext4 rw 0 0' >mounts
    ln -s /usr/share/zoneinfo/Europe/Zurich etc/localtime
    cp /etc/ld.so.cache etc/
}

# The stand-ins leave a trace if they are run.
commands() {
    for name; do
        printf '#!/bin/sh\necho %s >>"%s/ran"\n' "$name" "$PWD" >"bin/$name"
        chmod +x "bin/$name"
    done
}

darshan_config_prints() {
    printf "#!/bin/sh\necho '%s'\n" "$1" >bin/darshan-config
    chmod +x bin/darshan-config
}

# init [NAME=VALUE...]: leaves the config in ./conf, and standard error in ./said.
init() {
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount sh -ec 'mount --bind log /var/log; mount -t tmpfs tmpfs /run
        mount -n --bind etc /etc; mount -n --bind mounts /proc/$$/mounts; exec env -i "$@"' - \
        PATH="$PWD/bin" "$@" "$TOKIOFS" init 2>said | cat >conf
    ((PIPESTATUS[0] == 0)) || { cat said >&2 && false; }
    absent ran
}

setting() {
    grep -v '^ *//' conf | tr -d '\n' | sed -E 's/, *([]}])/\1/g' | jq -c ".$1" | sed "s#$PWD/##g"
}

@test "shared mounts get names, patterns that keep them apart, and their backends" {
    cat >>mounts <<'END'
10.0.0.1@o2ib:10.0.0.2@o2ib:/lfs01/sub /s lustre rw 0 0
10.0.0.1@o2ib:10.0.0.2@o2ib:/lfs01 /scratch lustre rw 0 0
10.0.0.3@tcp:/lfs02 /scratch2 lustre rw 0 0
/dev/mapper/ost0 /mnt/ost0 lustre ro 0 0
/dev/gpfs0 /gpfs/my\040data+ gpfs rw 0 0
admin@0d7a.cold=/ /a/data ceph rw 0 0
beegfs_nodev /b/data beegfs rw 0 0
auto.home /home autofs rw 0 0
nfs1:/export/ada /home/ada nfs4 rw 0 0
nfs2:/export/bob /home/bob nfs rw 0 0
nfs1:/images /usr/local nfs ro 0 0
tmpfs /dev/shm tmpfs rw 0 0
END
    commands lfs lctl
    init
    same "$(setting 'mount_to_fsname | to_entries[] | "\(.key) \(.value)"')" '"^/a/data(/|$) data"
"^/b/data(/|$) b-data"
"^/gpfs/my data\\+(/|$) my-data"
"^/home(/|$) home"
"^/s(/|$) scratch"
"^/scratch(/|$) scratch"
"^/scratch2(/|$) scratch2"'
    same "$(setting fsname_to_backend_name)" \
        '{"data":"cold","my-data":"gpfs0","scratch":"lfs01","scratch2":"lfs02"}'
    same "$(setting statvfs_paths)" '["/b/data","/a/data","/gpfs/my data+"]'
    same "$(setting lfs_df_command) $(setting lctl_dl_command)" '"bin/lfs df --lazy -v" "bin/lctl dl -t"'
    same "$(setting timezone)" '"Europe/Zurich"'
    contains "$(<said)" 'not tried lfs_df'
    lacks "$(<said)" 'their servers differ'

    echo '10.0.0.9@tcp:/lfs02 /other lustre rw 0 0' >>mounts
    init
    contains "$(<said)" '/scratch2 and /other got one name, as Lustre calls both lfs02'
}

@test "Darshan's folder comes from darshan-config or the environment" {
    mkdir logs other
    "$TOOLS/darshan_log" logs/
    darshan_config_prints "$PWD/logs"
    init
    same "$(setting darshan_log_dirs)" '"logs"'
    contains "$(<said)" '1 log'

    # shellcheck disable=SC2016 # as it is printed
    darshan_config_prints '$UNSET,SITE_LOGS'
    init SITE_LOGS="$PWD/other"
    same "$(setting darshan_log_dirs)" '"other"'
    init
    contains "$(<said)" 'which names no folder here'
    init DARSHAN_LOGPATH="$PWD/logs"
    same "$(setting darshan_log_dirs)" '"logs"'
}

@test "the scheduler is found without being run, and imitations of others are left off" {
    commands sacct qstat flux lfs
    init SLURM_CONF=/slurm.conf
    same "$(setting sacct_command) $(setting jobinfo_jobid_providers)" '"bin/sacct" ["slurm"]'
    same "$(setting qstat_command) $(setting flux_command) $(setting lfs_df_command)" 'null null null'

    mkdir -p etc/flux/system
    init
    same "$(setting flux_command) $(setting jobinfo_jobid_providers)" '"bin/flux" null'

    mkdir -p pbs/bin pbs/server_priv/accounting
    mv bin/qstat pbs/bin
    printf 'PBS_EXEC=%s\nPBS_HOME="%s"\n' "$PWD/pbs" "$PWD/pbs" >etc/pbs.conf
    init
    same "$(setting qstat_command)" '"pbs/bin/qstat"'
    same "$(setting pbs_accounting_files)" '"pbs/server_priv/accounting/%Y%m%d*"'
}

@test "LSF's accounting file and the collector's logs are found in their usual places" {
    mkdir -p lsf/one/logdir log/tokiofs/2024-03-05
    touch lsf/one/logdir/lsb.acct
    echo "LSB_SHAREDIR=$PWD/lsf" >lsf.conf
    printf 'BEGIN 1709640000\n%s\n%s\n' 'Filesystem 1024-blocks Used Available Capacity Mounted on' \
        'nfs1:/apps 100 40 60 40% /apps' >log/tokiofs/2024-03-05/df.txt
    init LSF_ENVDIR="$PWD"
    same "$(setting lsf_accounting_files)" '"lsf/one/logdir/lsb.acct*"'
    same "$(setting df_files)" '"/var/log/tokiofs/%Y-%m-%d/df.txt*"'
    same "$(setting mount_to_fsname)" '{"^/apps(/|$)":"apps"}'
}

@test "a crash costs only its cause, and an interrupt leaves no cache behind" {
    commands sacct
    # shellcheck disable=SC2016 # for the stand-in
    printf '#!/bin/sh\nkill -KILL $PPID\n' >bin/darshan-config
    chmod +x bin/darshan-config
    init
    same "$(setting sacct_command)" '"bin/sacct"'
    contains "$(<said)" 'darshan-config was left out, as it crashes'

    # The stand-in's parent is the survey, and the survey's is the command.
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nread -r _ _ _ top _ </proc/$PPID/stat; kill -TERM $top\n' \
        >bin/darshan-config
    need_program strace
    run -143 strace -o trace -e trace=%file env -i PATH="$PWD/bin" "$TOKIOFS" init
    absent "$(grep -om 1 '/tmp/tokiofs-init-[[:alnum:]]*' trace)"
}

teardown() {
    rm -f sick/hang
    [[ -z ${SICK:-} ]] || { fusermount3 -uz dead && eventually has_ended "$SICK"; }
}

@test "a dead mount is named without being touched, and one in the PATH costs a few seconds" {
    need_fuse
    mkdir sick dead
    "$TOOLS/sick_fs" sick dead </dev/null &>/dev/null 3>&- &
    SICK=$!
    eventually is_mounted "$PWD/dead"
    touch sick/hang
    echo "nfs1:/dead $PWD/dead nfs rw 0 0" >>mounts
    commands sacct
    init
    same "$(setting statvfs_paths)" '"dead"'
    absent sick/waiting

    init PATH="$PWD/dead/bin:$PWD/dead/sbin:$PWD/bin"
    same "$(setting sacct_command)" '"bin/sacct"'
    contains "$(<said)" "$PWD/dead was left out, as it does not answer"
}
