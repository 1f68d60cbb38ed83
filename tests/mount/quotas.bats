#!/usr/bin/env bats
# quotas.csv and quota.txt.

load ../helpers
load ../quotas
load ../cost

DAY=86400

# listed [FS [WHEN]]: each row as NAME=KIB@MINUTES after noon, and ! if the table is incomplete.
listed() {
    show "fs/${1:-scratch}/${2:-2024-03-05}/quotas.epoch.csv" | awk -F , -v noon="$NOON" '
        NR > 1 { printf "%s%s=%s@%d", (NR > 2 ? " " : ""), $10, $2 == "" ? "" : $2 / 1024, ($18 - noon) / 60 }
        /incomplete/ { mark = " !" }
        END { print mark }'
}

@test "one log gives Lustre's and GPFS's quotas, on file systems that nothing else names" {
    quota_site
    {
        lfs_all usr 'ada 1500* 1000 2000 2d4h' 'bob [7] 0 2000' '60123 3 0 0'
        mm_report 'USR 1001 ada 1990 work 10' 'FILESET 4 a%3Ab 1'
        mm_report 'GRP 7 optics 1001 - 0 expired' | sed s/gpfs0/spare/
    } | sample "$NOON"
    mount_site -c tokiofs.conf
    same "$(echo "$MNT"/fs/*/ | xargs basename -a | xargs)" "project scratch spare"
    same "$(cut -d , -f 1-11,14,16 "$MNT"/fs/{scratch,project,spare}/2024-03-05/quotas.csv | uniq | grep -v ^kind)" \
        'user,3072,0,0,5,0,0,ok,,60123,60123,,
user,1536000,1024000,2048000,5,0,0,over_soft_limit,,ada,,187200,
user,,0,2048000,5,0,0,unknown,,bob,,,
user,2037760,1024000,2048000,5,0,0,at_hard_limit,work,ada,1001,,10240
fileset,1024,1024000,2048000,5,0,0,ok,,a:b,4,,0
group,1025024,1024000,2048000,5,0,0,grace_expired,,optics,7,0,0'
    same "$(head -1 "$MNT/fs/spare/latest/quotas.csv" | cut -d , -f 1-10)" \
        kind,used_bytes,soft_bytes,hard_bytes,used_files,soft_files,hard_files,state,fileset,name
    absent "$MNT/fs/scratch/2024-03-04/quotas.csv" "$MNT/users/eve"
    same "$(cd "$MNT/users" && echo */*)" "60123/quota.txt ada/quota.txt bob/quota.txt"
    contains "$(words users/bob/quota.txt)" "Incomplete: This machine does not know the user's groups"
    contains "$(words users/bob/quota.txt)" "Space: an unknown amount of 1.95 MiB, as a server did not answer."

    lfs_all usr 'ada 9' 'bob 8' '60123 7' | sample $((NOON + 60))
    same "$(listed)" "60123=7@1 ada=9@1 bob=8@1"
}

@test "the last sample replaces the earlier ones, and a quota that was removed is gone" {
    quota_site
    lfs_all usr 'ada 1' 'bob 1' 'cy 1' | sample $((NOON - DAY))
    lfs_all usr 'ada 2' 'bob 2' 'cy 2' | sample "$NOON"
    lfs_all usr 'bob 3' 'cy 3' | sample $((NOON + 3600))
    gzip daily/2024-03-04/quotas.txt
    same "$(listed)" "bob=3@60 cy=3@60"
    same "$(listed scratch 2024-03)" "bob=3@60 cy=3@60"
    same "$(listed scratch 2024-03-04..2024-03-05T12:30)" "ada=2@0 bob=2@0 cy=2@0"
}

@test "no quota is lost to a later sample that is of other kinds, ids or logs" {
    FILES='["daily/%Y-%m-%d/quotas.txt", "daily/%Y-%m-%d/groups.txt", "daily/%Y-%m-%d/staff.txt"]' quota_site
    lfs_all usr 'ada 1' 'bob 1' 'cy 1' | sample "$NOON"
    lfs_all prj '7 1' | sample "$NOON"
    lfs_all grp 'optics 1' | sample "$NOON" groups.txt
    lfs_all usr 'dee 2' | sample $((NOON + 60))
    lfs_all usr 'ada 3' | sample $((NOON + 120))
    lfs_all usr 'bob 4' 'cy 4' 'dee 4' | sample $((NOON - 60)) staff.txt
    lfs_all usr 'cy 5' 'dee 5' 'eve 5' | sample $((NOON + 180)) staff.txt
    same "$(listed)" "ada=3@2 bob=1@0 cy=5@3 dee=5@3 eve=5@3 optics=1@0 7=1@0"
}

@test "a sample that is half-written or has an error takes the rest from the one before" {
    quota_site
    lfs_all usr 'ada 1' 'bob 1' 'cy 1' | sample "$NOON"
    { lfs_all usr 'ada 2' 'bob 2' && printf '        /scratch cy 2 10'; } | sample $((NOON + 60))
    same "$(listed)" "ada=2@1 bob=2@1 cy=1@0 !"
    echo '00 2000 - 5 0 0 -' | log 2024-03-05 quotas.txt
    same "$(listed)" "ada=2@1 bob=2@1 cy=2@1"
    { lfs_all usr 'ada 3' 'bob 3' && echo 'get all quota failed -5'; } | sample $((NOON + 120))
    same "$(listed)" "ada=3@2 bob=3@2 cy=2@1 !"
    contains "$(words users/cy/quota.txt)" "Incomplete: Some lines of the latest samples"

    now=$(date +%s)
    lfs_all usr 'ada 4' 'bob 4' 'cy 4' | sample $((now - 600))
    lfs_all usr 'ada 5' 'bob 5' | sample $((now - 5))
    same "$(listed scratch last-1h | sed 's/@[0-9]*//g')" "ada=5 bob=5 cy=4"
    contains "$(words users/cy/quota.txt)" ", 10 minutes ago."
}

@test "rows of -q, which belong to nobody, fail with the cause" {
    quota_site
    echo '       /scratch 52428804  104857600 115343360       -    1204       0       0       -' | sample "$NOON"
    fails_with "quotas.txt:2: expected a title that says whose quota this is (leave out -q)" \
        show fs/scratch/2024-03-05/quotas.csv
    run -1 "$TOKIOFS" check -c tokiofs.conf
    contains "$output" "leave out -q"
}

@test "a path without a name is in quota.txt and in check, or takes its template's name" {
    quota_site
    lfs_all usr 'ada 1' | sed s,/scratch,/lustre/odd, | sample "$NOON"
    contains "$(words users/ada/quota.txt)" "/lustre/odd: user ada"
    contains "$("$TOKIOFS" check -c tokiofs.conf)" "no name for /lustre/odd. Quotas there"
    FILES='{"odd": "daily/%Y-%m-%d/quotas.txt"}' quota_site
    same "$(listed odd)" ada=1@0
}

@test "quota.txt has the user's and their groups' quotas, and nobody else's" {
    quota_site '"user_names": {"1001": "ada", "1002": "bob"}, "user_groups": {"ada": ["optics"]}'
    {
        lfs_all usr '1001 1500* 1000 2000 2d' 'bob 1'
        lfs_all grp 'optics 1 0 0 - 12* 10 20 none' 'acoustics 1'
        lfs_all prj '1001 1'
        mm_report 'USR 1001 ada 2000 work' 'USR 1001 mallory 1 home' 'FILESET 3 ada 1' 'FILESET 4 bob 1'
    } | sample "$NOON"
    same "$(show users/ada/quota.txt | grep '^[a-z]')" 'project: user ada in fileset work
project: fileset ada
scratch: user ada
scratch: group optics'
    text=$(words users/ada/quota.txt)
    contains "$text" "Quotas of ada: at a limit on project, scratch; past a soft limit on scratch."
    contains "$text" 'at the hard limit of 1.95 MiB. Writes fail with "Disk quota exceeded".'
    contains "$text" "That blocks nothing yet. Writes will fail from about 2024-03-07 12:00."
    contains "$text" "its grace had run out. New files fail"
    contains "$text" "to get below the soft limit (it is 2 files over)"
    contains "$text" "Space: 1.46 MiB of 1000 KiB (150%); hard limit 1.95 MiB."
    contains "$text" "on scratch. As of 2024-03-05 12:00,"
    contains "$text" "so it may be out of date. project:"
    contains "$text" "There are too few samples to show growth."
    same "$("$TOKIOFS" ls -c tokiofs.conf users | xargs)" "ada bob mallory"
}

@test "growth is that of the last week, and only a steady one gives a date" {
    quota_site
    for day in {0..12}; do
        lfs_all usr "ada $((day < 5 ? 0 : day * 50))" "bob $((day == 12 ? 800 : 100))" "cy $((900 - day * 10))" \
            "dee $([[ $day == 5 ]] && echo '[1]' || echo $((day * 50)))" | sample $((NOON + (day - 12) * DAY))
    done
    contains "$(words users/ada/quota.txt)" \
        "It grew by 50.0 KiB a day over the last 7 days. At that rate it reaches the soft limit around 2024-03-13."
    contains "$(words users/bob/quota.txt)" "by 100 KiB a day over the last 7 days. The samples are too few or too uneven"
    contains "$(words users/cy/quota.txt)" "It shrank by 10.0 KiB a day over the last 7 days. Files: 5; no limit."
    lacks "$(words users/cy/quota.txt)" "no growth"
    lacks "$(words users/cy/quota.txt)" Incomplete # no group has a quota
    contains "$(words users/dee/quota.txt)" "It grew by 50.0 KiB a day"
}

@test "a log that has stopped gives its last sample, and a broken one hides no other" {
    FILES='{"scratch": "daily/%Y-%m-%d/quotas.txt", "project": "daily/%Y-%m-%d/mm.txt*"}' quota_site
    mm_report 'USR 1001 ada 1' | sample $((NOON - 4 * DAY)) mm.txt
    mm_report 'USR 1001 ada 2' | sample $((NOON - 4 * DAY + 3600)) mm.txt
    lfs_all usr 'ada 3' | sample "$NOON"
    contains "$(words users/ada/quota.txt)" "As of: 2024-03-01 13:00"

    mm_report 'USR 1001 ada 4' | gzip | head -c 100 | log 2024-03-05 mm.txt.gz
    text=$(words users/ada/quota.txt)
    contains "$text" "Incomplete: A log of quotas of project could not be read"
    contains "$text" "scratch: user ada Space: 3.00 KiB"
    same "$(listed)" ada=3@0
    fails_with "Input/output error" show fs/project/2024-03-05/quotas.csv
}

@test "the snapshot of a window has the same table" {
    quota_site
    lfs_all usr 'ada 1' 'bob [1]' 'cy 1.5M* 1M 2M 1w3s' | sample "$NOON"
    { lfs_all usr 'ada 2' && mm_report 'USR 7 a%3Ab 1500 work -3 2 days' && echo 'lfs: no answer'; } |
        sample $((NOON + 60))
    contains "$("$TOKIOFS" snapshot -c tokiofs.conf --when 2024-03-05 saved)" "everyone's name, usage and limits"
    same_bytes <(CONFIG=saved/tokiofs.conf show fs/{scratch,project}/2024-03-05/quotas.csv) \
        <(show fs/{scratch,project}/2024-03-05/quotas.csv)
}

@test "the first user's file reads two days and a few samples, and the next user's reads nothing" {
    quota_site
    mkdir -p daily/2024-03-0{1..9}
    awk -v start=$((NOON - 4 * DAY - 12 * 3600)) 'BEGIN {
        for (hour = 0; hour < 9 * 24; hour++) {
            file = sprintf("daily/2024-03-%02d/quotas.txt", 1 + hour / 24)
            printf "BEGIN %d\nDisk usr quotas\n", start + hour * 3600 >file
            for (user = 0; user < 1000; user++)
                printf "        /scratch  user%04d %7d    1000    2000       -       5       0       0       -\n", user, hour >file
        }
    }'
    find daily -exec touch -d '1 hour ago' {} +
    day_bytes=$(stat -c %s daily/2024-03-09/quotas.txt)
    mount_site -c tokiofs.conf
    measure "$PWD/daily" grep -q 'grew by 24.0 KiB a day' "$MNT/users/user0001/quota.txt"
    at_most "$BYTES" $((3 * day_bytes))
    measure "$PWD/daily" grep -q 'grew by 24.0 KiB a day' "$MNT/users/user0999/quota.txt"
    same "$BYTES" 0
}
