# The reports and umami.svg, on the demo site.
load ../helpers

setup_file() {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
}

# look PYTHON: runs it in the mount, with `story`, `roles` and the readers of pictures.py.
look() {
    (cd "$MNT" && PYTHONPATH=$BATS_TEST_DIRNAME /usr/bin/python3 -B -c "
import csv, json
from pictures import *
story = json.load(open('$SITE/story.json'))
roles = story['roles']
$1")
}

@test "every picture and report of a day and of each odd job is well-formed" {
    need_program xmllint
    local job files=("$MNT"/fs/*/2024-03-05/*.{svg,html})
    for job in $(jq -r '.roles | .odd_names, .running, .no_log, .array, .many_logs' "$SITE/story.json"); do
        mapfile -t -O "${#files[@]}" files < <(find "$MNT/jobs/$job" -name '*.svg' -o -name '*.html')
    done
    ((${#files[@]} > 35))
    xmllint --noout "${files[@]}"
}

@test "a job's report starts with its diagnosis, and has every part" {
    look '
job = "jobs/" + roles["slow_ost"]
page = Page(job + "/report.html")
assert list(page.parts)[1:] == ["diagnosis", "job", "own-io", "layers", "files", "requests",
                                "filesystem"]
assert page.pictures == ["ranks", "umami", "io", "targets"] and "Left out" not in page.text
findings = json.load(open(job + "/diagnosis.json"))["findings"]
assert "OST000e" in findings[0]["evidence"]
for finding in findings:
    assert finding["evidence"] in page.parts["diagnosis"]
    assert finding["files"] and all(name in page.parts["diagnosis"] for name in finding["files"])
    assert finding["remedy"].replace("`", "|") in page.parts["diagnosis"]
files = list(csv.DictReader(open(job + "/darshan/files.csv")))
slowest = max(files, key=lambda file: float(file["io_time_s"]))
assert files[0]["file"] in page.parts["files"] and slowest["file"] in page.parts["files"]'
}

@test "a job without a log has a report that says so" {
    look '
page = Page("jobs/" + roles["no_log"] + "/report.html")
assert "Left out: its pictures and files, as the job has no Darshan log." in page.text
assert page.pictures == ["io", "targets"], page.pictures'
}

@test "names full of quotes, scripts and escapes stay text" {
    look '
job = "jobs/" + roles["odd_names"]
name = json.load(open(job + "/info.json"))["name"]
assert "<script>" in name and "\033" in name
shown = name.replace("\033", "\\x1b").replace("\a", "\\x07")
page = Page(job + "/report.html")
assert shown in page.parts["job"] and shown in page.parts["files"]
assert "<script>" in Page(job + "/umami.svg").text'
}

@test "a file system's report starts with its health, and its totals are the story's" {
    look '
page = Page("fs/scratch/2024-03-05/report.html")
assert list(page.parts)[1:] == ["health", "events", "pictures", "totals", "by-target"]
assert page.pictures == ["io", "targets", "fullness"] and "Left out" not in page.text
findings = json.load(open("fs/scratch/2024-03-05/health.json"))["findings"]
assert findings and all(finding["evidence"] in page.parts["health"] for finding in findings)
written = "%.1f TiB" % (story["filesystems"]["scratch"]["days"]["2024-03-05"]["write_bytes"] / 2**40)
assert f"Written|{written}" in page.parts["totals"] and f"{written} in all" in page.parts["pictures"]
assert re.findall(r"OST\w+", page.parts["by-target"])[0] == story["troubles"]["full_ost"]["target"]'
}

@test "neither report names another user or another user's job" {
    look '
victim = next(job for job in story["jobs"] if job["jobid"] == roles["contention"])
for path, user in ("fs/scratch/2024-03-05", None), ("jobs/" + victim["jobid"], victim["user"]):
    text = Page(path + "/report.html").text
    named = [job for job in story["jobs"] if job["jobid"] in text or job["user"] in text]
    assert {job["user"] for job in named} == {user} - {None}, named'
}

@test "umami.svg has a cross for each earlier run, and says in words what its colour means" {
    look '
job = "jobs/" + roles["contention"]
picture = Picture(job + "/umami.svg")
earlier = len(list(csv.DictReader(open(job + "/umami.csv")))) - 1
crosses = [path for path in picture.paths(stroke="#853692") if "l6 6" in path]
stars = [path.get("fill") for path in picture.root.iter(SVG + "path") if path.get("stroke") == "#fff"]
assert earlier > 3 and len(crosses) == earlier * len(stars) and stars[0] == "#d55e00"
remark = picture.texts[picture.texts.index("I/O rate (GiB/s)") + 1]
assert remark.endswith("in the worst quarter"), remark

first = Picture("jobs/" + roles["odd_names"] + "/umami.svg")
assert any("no verdict" in text for text in first.texts) and not first.paths(fill="#d55e00")'
}

@test "the site's report has the node hours of top_waste.csv, and links to the jobs that it names" {
    look '
page = Page("days/2024-02-29/report.html")
hours = {}
for row in csv.DictReader(open("days/2024-02-29/top_waste.csv")):
    hours[row["code"]] = hours.get(row["code"], 0) + float(row["node_hours_lost"] or 0)
assert hours["small_requests"] > 1 and list(page.table("Cause"))[0] == max(hours, key=hours.get)
assert page.table("Cause")["small_requests"][0] == "%.1f" % hours["small_requests"]
culprit = "../../jobs/%s/report.html" % roles["aggressor"]
assert culprit in Page("days/2024-03-05/report.html").links
link = "../../jobs/%s/report.html" % roles["small_requests"]
assert link in page.links and "small" in Page("days/2024-02-29/" + link).text'
}
