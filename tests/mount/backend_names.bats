#!/usr/bin/env bats
# Wherever a config names a file system, its backend name gives the same files as its logical name.

load ../helpers

DAY=2024-03-05

# Writes logical.conf: the demo's config, in which every file system has a backend name.
setup() {
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$SITE"/{daily,darshan,db} .
    grep -v '^ *//' "$SITE/tokiofs.conf" |
        jq '.fsname_to_backend_name += {project: "gpfs01", burst: "dw01"}' >logical.conf
}

# same_files JQ-EDIT PATH...: a mount of the edited config shows what logical.conf does.
same_files() {
    jq "$1" logical.conf >backend.conf
    "$TOKIOFS" cat -c logical.conf "${@:2}" >want
    mount_site -c backend.conf
    (cd "$MNT" && cat "${@:2}") | same_bytes want -
}

# rename_key KEY FROM TO: prints the jq edit that renames one member of KEY.
rename_key() {
    echo ".$1 |= with_entries(.key |= sub(\"^$2\$\"; \"$3\"))"
}

@test "a backend name in mount_to_fsname keeps the jobs of each OST, and all else from Darshan" {
    local job
    job=$(jq -r .roles.contention "$SITE/story.json")
    same_files '.mount_to_fsname["^/scratch"] = "lfs01"' \
        "fs/scratch/$DAY/targets/OST0001/jobs.csv" "days/$DAY/"{top_filesystems,bad_osts}.csv \
        "jobs/$job/"{summary.json,diagnosis.json,darshan/files.csv,darshan/mounts.csv}
    (($(wc -l <"$MNT/fs/scratch/$DAY/targets/OST0001/jobs.csv") > 1))
    same "$(readlink "$MNT/fs/lfs01")" scratch
}

@test "templates may stand under a backend name" {
    same_files "$(rename_key hdf5_files scratch lfs01) |
        $(rename_key mmperfmon_output_files project gpfs01) |
        $(rename_key collectd_files burst dw01)" fs/{scratch,project,burst}/"$DAY"/io.csv
}

@test "a backend name may choose the providers of a series" {
    jq '.series_providers = {lfs01: ["lmt"]}' logical.conf >backend.conf
    mount_site -c backend.conf
    absent "$MNT/fs/scratch/$DAY/series"
    [[ -d $MNT/fs/work/$DAY/series ]]
}

@test "the names of another config's index file are made logical" {
    jq '.mount_to_fsname["^/scratch"] = "lfs01" | del(.fsname_to_backend_name)' logical.conf >other.conf
    "$TOKIOFS" cat -c other.conf "days/$DAY/darshan_index.sqlite3" >index.sqlite3
    same_files 'del(.darshan_log_dirs, .mount_to_fsname["^/scratch"]) |
        .darshan_index_files = "index.sqlite3"' "days/$DAY/top_filesystems.csv"
}

@test "the backend names may come last in the file" {
    same_files '.mount_to_fsname["^/scratch"] = "lfs01" |
        del(.fsname_to_backend_name) + {fsname_to_backend_name}' "days/$DAY/top_filesystems.csv"
}
