# A real Slurm cluster of three nodes, nid00001 to nid00003, on free loopback ports.
# `load mariadb` and `load slurm` after `load ../helpers`.
#
# slurm_start, which starts MariaDB too, sets SLURM_CONF and SLURM_DIR, so that sbatch, sacct and
# kin speak to this cluster. Its MaxQueryTimeRange and PrivateData do not bind root. Call slurm_stop in teardown_file.

slurm_pid() {
    cat "$SLURM_DIR/$1.pid"
}

# slurm_daemon NAME COMMAND...: runs it in the background, under that name.
slurm_daemon() {
    local name=$1
    shift
    "$@" </dev/null >>"$SLURM_DIR/$name.log" 2>&1 3>&- &
    echo $! >"$SLURM_DIR/$name.pid"
    disown
}

# slurm_stop_daemon NAME: does nothing if it is not running.
slurm_stop_daemon() {
    [[ -f $SLURM_DIR/$1.pid ]] || return 0
    local pid
    pid=$(slurm_pid "$1")
    has_ended "$pid" || { kill -CONT "$pid" && kill -KILL "$pid"; }
    eventually has_ended "$pid"
    rm "$SLURM_DIR/$1.pid"
}

slurm_write_configs() {
    local -a ports=()
    while ((${#ports[@]} < 5)); do
        mapfile -t ports < <({ printf '%s\n' "${ports[@]}" && free_port; } | grep . | sort -u)
    done
    cat >"$SLURM_CONF" <<END
ClusterName=testbed
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=${ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
SlurmdUser=root
AuthType=auth/munge
AuthInfo=socket=$SLURM_DIR/munge.sock
StateSaveLocation=$SLURM_DIR/state
SlurmdSpoolDir=$SLURM_DIR/spool.%n
SlurmctldPidFile=$SLURM_DIR/own.ctld
SlurmdPidFile=$SLURM_DIR/own.%n
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
ReturnToService=2
Epilog=$SLURM_DIR/epilog
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=${ports[1]}
AccountingStoragePass=$SLURM_DIR/munge.sock
NodeName=nid00001 NodeHostname=localhost NodeAddr=127.0.0.1 Port=${ports[2]} CPUs=16
NodeName=nid00002 NodeHostname=localhost NodeAddr=127.0.0.1 Port=${ports[3]} CPUs=16
NodeName=nid00003 NodeHostname=localhost NodeAddr=127.0.0.1 Port=${ports[4]} CPUs=16
PartitionName=debug Nodes=ALL Default=YES State=UP
END
    install /dev/stdin "$SLURM_DIR/epilog" <<<'#!/bin/sh' # for a test to fill
    install -m 600 /dev/stdin "$SLURM_DIR/slurmdbd.conf" <<END
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=${ports[1]}
CommunicationParameters=NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$SLURM_DIR/munge.sock
PidFile=$SLURM_DIR/own.dbd
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$MARIADB_PORT
StorageUser=slurm
StoragePass=slurm
MaxQueryTimeRange=1-0
PrivateData=jobs
END
}

slurm_dbd_answers() {
    sacctmgr -n list cluster &>/dev/null
}

slurm_is_idle() {
    [[ $(sinfo -h -o %T 2>/dev/null) == idle ]]
}

slurm_has_no_jobs() {
    prints_nothing squeue -h 2>/dev/null
}

slurm_show_logs() {
    tail -n 20 "$SLURM_DIR"/*.log >&2
    false
}

# slurmdbd alone: it comes back after slurm_stop_daemon dbd.
slurm_start_dbd() {
    slurm_daemon dbd slurmdbd -D
    eventually slurm_dbd_answers || slurm_show_logs
}

slurm_start() {
    PATH=$PATH:/usr/sbin
    need_root
    need_program slurmctld slurmd slurmdbd sbatch sacct munged mungekey
    # The daemons listen on the address of the machine's own name, and must stay on loopback.
    [[ $(getent ahostsv4 "$HOSTNAME") == 127.* ]] || missing "a host name that resolves to loopback"

    mariadb_start --innodb-flush-log-at-trx-commit=0
    mariadb_sql -e "CREATE USER slurm@'127.0.0.1' IDENTIFIED BY 'slurm';
                    GRANT ALL ON slurm_acct_db.* TO slurm@'127.0.0.1'"

    SLURM_DIR=$(mktemp -d "$BATS_RUN_TMPDIR/slurm.XXX")
    export SLURM_DIR SLURM_CONF=$SLURM_DIR/slurm.conf
    mkdir "$SLURM_DIR/state"
    slurm_write_configs
    mungekey -c -k "$SLURM_DIR/munge.key"
    slurm_daemon munge munged --foreground --force --key-file="$SLURM_DIR/munge.key" \
        --socket="$SLURM_DIR/munge.sock" --pid-file="$SLURM_DIR/own.munge" \
        --seed-file="$SLURM_DIR/munge.seed"
    eventually test -S "$SLURM_DIR/munge.sock"
    slurm_start_dbd
    slurm_daemon ctld slurmctld -D
    eventually grep -q 'Running as primary' "$SLURM_DIR/ctld.log" || slurm_show_logs
    local node
    for node in nid0000{1,2,3}; do
        slurm_daemon "$node" slurmd -D -N "$node"
    done
    eventually slurm_is_idle || slurm_show_logs
}

slurm_stop() {
    if [[ -f ${SLURM_DIR:-}/ctld.pid ]] && ! has_ended "$(slurm_pid ctld)"; then
        SLURM_CONF=$SLURM_DIR/slurm.conf scancel --user=root
        SLURM_CONF=$SLURM_DIR/slurm.conf eventually slurm_has_no_jobs || true
    fi
    local name
    for name in nid0000{1,2,3} ctld dbd munge; do
        [[ -z ${SLURM_DIR:-} ]] || slurm_stop_daemon "$name"
    done
    mariadb_stop
}

# Helpers are loaded afresh for each test, and forget SLURM_CONF.
[[ -z ${SLURM_DIR:-} ]] || export SLURM_CONF=$SLURM_DIR/slurm.conf

# slurm_submit SBATCH OPTIONS...: prints the job's id.
slurm_submit() {
    sbatch --parsable --output=/dev/null --chdir=/ "$@"
}

# slurm_shows ID STATE...: accounting has exactly these states for the job's runs, by id.
slurm_shows() {
    local id=$1
    shift
    [[ $(sacct -n -P -X -D -j "$id" -o JobID,Submit,State | sort | cut -d '|' -f 3 |
        cut -d ' ' -f 1 | xargs) == "$*" ]]
}
