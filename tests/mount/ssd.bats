#!/usr/bin/env bats
# ssd/, from Intel DCT's dumps.

load ../helpers

# drive FOLDER SERIAL UNITS ERRORS FIRMWARE
drive() {
    mkdir -p "$1"
    cat >"$1/$2.info" <<EOF

- Intel SSD DC P4610 Series $2 -

Bootloader : 8B1B0130
DataUnitsWritten : $(printf 0x%X $(($3 + 1)))
DeviceStatus : Healthy
EnduranceAnalyzer : 12.50 years
Firmware : $5
IOCompletionQueuesRequested : 30
IntelNVMe : True
Product : 8E10
Temperature : 27 Celsius
EOF
    cat >"$1/$2.smart" <<EOF
- SMART and Health Information $2 -
Data Units Written : $(printf 0x%X "$3")
Media Errors : 0x$4
- SMART Attributes $2 -
- F4 -
Raw : $(($3 * 3 - 200))
Description : NAND Bytes Written
- F5 -
Description : Host Bytes Written
Raw : $3
- 12 -
ID : 12
EOF
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    echo '{"PHLN01": {"timestamp": 1709294400, "bootloader": 2333802800, "media_errors": 0,
        "temperature": "25 Celsius", "endurance_analyzer": "Workload must have run 60 minutes",
        "big": 9007199254740993}, "PHLN09": {"timestamp": 1709294400000}}' >20240301.json

    drive 20240305/timestamp_node PHLN01 100 0 0100
    drive 20240305/bb02 PHLN02 100 0 0100
    drive 20240305/bb02 PHLN03 900 0 0100
    touch 20240305/timestamp_20240305120000

    drive top/bb01 PHLN01 110 2 0101
    drive top/bb02 PHLN03 100 0 0100
    drive top/bb02 PHLN04 100 7 0100
    printf 'no colon\nDeviceStatus : Asserted' >>top/bb01/PHLN01.info
    echo 'No Intel SSDs found' >top/bb02/failed.txt
    tar -czf 20240306.tgz --mtime '2024-03-07 00:10Z' top

    tar -czf 20240320.tgz top/bb02/failed.txt
    head -c -9 20240306.tgz >20240325.tgz
    tar -czf 20240329.tgz --mtime '2024-08-01 00:00Z' top
    echo '{"timezone": "UTC", "isdct_files": ["%Y%m%d.tgz", "%Y%m%d.json", "%Y%m%d"]}' >site.conf
    mount_site -c site.conf
}

# query PATH FILTER
query() {
    jq -c "$2" "$MNT/ssd/$1" | tr -d '"'
}

logged() {
    eventually grep -qE "$1" "$MNT/status/errors.log"
}

@test "a dump is listed by its own time, unless that is far from its name" {
    wanted=$(echo 2024-03-{01,05,07,20,25,29})
    same "$(cd "$MNT/ssd" && echo 2*)" "$wanted"
    fails_with 'No such file' ls "$MNT/ssd/2024-03-06"
    fails_with 'No such file' ls "$MNT/ssd/2024-03-05T12:01..2024-03-05T13:00"
    logged '20240329.tgz: seems to date from 2024-08-01'
}

@test "any serial number is read, with units apart, names as text and the largest reading" {
    same "$(query 2024-03-05/devices.json .PHLN01)" \
        '{bootloader:8B1B0130,data_units_written:101,data_units_written_bytes:51712000,device_status:Healthy,endurance_analyzer:12.5,endurance_analyzer_unit:years,firmware:0100,intelnvme:true,io_completion_queues_requested:30,media_errors:0,node_name:timestamp_node,product:8E10,smart_12_id:18,smart_host_bytes_written_bytes:3355443200,smart_host_bytes_written_description:Host Bytes Written,smart_host_bytes_written_raw:100,smart_nand_bytes_written_bytes:3355443200,smart_nand_bytes_written_description:NAND Bytes Written,smart_nand_bytes_written_raw:100,temperature:27,temperature_unit:Celsius,timestamp:1709640000,write_amplification_factor:1}'
}

@test "JSON is cleaned, and keeps every digit" {
    same "$(query 2024-03-01/devices.json '.PHLN01 | [.temperature, .endurance_analyzer]')" '[25,null]'
    grep -q '"big": 9007199254740993,' "$MNT/ssd/2024-03-01/devices.json"
    logged '20240301.json: skipped a timestamp that is not epoch seconds'
}

@test "devices.json can be read back as a dump" {
    cd "$BATS_TEST_TMPDIR"
    cat "$MNT/ssd/2024-03-07/devices.json" >devices.json
    echo '{"timezone": "UTC", "isdct_files": "devices.json"}' >site.conf
    "$TOKIOFS" cat -c site.conf ssd/2024-03-07/devices.json | same_bytes - devices.json
}

@test "devices.csv has a row for each dump and device" {
    diff - <(cut -d, -f 1-3,19 "$MNT/ssd/2024-03-01..2024-03-05/devices.csv") <<EOF
timestamp,serial,node_name,media_errors
2024-03-01T12:00:00Z,PHLN01,,0
2024-03-01T12:00:00Z,PHLN09,,
2024-03-05T12:00:00Z,PHLN01,timestamp_node,0
2024-03-05T12:00:00Z,PHLN02,bb02,0
2024-03-05T12:00:00Z,PHLN03,bb02,0
EOF
}

@test "errors.txt has new errors, swaps, and traffic without the counter that was reset" {
    diff - "$MNT/ssd/2024-03-07/errors.txt" <<EOF
SSDs from 2024-03-05T12:00:00Z to 2024-03-07T00:10:00Z

Errors: 1
  bb01 PHLN01 media_errors 2

Removed: 1
  bb02 PHLN02

Installed: 1
  bb02 PHLN04

Read: unknown in unknown commands
Written: 4.88 MiB in unknown commands
Write amplification: 3.00
EOF
}

@test "changes are against the previous dump, however old and in whatever form" {
    same "$(query 2024-03-05/changes.json .devices)" '{PHLN01:{temperature:2,timestamp:345600}}'
    same "$(query 2024-03-07/changes.json '.devices.PHLN01 | [.firmware, .device_status]')" \
        '[+++0101 ---0100,+++Asserted ---Healthy]'
    same "$(query 2024-03-07/changes-all.json '[(.errors | length), .devices.PHLN03.media_errors]')" '[1,0]'
    same "$(cd "$MNT/ssd/2024-03-01" && echo *)" 'devices.csv devices.json'
}

@test "a longer window's changes cover all of it" {
    same "$(query 2024-03-02..2024-03-10/changes.json '[.start, .end]')" \
        '[2024-03-01T12:00:00Z,2024-03-07T00:10:00Z]'
    same "$(query 2024-02-01..2024-03-05/changes.json .start)" 2024-03-01T12:00:00Z
}

@test "bad lines and files without a device are counted" {
    cat "$MNT/ssd/2024-03-07/devices.csv" >/dev/null
    logged "PHLN01.info\):13: expected 'Label : value'.*skipped 1 line"
    logged 'failed.txt\):1: expected a title'
}

@test "a dump without a device, or cut short, is an error, and so are changes against it" {
    for path in 20/devices.csv 25/devices.json 29/changes.json 29/errors.txt; do
        fails_with 'Input/output error' cat "$MNT/ssd/2024-03-$path"
    done
    logged 'failed.txt\): holds no output of Intel DCT'
    same "$(query 2024-03-29/devices.json length)" 3
}

@test "a timestamp file that names no time is quoted in a warning" {
    cd "$BATS_TEST_TMPDIR"
    drive 20240305/bb01 PHLN01 100 0 0100
    touch 20240305/timestamp_20240305120000 20240305/timestamp_20241305120000
    echo '{"timezone": "UTC", "isdct_files": "%Y%m%d"}' >site.conf
    mount_site -c site.conf
    cat "$MNT/ssd/2024-03-05/devices.csv" >/dev/null
    logged "'timestamp_20241305120000' is no time"
}

@test "check reads the newest dump" {
    run -0 "$TOKIOFS" check -c "$BATS_FILE_TMPDIR/site.conf"
    contains "$output" '20240329.tgz: 3 devices'
}

@test "the demo site's failing drive is found, and no other" {
    demo_site
    mount_site -c "$SITE/tokiofs.conf"
    local day failing removed added
    read -r day failing removed added < <(
        jq -r '.troubles.ssd | [.day, .failing, .removed, .added] | @tsv' "$SITE/story.json"
    )
    same "$(query "$day/changes.json" '[([.errors[].serial] | unique), .removed_devices, .added_devices]')" \
        "[[$failing],[$removed],[$added]]"
    cat "$MNT"/ssd/2*/* >/dev/null
    run -1 grep ssd/ "$MNT/status/errors.log"
}

@test "a damaged dump fails the whole day in its name, and is a warning for the next day" {
    cd "$BATS_TEST_TMPDIR"
    cp "$BATS_FILE_TMPDIR/20240301.json" .
    cp "$BATS_FILE_TMPDIR/20240325.tgz" 20240229.tgz
    cp "$BATS_FILE_TMPDIR/site.conf" .
    mount_site -c site.conf
    grep -q PHLN01 "$MNT/ssd/2024-03-01/devices.csv"
    logged 20240229.tgz
    fails_with 'Input/output error' cat "$MNT/ssd/2024-02-29T10:00..2024-02-29T11:00/devices.csv"
}
