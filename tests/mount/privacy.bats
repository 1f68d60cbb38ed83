#!/usr/bin/env bats
# Who reads what of the demo site, served without root from logs that belong to their users.

load ../helpers
load ../shared_mount

DAY=2024-03-05

setup_file() {
    start_shared_machine
    demo_site --end 2024-03-06 --days 2 --jobs-per-day 4 --osts 8 --step 300
    cd "$BATS_FILE_TMPDIR" || return
    cp -a "$SITE" site
    chmod -R a+rX site
    jq -r '.jobs[] | "\(.user) \(.uid)"' site/story.json | sort -u >people
    while read -r user uid; do
        find site/darshan -name "${user}_*" -exec chown "$uid:54800" {} + -exec chmod 440 {} +
    done <people
    sed -i "0,/^{/s//{ $GROUPS_SET/" site/tokiofs.conf
    share site/tokiofs.conf
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

teardown_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local status=0
    unshare_mount || status=1
    stop_machine
    return "$status"
}

# of ROLE KEY: of the first job in that role.
of() {
    jq -r --arg role "$1" "first(.jobs[] | select(.role == \$role)).$2" site/story.json
}

# others USER: a pattern for everyone else's names, job ids and programs.
others() {
    local ids programs
    ids=$(awk -F '|' -v user="$1" 'FNR > 1 && $3 && $3 != user { print $2 }' site/daily/*/sacct.txt | sort -u)
    programs=$(find site/darshan -type f -printf '%f\n' | sed -E 's/^([^_]*)_(.*)_id.*/\1 \2/' |
        awk -v user="$1" '$1 == user { own[$2] } $2 ~ /_/ { all[$2] } END { for (p in all) if (!(p in own)) print p }')
    echo "(?!$1)user\d\d|(?<![\d.])(${ids//$'\n'/|})(?!\d)|${programs//$'\n'/|}"
}

# names_no_other UID USER PATH...: in all that UID can read there, which goes to the file `readable`.
# One day stands for all, and one folder of series: millions of numbers would hit an id by chance.
names_no_other() {
    local files
    as "$1" find "${@:3}" -type d \( ! -readable -o -path '*/fs/*/2024-03-04' \
        -o -name series ! -path "*/scratch/$DAY/*" \) -prune -o -type f -readable -print >readable
    mapfile -t files <readable
    run as "$1" grep -aoHP -m 1 "$(others "$2")" "${files[@]}"
    same "$status: $output" "1: "
}

@test "a job is its owner's and the support group's, whoever asks first" {
    for order in "slow_ost owner support other" "failover other owner support" "stdio support other owner"; do
        read -r role askers <<<"$order"
        job=mnt/jobs/$(of "$role" jobid)
        for asker in $askers $askers; do
            case $asker in
            owner) as "$(of "$role" uid)" cat "$job"/{info.json,darshan/files.csv,errors.log} ;;
            support) as "$SUPPORT" cat "$job"/{info.json,darshan/files.csv,errors.log} ;;
            other)
                denied "$(of random uid)" cat "$job"/{info.json,darshan/files.csv,errors.log}
                run -1 as "$(of random uid)" cat "$job"/{info.json,darshan/files.csv,errors.log}
                run -1 grep -v 'Permission denied$' <<<"$output"
                denied "$(of random uid)" ls "$job"
                denied "$(of random uid)" stat "$job/no-such-name"
                ;;
            esac
        done >/dev/null
    done
    denied "$ADMIN" ls "$job"
    denied "$STRANGER:54800,54900" ls "$job"
}

@test "a running job's link is public, and its folder is as closed" {
    job=$(of running jobid)
    same "$(as "$STRANGER" readlink "mnt/jobs/running/$job")" "../$job"
    denied "$STRANGER" cat "mnt/jobs/running/$job/info.json"
    denied "$(of running uid)" cat "mnt/days/$DAY"/{report.html,top_accounts.csv}
}

@test "every other name for a job is as closed" {
    array=$(of array jobid)
    array=${array%_*} owner=$(of array uid) user=$(of array user)
    raw=$(awk -F '|' -v id="${array}_1" '$1 == id { print $2; exit }' "site/daily/$DAY/sacct.txt")
    for path in jobs/{"$array","${array}_1","$raw"}{,@osprey,"@$DAY","@osprey@$DAY"} \
        "users/$user/$DAY/jobs/${array}_1" "status/../jobs/$array"; do
        as "$owner" grep -q "$user" "mnt/$path/info.json"
        denied "$STRANGER" cat "mnt/$path/info.json"
        denied "$STRANGER" cat "mnt/$path/tasks.epoch.csv"
    done
    denied "$STRANGER" readlink -v "mnt/jobs/$array/fs/scratch"
}

@test "a user's folder is theirs, and leads to no job of another's" {
    owner=$(of contention uid) folder=mnt/users/$(of contention user)
    as "$owner" grep -q "$(of contention jobid)" "$folder/$DAY/jobs.csv"
    as "$SUPPORT" ls "$folder/latest/jobs"
    denied "$STRANGER" ls "$folder"
    denied "$STRANGER" cat "$folder/2024/darshan_logs.csv"
    fails_with "No such file" as "$owner" readlink -v "$folder/$DAY/jobs/$(of aggressor jobid)"
}

@test "all that the manual gives to admins is closed to everyone else" {
    "$TOKIOFS" help tree | awk -F '`' '/admins only/ { print $2 }' |
        sed "s/<fs>/scratch/; s/<when>/$DAY/; s/<target>/OST0000/; s/[][]//g" >closed
    for path in days/ globus/ status/errors.log "fs/scratch/$DAY/top_jobs.csv"; do grep -qx "$path" closed; done
    while read -r path; do
        [[ $path == */ ]] && reader='ls' || reader='cat'
        as "$ADMIN" "$reader" "mnt/$path" >/dev/null
        denied "$(of contention uid)" "$reader" "mnt/$path"
        denied "$SUPPORT" "$reader" "mnt/$path"
        [[ $path != *.csv ]] || denied "$STRANGER" cat "mnt/${path%.csv}.local.csv"
    done <closed
    denied "$STRANGER" cat "mnt/fs/lfs01/latest/top_jobs.csv"
}

@test "no public file names anyone's job, user or program" {
    names_no_other "$STRANGER" nobody mnt "mnt/fs/scratch/2024-03" "mnt/fs/scratch/$DAY/targets/OST0007"
    grep -q "fs/scratch/$DAY/io.csv" readable
    run -1 grep -E '^mnt/(jobs|users|days)/' readable
    as "$ADMIN" grep -qP "$(others nobody)" "mnt/fs/scratch/$DAY/top_jobs.csv"
}

@test "an owner's files name nobody else, not even who slowed the job" {
    for role in contention busy_mds full_ost; do
        user=$(of "$role" user) job=mnt/jobs/$(of "$role" jobid)
        names_no_other "$(of "$role" uid)" "$user" "$job" "mnt/users/$user" "$job/errors.log"
        grep -q "$job/lustre_jobstats.csv" readable
        grep -q "mnt/users/$user/$DAY/jobs.csv" readable
    done
}

@test "passing for a lister opens nothing" {
    cp "$(type -P cat)" ls
    chmod 755 ls
    denied "$STRANGER" ./ls "mnt/jobs/$(of straggler jobid)/darshan/totals.json"
    denied "$STRANGER" ./ls "mnt/fs/scratch/2024/top_jobs.csv"
    as "$(of straggler uid)" ./ls "mnt/jobs/$(of straggler jobid)/darshan/totals.json" | jq -e .
}

@test "the cache is closed, on disk and through the daemon's descriptors" {
    as "$SUPPORT" cat "mnt/jobs/$(of metadata jobid)/darshan/files.csv" >/dev/null
    kept=$(grep -rl "/$(of metadata user)/" cache/files | head -n 1)
    for user in "$STRANGER:54900" "$SUPPORT"; do
        denied "$user" cat "$kept"
        denied "$user" ls cache
        denied "$user" ls "/proc/$(daemon_stat pid)/fd"
    done
}
