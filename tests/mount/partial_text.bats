#!/usr/bin/env bats
# A text source that loses a record says so in the files made from it. One that only looks untidy
# gives the same files as a clean one.

load ../helpers

DAY=2024-03-05
LOSS='incomplete: some records could not be read; see errors.log'

setup_file() {
    demo_site --end 2024-03-06 --days 1 --jobs-per-day 4 --osts 4 --step 300 --healthy
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# use KEY FILE: makes that file of the demo's last day the site's only source, as `source.txt`.
use() {
    cp "$SITE/$2" clean.txt
    echo "{\"timezone\": \"America/Los_Angeles\", \"$1\": \"source.txt\"}" >tokiofs.conf
}

# mount_as FILTER: mounts the site anew, with the source passed through FILTER.
mount_as() {
    bash -c "$1" <clean.txt >source.txt
    mount_site -c tokiofs.conf
}

# read_as FILTER PATH: prints PATH from such a mount.
read_as() {
    mount_as "$1" && cat "$MNT/$2"
}

last_cells() {
    sed '1d; s/.*,//' | sort -u
}

# check_table KEY FILE PATH
check_table() {
    use "$1" "$2"
    read_as cat "$3" >whole
    same "$(head -1 whole | sed 's/.*,//')" notes
    prints_nothing last_cells <whole

    read_as 'echo "Saved for ticket 12"; echo; sed "s/$/\r/"; echo' "$3" | same_bytes whole -

    read_as 'sed "5s/[0-9]/x/g"' "$3" >damaged
    same "$(last_cells <damaged)" "$LOSS"
    grep -q 'source.txt:5: ' "$MNT/status/errors.log"

    read_as 'head -c -3' "$3" >cut-short
    same "$(last_cells <cut-short)" "$LOSS"
    grep -q 'has no line feed' "$MNT/status/errors.log"

    mount_as 'tr "\n" "\r"'
    fails_with 'Input/output error' cat "$MNT/$3"
    grep -q 'lines end in CR alone' "$MNT/status/errors.log"
}

@test "GridFTP's transfers say when a record was lost" {
    check_table globus_log_files "daily/$DAY/gridftp.log" "globus/$DAY/transfers.csv"
    same "$(read_as 'sed 5s/NBYTES=/NBYTES=x/' "globus/$DAY/summary.json" | jq -r .notes)" "$LOSS"
    same "$(read_as cat "globus/$DAY/summary.json" | jq 'has("notes")')" false
}

@test "a last transfer that is plainly whole needs no line feed" {
    use globus_log_files "daily/$DAY/gridftp.log"
    read_as cat "globus/$DAY/transfers.csv" >whole
    read_as 'head -c -1' "globus/$DAY/transfers.csv" | same_bytes whole -
}

@test "a table that would be empty after a loss is an error" {
    use globus_log_files "daily/$DAY/gridftp.log"
    mount_as 'sed "/TYPE=RETR/s/NBYTES=/NBYTES=x/"'
    fails_with 'Input/output error' cat "$MNT/globus/$DAY/transfers-RETR.csv"
    grep -q 'it would have no rows' "$MNT/status/errors.log"
}

@test "HPSS's logs say when a record was lost, and may have pdsh's prefixes" {
    check_table hpss_ftp_files "daily/$DAY/hpss-ftp.log" "hpss/$DAY/ftp.csv"
    check_table hpss_hsi_files "daily/$DAY/hsi.log" "hpss/$DAY/hsi.csv"
    read_as 'sed "s/^/dtn01: /"' "hpss/$DAY/hsi.csv" | same_bytes whole -
}

@test "an HPSS report that is cut within a table says so" {
    use hpss_report_files "daily/$DAY/daily_rpt_20240305"
    local table=hpss/$DAY/io_totals_by_client_host.csv
    read_as cat "$table" >whole
    prints_nothing last_cells <whole
    read_as 'head -14' "$table" >cut-short
    same "$(last_cells <cut-short)" "$LOSS"
    same "$(jq -r .notes "$MNT/hpss/$DAY/report.json")" "$LOSS"
}

@test "an HPSS report may have the spaces and line ends of a mail program" {
    use hpss_report_files "daily/$DAY/daily_rpt_20240305"
    read_as cat "hpss/$DAY/report.json" >whole
    read_as 'sed "s/ /\xc2\xa0/g" | tr "\n" "\r"' "hpss/$DAY/report.json" | same_bytes whole -
}

@test "a Cray's node table says when a node was lost" {
    check_table xtdb2proc_file db/xtdb2proc.txt nodes/topology.csv
}

@test "an SSD dump says when a value was lost" {
    mkdir "$DAY"
    tar xf "$SITE/daily/$DAY/Intel_DCT_20240305.tgz" -C "$DAY"
    echo '{"timezone": "America/Los_Angeles", "isdct_files": "%F"}' >tokiofs.conf
    sed -i '/^- Intel SSD/d' "$DAY"/*/bb01*/ssd0_drive_info.txt
    mount_site -c tokiofs.conf
    same "$(last_cells <"$MNT/ssd/$DAY/devices.csv")" "$LOSS"
    same "$(jq -r .notes "$MNT/ssd/$DAY/devices.json")" "$LOSS"
}

@test "mmperfmon's last row needs no line feed if it ends where its heading does" {
    cp "$SITE/daily/$DAY/mmperfmon/gpfs01-nsd01.example.org.03.out" saved
    sed '/./!d' saved | head -20 >clean.txt
    echo '{"timezone": "UTC", "mmperfmon_output_files": {"p": "source.txt"},
           "mmperfmon_lun_map": {"^data": "datatarget"}}' >tokiofs.conf
    read_as cat "fs/p/$DAY/io.csv" >whole
    read_as 'head -c -1' "fs/p/$DAY/io.csv" | same_bytes whole -
    read_as 'head -c -3' "fs/p/$DAY/io.csv" | same_bytes <(sed '$d' whole) -
}

@test "a tab or an unquoted % in a YAML config is named, with its line" {
    printf 'timezone: UTC\nhdf5_files:\n  \tscratch: a.hdf5\n' >tab.yaml
    fails_with 'tab.yaml:3: ' "$TOKIOFS" check -c tab.yaml
    fails_with 'indented with a tab' "$TOKIOFS" check -c tab.yaml
    local value
    for value in '%F.txt' '[a.txt, %F.txt]' '*.txt' $'\n  - %F.txt'; do
        echo "sacct_files: $value" >unquoted.yaml
        fails_with 'quote a value that starts with %' "$TOKIOFS" check -c unquoted.yaml
    done
}
