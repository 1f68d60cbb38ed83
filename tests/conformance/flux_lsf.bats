# Flux's and LSF's samples, against the rows that another reader made of them.
load ../helpers

setup() {
    need_shared
    SAMPLES=$SHARED/data/schedulers
    cd "$BATS_TEST_TMPDIR" || return
}

# gives_rows KEY PREFIX COUNT: each file whose name starts so gives its rows, and no other job.
gives_rows() {
    local file id user start end nodes state jobs count=0
    while IFS='|' read -r file id user start end nodes state; do
        echo "{\"$1\": \"$SAMPLES/$file\"}" >conf
        "$TOKIOFS" cat -c conf "jobs/$id/info.json" >info
        # Where a sample has only the uid, the name comes from the user database.
        same "$(jq -r '[.jobid, .user, (.start, .end | if . then fromdate else "" end), .state]
            | join("|")' info)" "$id|${user:-root}|$start|$end|$state"
        same "[$("$TOKIOFS" cat -c conf "jobs/$id/nodes.txt" | paste -sd ,)]" "[$nodes]"
        jobs=$(grep "^$file" "$SAMPLES/expected.tsv" | cut -f 2 | cut -d _ -f 1 | sort -u)
        same "$("$TOKIOFS" ls -c conf jobs | tr -d / | sort)" "$jobs"
        count=$((count + 1))
    done < <(grep "^$2" "$SAMPLES/expected.tsv" | tr '\t' '|')
    same "$count" "$3"
}

@test "every Flux sample gives its expected rows" {
    TZ=UTC gives_rows flux_jobs_files flux- 17
}

@test "every lsb.acct sample gives its expected rows" {
    TZ=UTC gives_rows lsf_accounting_files lsbacct- 3
}

@test "every spelling that Flux prints of an id names the same job" {
    local decimal f58 plain hex dotted
    tail -n +2 "$SAMPLES/ids-flux.tsv" >ids
    awk '{ printf "{\"id\": %s, \"t_submit\": 1709632800.5, \"state\": 8}\n", $1 }' ids >jobs.json
    echo '{"flux_jobs_files": "jobs.json"}' >conf
    while read -r decimal f58 plain hex dotted _; do
        same "$("$TOKIOFS" cat -c conf jobs/{"$decimal","$f58","$plain","$hex","$dotted"}/info.json |
            jq -r .jobid | uniq -c | xargs)" "5 $decimal"
    done <ids
    same "$(wc -l <ids)" 6
}
