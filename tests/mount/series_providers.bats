#!/usr/bin/env bats
# Several providers for one file system, and archives of each.

load ../helpers

setup() {
    demo_site --end 2024-03-06 --days 2 --osts 4 --step 300 --only hdf5,lmt,mmperfmon,collectd
    cd "$BATS_TEST_TMPDIR" || return
    BOTH=2024-03-04..2024-03-05
}

# site MEMBERS...: scratch has an archive of the first day only, in this folder, and LMT has both.
site() {
    cp -p "$SITE/daily/2024-03-04/lfs01.hdf5" 2024-03-04.hdf5
    cp -p "$SITE/db/lfs01.sqlite3" lmt.sqlite3
    cat >conf <<EOF
{ "timezone": "America/Los_Angeles", "lmt_timestep": 300, "hdf5_files": { "scratch": "%F.hdf5" },
  "lmt_databases": { "scratch": { "sqlite": "lmt.sqlite3" } }, $* }
EOF
}

get() {
    "$TOKIOFS" cat -c conf "fs/scratch/$1"
}

source_of() {
    get "$1/series/datasets.csv" | awk -F, '$1 == "datatargets/readbytes" { print $4 }'
}

@test "daily.csv has the traffic that the demo site was made with" {
    local fs
    for fs in scratch work project; do
        same_bytes <("$TOKIOFS" cat -c "$SITE/tokiofs.conf" "fs/$fs/2024/daily.csv" | sed 1d | cut -d, -f 1-3) \
            <(jq -r ".filesystems.$fs.days | to_entries[]
                     | [.key, .value.read_bytes, .value.write_bytes] | join(\",\")" "$SITE/story.json")
    done
}

@test "an archive serves its day and LMT the rest, as one series" {
    site
    same "$(source_of 2024-03-04) $(source_of 2024-03-05) $(source_of "$BOTH")" "hdf5 lmt hdf5+lmt"
    same_bytes <(get "$BOTH/io.csv") <("$TOKIOFS" cat -c "$SITE/tokiofs.conf" "fs/scratch/$BOTH/io.csv")
}

@test "LMT fills the part of a day that an archive stops short of" {
    site
    get 2024-03-05T03:00..2024-03-05T12:20/series/timeseries.hdf5 >part
    mv part 2024-03-05.hdf5
    same "$(source_of 2024-03-05)" lmt+hdf5
    same_bytes <(get 2024-03-05/io.csv) <("$TOKIOFS" cat -c "$SITE/lmt.conf" fs/scratch/2024-03-05/io.csv)
}

@test "series_providers chooses and orders them" {
    site '"series_providers": ["lmt", "hdf5"]'
    same "$(source_of 2024-03-04T08:00..2024-03-04T09:00)" lmt
    site '"series_providers": { "scratch": "hdf5" }'
    same "$(source_of "$BOTH")" hdf5
    site '"series_providers": { "scratch": ["hdf"] }'
    fails_with "series_providers.scratch" get "$BOTH/io.csv"
}

@test "a damaged provider is done without only where another has everything" {
    site
    get 2024-03-05/io.csv >sound
    echo damaged >2024-03-05.hdf5
    get 2024-03-05/io.csv 2>log | same_bytes - sound
    contains "$(cat log)" "2024-03-05.hdf5: cannot be read as HDF5"

    site
    echo damaged >lmt.sqlite3
    same "$(get 2024-03-04/io.csv | wc -l)" 289
    fails_with "2024-03-05.hdf5" get "$BOTH/io.csv"
    rm 2024-03-05.hdf5
    fails_with lmt.sqlite3 get "$BOTH/io.csv"
}

@test "an archive of any provider reads back the same" {
    local conf fs files
    for conf in lmt.conf:scratch tokiofs.conf:project tokiofs.conf:burst; do
        fs=fs/${conf#*:}/2024-03-05T22:00..2024-03-05T23:30/series
        "$TOKIOFS" cat -c "$SITE/${conf%:*}" "$fs/timeseries.hdf5" >"${conf#*:}.hdf5"
        echo "{ \"timezone\": \"America/Los_Angeles\",
                \"hdf5_files\": { \"${conf#*:}\": \"${conf#*:}.hdf5\" } }" >conf
        mapfile -t files < <("$TOKIOFS" ls -R -c "$SITE/${conf%:*}" "$fs" | sed -n "s|.*/.*csv|$fs/&|p")
        ((${#files[@]} > 5))
        "$TOKIOFS" cat -c conf "${files[@]}" >archived
        "$TOKIOFS" cat -c "$SITE/${conf%:*}" "${files[@]}" | same_bytes - archived
    done
}
