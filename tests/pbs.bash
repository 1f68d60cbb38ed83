# Writes records as PBS does: `load ../pbs`, after the helpers. Times are as `date -d` reads them.

epoch() {
    date -d "$1" +%s
}

# record TIME TYPE ID TEXT: appends a line to the day's file in acct/.
record() {
    local file stamp
    read -r file stamp < <(date -d "$1" '+%Y%m%d %m/%d/%Y %T')
    printf '%s;%s;%s;%s\n' "$stamp" "$2" "$3" "${4-}" >>"acct/$file"
}

# submit TIME ID USER [KEYS]: also sets JOB and KEYS for the next two. ACCOUNT is optional.
submit() {
    local at
    at=$(epoch "$1")
    JOB=$2
    KEYS="user=$3 group=lab account=\"${ACCOUNT-lab one}\" project=_pbs_project_default jobname=sim"
    KEYS+=" queue=workq ctime=$at qtime=$at etime=$at"
    record "$1" Q "$JOB" "$KEYS ${4-}"
}

# start TIME EXEC_HOST [WALLTIME]: also sets RUN.
start() {
    RUN="$KEYS start=$(epoch "$1") exec_host=$2 exec_vnode=(v[0]:ncpus=4) Resource_List.ncpus=4"
    RUN+=" Resource_List.walltime=${3-02:00:00}"
    record "$1" S "$JOB" "$RUN"
}

# finish TIME STATUS [TYPE]
finish() {
    record "$1" "${3-E}" "$JOB" "$RUN session=9 end=$(epoch "$1") Exit_status=$2 run_count=1"
}

# qstat_job ID USER STATE START END [LINES OF THE ENVIRONMENT]: END is empty unless it is over.
qstat_job() {
    local form='+%a %b %e %T %Y' start
    start=$(date -d "$4" "$form")
    cat <<END
        "$1":{
            "Job_Name":007,
            "Job_Owner":"$2@login1",
            "job_state":"$3",
            "queue":"workq",
            "ctime":"$start",
            "exec_host":"n1/0*2+n1/1*2+n2/0*0",
            "mtime":"$(date -d "${5:-$4}" "$form")",
            "Resource_List":{
                "ncpus":4
            },
            "stime":"$start",
            "Variable_List":{
                ${6-}
                "TOKEN":"hunter2"
            },
            "Submit_arguments":"-v KEY=hunter2",
END
    [[ -z $5 ]] || printf '            "%s":%s,\n' Exit_status 0 history_timestamp "$(epoch "$5")"
    printf '            "project":"ocean"\n        }'
}

# qstat_reply TIME JOB...
qstat_reply() {
    printf '{\n    "timestamp":%s,\n    "pbs_version":"20.0.1",\n    "pbs_server":"srv"' "$(epoch "$1")"
    if (($# > 1)); then
        printf ',\n    "Jobs":{\n%s' "$2"
        (($# == 2)) || printf ',\n%s' "${@:3}"
        printf '\n    }'
    fi
    printf '\n}\n'
}
