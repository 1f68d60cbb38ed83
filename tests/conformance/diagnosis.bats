# The diagnosis of real jobs.
load ../helpers

setup() {
    need_shared
}

codes() {
    jq -r '[.findings[].code] | join(" ")' "$MNT/jobs/$1/diagnosis.json"
}

prose() {
    tr -s ' \n' ' ' <"$MNT/jobs/$1/diagnosis.txt"
}

@test "the job that met a slow OST is told so, and its healthy twin is not" {
    mount_site -c "$SHARED/site/tokiofs.conf"
    same "$(codes 6265799)" slow_ost
    contains "$(prose 6265799)" '1. OST000e was slow'
    prints_nothing codes 6909118
    contains "$(prose 6909118)" 'examined, and is fine'
    same "$(jq '.passed | index("slow_ost") != null' "$MNT/jobs/6909118/diagnosis.json")" true
}

@test "the README's example is how that job's diagnosis begins" {
    local example
    example=$(sed -n '\|^\$ cat mnt/jobs/6265799/diagnosis.txt$|,/^\.\.\.$/p' "$ROOT/README.md" | sed '1d; $d')
    mount_site -c "$SHARED/site/tokiofs.conf"
    same "$(head -n "$(wc -l <<<"$example")" "$MNT/jobs/6265799/diagnosis.txt")" "$example"
}

@test "server samples that cannot hold a job's traffic are not taken for a quiet system" {
    mount_site -c "$SHARED/site/tokiofs.conf"
    contains "$(prose 4478544)" 'contention: the servers counted less traffic than the job alone'
}

@test "a spoilt timer on standard error does not cost a job its rate" {
    mount_site -c "$SHARED/site/tokiofs.conf"
    same "$(jq '.metrics.io_gib_per_s.value | round' "$MNT/jobs/4478544/umami.json")" 24
    contains "$(prose 4478544)" 'I/O took 2m 42s'
    contains "$(prose 4478544)" 'Some timers in the log are negative'
}

# TOKIOFS_DIAGNOSIS_LOGS may name a folder with the logs that cannot be shared, which have 14 rules.
@test "runs whose trouble or health is known keep every rule" {
    need_program python3
    run -0 python3 "$BATS_TEST_DIRNAME/diagnosis.py" "$TOKIOFS" "$SHARED/data/diagnosis/truth.tsv" \
        "$SHARED/data" ${TOKIOFS_DIAGNOSIS_LOGS:+"$TOKIOFS_DIAGNOSIS_LOGS"}
    if [[ ${TOKIOFS_DIAGNOSIS_LOGS-} ]]; then
        same "$output" '43 of 43 rules hold'
    else
        same "$output" '29 of 29 rules hold'
    fi
}

@test "the Darshan project's logs" {
    mount_site --darshan "$SHARED/data/darshan"
    # Both funnel tens of GiB through one stripe, in requests of exactly 1 MiB.
    same "$(codes 1452113755)" narrow_striping
    contains "$(prose 1452113755)" 'ran out of room for POSIX records'
    contains "$(prose 1452113755)" 'wrote 74.1 GiB'
    same "$(jq -r '.findings[0].files[1]' "$MNT/jobs/1452113755/diagnosis.json")" /lus/theta-fs0/312046190
    same "$(grep /312046190, "$MNT/jobs/1452113755/darshan/files.csv" | cut -d, -f2)" 25098793816
    same "$(codes 75746776)" narrow_striping

    same "$(codes 586491)" read_modify_write
    contains "$(prose 586491)" '71.8 GiB it wrote 282 GiB'
    same "$(jq '.passed | index("narrow_striping") != null' "$MNT/jobs/586491/diagnosis.json")" true
    same "$(jq '.metrics.io_gib_per_s.value * 100 | round' "$MNT/jobs/586491/umami.json")" 10
    same "$(jq .processes "$MNT/jobs/3116902/diagnosis.json")" 24

    same "$(jq -r 'select(.findings != []).jobid' "$MNT"/jobs/*/diagnosis.json | sort -n | xargs)" \
        '586491 4373053 75746776 1452113755 4211020700'
    run -1 grep -wE 'nan|inf|null' "$MNT"/jobs/*/diagnosis.txt
}
