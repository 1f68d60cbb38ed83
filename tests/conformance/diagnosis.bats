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
    run -1 grep OST "$MNT/jobs/6909118/diagnosis.txt"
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

@test "the Darshan project's logs" {
    mount_site --darshan "$SHARED/data/darshan"
    # Both funnel tens of GiB through one stripe, in requests of exactly 1 MiB.
    same "$(codes 1452113755)" narrow_striping
    contains "$(prose 1452113755)" 'ran out of room for POSIX records'
    same "$(codes 75746776)" 'mpiio_overhead narrow_striping'
    # Most reads are under 100 bytes, though the commonest size on record is 5,376.
    same "$(codes 586491)" 'mpiio_overhead small_requests'
    contains "$(prose 586491)" 'under 1 MiB, typically up to 100 B'

    same "$(jq -r 'select(.findings != []).jobid' "$MNT"/jobs/*/diagnosis.json | sort -n | xargs)" \
        '586491 4373053 75746776 1452113755 4211020700'
    run -1 grep -wE 'nan|inf|unknown|null' "$MNT"/jobs/*/diagnosis.txt
}
