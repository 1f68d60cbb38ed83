# Accounting logs and qstat's replies from PBS and Torque sites, against another reader's answers.
load ../helpers

setup() {
    need_shared
    cd "$BATS_TEST_TMPDIR" || return
}

# Prints a job as expected.tsv has it.
row_of() {
    local nodes
    nodes=$("$TOKIOFS" cat -c conf "jobs/$1/nodes.txt" | LC_ALL=C sort | paste -sd,)
    "$TOKIOFS" cat -c conf "jobs/$1/info.json" | jq -r --arg nodes "$nodes" '
        [.jobid, .user, (.start, .end | if . then fromdate else "" end), $nodes, .state] | @tsv'
}

# gives_rows PREFIX KEY COUNT
gives_rows() {
    local samples=$SHARED/data/schedulers file row count=0
    while read -r file row; do
        echo "{\"timezone\": \"UTC\", \"$2\": \"$samples/$file\"}" >conf
        same "$(row_of "${row%%$'\t'*}")" "$row"
        count=$((count + 1))
    done < <(grep "^$1" "$samples/expected.tsv")
    same "$count" "$3"
}

@test "accounting logs give their expected rows" {
    gives_rows pbsacct pbs_accounting_files 11
}

@test "qstat's replies give their expected rows" {
    gives_rows qstat qstat_files 4
}
