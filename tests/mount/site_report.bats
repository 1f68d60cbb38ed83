#!/usr/bin/env bats
# The site's report, its accounts, the index, and the links between all pages.

load ../helpers
load ../lustre

DAY=2024-03-05

# configure NAME [MEMBERS]: the collector's logs and a scheduler, and perhaps more.
configure() {
    lustre_site '"sacct_files": "sacct.txt", "jobinfo_jobid_providers": ["sacct_files"],
        "mount_to_fsname": {"^/scratch": "heron"},'"${2:-}"
    mv tokiofs.conf "$1.conf"
}

# stats STAMP N: the counters once the jobs have done N times their work.
stats() {
    echo "BEGIN $1"
    ost_stats heron-OST0000 70 $((3000 * $2)) 0 81 0 $((1000 * $2)) dd.0 0 $((500 * $2))
    mdt_stats heron-MDT0000 70 $((4 * $2)) 0
    ost_stats egret-OST0000 90 0 $((5500 * $2)) && mdt_stats egret-MDT0000
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >sacct.txt <<END
JobID|JobIDRaw|JobName|User|UID|Account|NNodes|State|Start|End
70|70|<script>|user01|54001|physics|3600|COMPLETED|${DAY}T12:00:00|2024-03-06T12:20:00
80_1|81|fold|user02|54002|=biology|2|COMPLETED|${DAY}T12:00:00|2024-03-06T12:20:00
90|90|fold|user03|54003|physics|4|COMPLETED|${DAY}T12:00:00|2024-03-06T12:20:00
END
    { stats "$NOON" 0 && stats $((NOON + 300)) 1; } | log "$DAY" job_stats.txt
    stats $((NOON + 86400)) 3 | log 2024-03-06 job_stats.txt
    { df_sample "$NOON" heron 100 100 && df_table egret 500 && df_sample $((NOON + 300)) heron 990 110 700 &&
        df_table egret 400 && df_sample $((NOON + 600)) heron 150 110 700 && df_table egret 400; } |
        log "$DAY" osts.txt
    mkdir logs
    TZ=UTC "$TOOLS/darshan_log" jobid=70 uid=54001 exe=/bin/dump runtime=10 write=4000 logs/
    TZ=UTC "$TOOLS/darshan_log" jobid=81 uid=54002 user=user02 read=300 write=0 logs/
    TZ=UTC "$TOOLS/darshan_log" jobid=99 uid=54002 user=user02 write=20 logs/
    configure collector
    configure both '"darshan_log_dirs": "logs"'
    grep -v jobstats both.conf >darshan.conf
    mount_site -c collector.conf && export COLLECTOR=$MNT
    mount_site -c both.conf && export BOTH=$MNT
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

# look MOUNT PYTHON: runs it there, with the readers of pictures.py.
look() {
    (cd "$1" && PYTHONPATH=$BATS_TEST_DIRNAME /usr/bin/python3 -B -c "
import csv, os
from pictures import *
$2")
}

@test "top_accounts counts job_stats on all file systems where there is no Darshan, and says so" {
    same "$(rows "$COLLECTOR/days/$DAY/top_accounts.csv" 1-4)" "3000,5500,,physics 0,1000,,'=biology 0,500,,UNKNOWN"
    same "$(rows "$COLLECTOR/days/2024-03/top_accounts.csv" 1-4)" \
        "9000,16500,,physics 0,3000,,'=biology 0,1500,,UNKNOWN"
    contains "$(grep physics "$COLLECTOR/days/$DAY/top_accounts.csv")" \
        ",job_stats: all that the servers of egret and heron counted,job_stats,4"
}

@test "with Darshan, top_accounts counts the logs that top_users does" {
    same "$(rows "$BOTH/days/$DAY/top_accounts.csv" 1-4,7)" \
        "0,4000,1,physics,darshan 300,0,1,'=biology,darshan 0,20,1,UNKNOWN,darshan"
    same "$(rows "$BOTH/days/$DAY/top_users.csv" 1-4)" "0,4000,1,user01 300,20,2,user02"
    contains "$(cat "$BOTH/days/$DAY/top_accounts.csv")" "Darshan logs only"
}

@test "the collector's logs and a scheduler are enough for a day's report and a month's" {
    look "$COLLECTOR" '
page = Page("days/2024-03-05/report.html")
assert list(page.parts)[1:] == ["filesystems", "consumers", "events", "losses", "pictures"]
assert page.pictures == ["io", "fullness", "io-2", "fullness-2"], page.pictures
traffic, space = page.table("Traffic"), page.table("Space")
assert traffic["heron"][:3] == ["2.93 KiB", "1.46 KiB", "4"] and traffic["heron"][4] == "job_stats", traffic
assert space["heron"][:4] == ["960 KiB", "2.93 MiB", "32.0%", "+60.0 KiB"], space
assert space["egret"][3] == "-100 KiB" and "has figures for: 1." in page.text
assert page.table("Account")["physics"] == ["2.93 KiB", "5.37 KiB", "85.0%", "4"]
assert list(page.table("User")) == ["user03", "user01", "user02", "root"]
assert list(page.table("Job name")) == ["fold", "<script>", "dd"]
assert "These tables are from job_stats" in page.text and "no Darshan log started" in page.text
assert "CRIT ost_full, OST0000, 99" in page.parts["events"], page.parts["events"]
event = next(row for row in csv.DictReader(open("days/2024-03-05/events.csv")) if row["code"] == "ost_full")
assert page.table("Event")["ost_full"][1] == "1" and event["status"] == "CRIT"

month = Page("days/2024-03/report.html")
assert month.table("User")["user01"] == ["8.79 KiB", "0 B", "30.0%", "12"], month.table("User")'
    need_program xmllint
    xmllint --noout "$COLLECTOR"/{days/2024-03/report,fs/index}.html
}

@test "Darshan gives the programs, and without job_stats the users and accounts too" {
    look "$BOTH" '
page = Page("days/2024-03-05/report.html")
assert "The users and the accounts are from job_stats" in page.text
assert "The programs are from Darshan logs only" in page.text
assert page.table("Program")["dump"] == ["0 B", "3.91 KiB", "92.6%"], page.table("Program")'
    mount_site -c darshan.conf
    look "$MNT" '
page = Page("days/2024-03-05/report.html")
assert "These tables are from Darshan logs only" in page.text
assert list(page.table("Account")) == ["physics", "=biology", "UNKNOWN"]'
}

@test "a damaged source costs only its own part" {
    cp -a both.conf sacct.txt daily logs "$BATS_TEST_TMPDIR" && cd "$BATS_TEST_TMPDIR"
    gzip <"daily/$DAY/job_stats.txt" | head -c 80 >short && mv short "daily/$DAY/job_stats.txt"
    mount_site -c both.conf
    look "$MNT" '
page = Page("days/2024-03-05/report.html")
assert "Left out: what job_stats counted, as a source cannot be read" in page.text
assert "Left out: the traffic of heron, as a source cannot be read" in page.text, page.text
assert page.table("Space")["heron"][3] == "+60.0 KiB" and "user02" in page.table("User")'
}

@test "without its scheduler the report has the rest, and top_accounts fails" {
    cp -a collector.conf both.conf daily logs "$BATS_TEST_TMPDIR" && cd "$BATS_TEST_TMPDIR"
    gzip <"$BATS_FILE_TMPDIR/sacct.txt" | head -c 80 >sacct.txt
    mount_site -c collector.conf
    look "$MNT" '
page = Page("days/2024-03-05/report.html")
assert page.table("Traffic")["heron"][0] == "2.93 KiB" and "records could not be read" in page.parts["consumers"]'
    fails_with "Input/output error" cat "$MNT/days/$DAY/jobs.csv"
    mount_site -c both.conf
    fails_with "Input/output error" cat "$MNT/days/$DAY/top_accounts.csv"
}

@test "every link leads to a page, and from a public page only to public ones" {
    look "$BOTH" '
def walk(*starts):
    seen, todo = set(), list(starts)
    while todo:
        path = todo.pop()
        if path not in seen:
            seen.add(path)
            todo += [os.path.normpath(os.path.dirname(path) + "/" + link) for link in Page(path).links]
    return seen

public = walk("fs/index.html")
assert all(path.startswith("fs/") for path in public), public
assert {"fs/heron/2024-03-05/report.html", "fs/heron/2024-03/report.html"} <= public
assert "fs/egret/%s/report.html" % os.readlink("fs/egret/last-month") in public
assert "UNKNOWN|" in Page("fs/index.html").text and "egret" in Page("fs/index.html").text
during, day = Page("jobs/70/report.html").links[1:]
assert during.startswith("../../fs/heron/2024-03-05T12:00:00..") and day == "../../fs/heron/2024-03-05/report.html"
assert "egret" in Page(os.path.normpath("jobs/running/70/" + Page("jobs/70/report.html").links[0])).text
days = {path.split("/")[1] for path in walk("days/2024-03-05/report.html", "jobs/70/report.html") if path.startswith("days/")}
assert days == {"2024-03-05", "2024-03-06", "2024-03"}, days'
}
