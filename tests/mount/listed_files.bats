#!/usr/bin/env bats
# Whichever one source a site has, every file that the mount lists can be read.

load ../helpers

# reads_everything KEY: with that key as the demo site's only source.
reads_everything() {
    grep -v '^ *//' "$SITE/tokiofs.conf" | jq "{timezone, mount_to_fsname, fsname_to_backend_name,
        nersc_host, mmperfmon_lun_map, mmperfmon_server_map, $1}" >tokiofs.conf
    mount_site -c tokiofs.conf
    find "$MNT" -type f -not -path "$MNT/jobs/*[0-7]/*" >files
    grep -qv "^$MNT/\(README\|status/\|fs/.*health\)" files
    xargs -a files -d '\n' cat >/dev/null
    unmount_all
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    demo_site --end 2024-03-06 --days 1 --jobs-per-day 4 --osts 4 --step 300 --healthy
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$SITE"/{daily,darshan,db} .
}

@test "with only Darshan, or only a scheduler" {
    for key in darshan_log_dirs sacct_files jobsdb xtdb2proc_file; do
        reads_everything "$key"
    done
}

@test "with only one source about a file system" {
    for key in lfsstatus_{fullness,map}_files {lustre_jobstats,hdf5,mmperfmon_output,collectd}_files; do
        reads_everything "$key"
    done
}

@test "with only transfers, the network, the archive or SSDs" {
    for key in {globus_log,esnet_snmp,hpss_report,hpss_hsi,hpss_ftp,isdct}_files; do
        reads_everything "$key"
    done
}
