# Pictures and reports of NERSC's samples.
load ../helpers

setup_file() {
    need_shared
    mount_site -c "$SHARED/site/tokiofs.conf"
}

@test "every picture and report of the sample site is well-formed" {
    need_program xmllint
    local files=("$MNT"/fs/*/20*/*.{svg,html} "$MNT"/jobs/{4478544,6265799,6909118}/*.{svg,html})
    ((${#files[@]} > 25))
    xmllint --noout "${files[@]}"
}

@test "the same five minutes look the same from HDF5 and from LMT" {
    local when=2018-01-28T00:00:05..2018-01-28T00:04:55
    wanted=$(grep -o 'base64,.*' "$MNT/fs/scratch1/$when/heatmap.svg")
    same "$(grep -o 'base64,.*' "$MNT/fs/scratch1-lmt/$when/heatmap.svg")" "$wanted"
    grep -q 'base64,' "$MNT/fs/scratch1/$when/heatmap.svg"
}

@test "the report of the job with a slow OST names it" {
    grep -q OST000e "$MNT/jobs/6265799/report.html"
    run -1 grep OST000e "$MNT/jobs/6909118/report.html"
}
