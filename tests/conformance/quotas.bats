#!/usr/bin/env bats
# The samples of `lfs quota`, mmrepquota and mmlsquota, against their expected figures.

load ../helpers

STORAGE=$SHARED/data/storage

setup_file() {
    need_shared
}

# rows_of SAMPLE: all the rows of a site with that one log, in the form of expected.tsv.
rows_of() {
    local table
    cd "$(mktemp -d "$BATS_TEST_TMPDIR/site.XXX")" || return
    { echo "BEGIN 1709640000" && cat "$STORAGE/$1"; } >quotas.txt
    echo '{"timezone": "UTC", "quota_files": "quotas.txt",
           "mount_to_fsname": {"^/scratch$": "_scratch", "^/lustre/projects01$": "_lustre_projects01"}}' >tokiofs.conf
    mount_site -c tokiofs.conf
    for table in "$MNT"/fs/*/2024-03-05/quotas.csv; do
        awk -F , -v OFS='\t' -v file="$1" -v fs="$(basename "${table%/*/*}" | tr _ /)" \
            'NR > 1 { print file, $1, fs ($9 == "" ? "" : ":" $9), $10, "", $2, "", $3, $4 }' "$table"
    done
}

@test "every sample gives its expected rows, and no others" {
    for path in "$STORAGE"/{lfsquota,mmrepquota,mmlsquota}*; do
        rows_of "${path##*/}" >>"$BATS_TEST_TMPDIR/rows"
    done
    same_bytes <(sort "$BATS_TEST_TMPDIR/rows") <(grep -E '^(lfs|mmrep|mmls)quota' "$STORAGE/expected.tsv" | sort)
}

# states SAMPLE: each row's name, and the states of its bytes and its files.
states() {
    rows_of "$1" >/dev/null
    awk -F , 'FNR > 1 { printf "%s%s:%s/%s", n++ ? " " : "", $10, $12, $13 }' "$MNT"/fs/*/2024-03-05/quotas.csv
}

@test "the states come from the numbers and the grace" {
    same "$(states lfsquota-2.15.txt)" "optics:over_soft_limit/grace_expired ada:ok/ok 77:unknown/ok"
    same "$(states lfsquota-2.16-all.txt)" "60123:grace_expired/ok ada:at_hard_limit/ok root:ok/ok"
    same "$(states lfsquota-2.17.txt)" "ada:over_soft_limit/ok"
    same "$(states mmlsquota-user.txt)" "ada:ok/ok ada:over_soft_limit/ok"
}
