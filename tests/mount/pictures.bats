# What the pictures show, on a site whose every figure is known (see pictures_site.py).
load ../helpers

setup_file() {
    local site=$BATS_FILE_TMPDIR/site
    export PYTHONPATH=$BATS_TEST_DIRNAME PYTHONDONTWRITEBYTECODE=1
    /usr/bin/python3 "$BATS_TEST_DIRNAME/pictures_site.py" "$site"
    export TZ=America/Los_Angeles
    "$TOOLS/darshan_log" jobid=1 nprocs=65536 bins=10 runtime=100 write=$((10 << 30)) "$site/logs/"
    "$TOOLS/darshan_log" jobid=2 "$site/logs/"
    mount_site -c "$site/tokiofs.conf"
}

# look PYTHON: runs it in the mount, with the readers of pictures.py.
look() {
    (cd "$MNT" && /usr/bin/python3 -c "from pictures import *
$1")
}

@test "io.svg keeps a burst of five seconds at its height, in a day and in a year" {
    look '
for when, place, sample in ("2024-03-05", 0.75, "5 s"), ("2024", 64 / 366, "sample"):
    io = Picture(f"fs/lab/{when}/io.svg")
    x, y = top_of(io.paths(fill="#0072b2", opacity="0.3")[0])
    assert abs(io.value_at(y, "0", "3 GiB/s") - 3) < 0.02 and abs(x - place) < 0.003, (x, y)
    assert any("peak 3.00 GiB/s at 2024-03-05 18:00:00" in text for text in io.texts)
    assert f"busiest {sample}" in io.texts, io.texts'
}

@test "io.svg hatches a gap, flags a silent target, and draws neither as zero" {
    look '
io = Picture("fs/lab/2024-03-05/io.svg")
assert io.gaps() == [(0.25, 0.375)], io.gaps()
assert io.paths(fill="#0072b2", opacity="0.3")[0].count("M") == 2
assert {share(re.match(r"M(\d+)", path)[1]) for path in io.paths(fill="#5f6b76")} == {0.875}
assert {"no data", "some figures missing"} <= set(io.texts)'
}

@test "heatmap.svg tells zero, little, much and missing apart, also in grey" {
    look '
read = Picture("fs/lab/2024-03-05/heatmap.svg").bitmaps[0]
assert read.darkest() == [(2, 540)]
assert read.rows[0] == [ZERO] * 180 + [MISSING] * 90 + [ZERO] * 450
assert set(read.rows[1]) == {MISSING, ZERO + 1}
assert read.rows[3][629:] == [ZERO] + [MISSING] * 90
greys = [0.2126 * r + 0.7152 * g + 0.0722 * b for r, g, b in read.palette[ZERO:]]
assert all(lighter > darker for lighter, darker in zip(greys, greys[1:]))'
}

@test "a day of 25 hours has its noon after 13 of them" {
    look '
io = Picture("fs/lab/2024-11-03/io.svg")
noon = next(text for text in io.root.iter(SVG + "text") if text.text == "12:00")
assert share(noon.get("x")) == top_of(io.paths(fill="#0072b2")[0])[0] == 13 / 25
assert "2024-11-03 00:00 to 24:00 (UTC-07:00, then UTC-08:00)" in io.texts and not io.gaps()'
}

@test "a window that starts between two samples has no gap, and a sliver of data is enlarged" {
    look '
assert not Picture("fs/lab/2024-03-05T10:00:02..2024-03-05T10:05:02/io.svg").gaps()
io = Picture("fs/wide/2024-03-05/io.svg")
assert "2024-03-05 00:00 to 00:10 (UTC-08:00). The rest of the window has no data." in io.texts'
}

@test "one busy target of a thousand still shows" {
    look '
picture = Picture("fs/wide/2024-03-05/heatmap.svg")
assert picture.bitmaps[0].darkest() == [(249, 7)]
assert "1000 targets; a row is the busiest of 4" in picture.texts'
}

@test "a long name gets room, and the narrower map still has a pixel for each column" {
    look '
picture = Picture("fs/named/2024-03-05/heatmap.svg")
assert "nsd-server-01.example.org:lun7" in picture.texts
read, width = picture.bitmaps[0], float(picture.root.find(SVG + "svg").get("width"))
assert len(read.rows[0]) == 360 < width < WIDTH and read.darkest() == [(0, 270)]
assert "A column is 4 min, and shows its busiest 5 s." in picture.texts'
}

@test "one busy rank of 65,536 still shows, at its own rate" {
    cmp "$MNT"/jobs/1/darshan/heatmap.svg "$MNT"/jobs/1/darshan/logs/*/heatmap.svg
    (($(wc -c <"$MNT/jobs/1/darshan/heatmap.svg") < 1000000))
    look '
picture = Picture("jobs/1/darshan/heatmap.svg")
written = picture.bitmaps[1]
assert written.darkest() == [(128, 5)] and written.rows[128][5] == len(written.palette) - 1
assert picture.texts[-3] == "1 GiB/s" and "busiest of 256 ranks" in picture.texts[-1]'
}

@test "fullness.svg has the peak, the gap and the OST without figures" {
    look '
picture = Picture("fs/lab/2024-03-05/fullness.svg")
x, y = top_of(picture.paths(stroke="#d55e00")[0])
assert x == 15 / 24 and abs(picture.value_at(y, "0", "100%") - 95) < 0.1
assert picture.gaps() == [(0.25, 0.5)], picture.gaps()
assert "fullest OST0001, 50.0%; emptiest OST0000, 20.0%" in picture.texts
assert "Hatched: no figures from 1 of the 3 OSTs." in picture.texts'
}

@test "the names of targets stay text" {
    look '
assert {"<b>\"\x27&", "\\x1b[31m"} <= set(Picture("fs/odd/2024-03-05/heatmap.svg").texts)
assert "<b>\"\x27&" in Page("fs/odd/2024-03-05/report.html").parts["by-target"]'
}

@test "a picture without a source is absent, and one of a damaged source fails" {
    absent "$MNT/fs/lab/2024-03-07/io.svg" "$MNT/fs/wide/2024-03-05/fullness.svg"
    [[ -d $MNT/jobs/2/darshan ]]
    absent "$MNT/jobs/2/darshan/heatmap.svg"
    fails_with 'Input/output error' cat "$MNT/fs/broken/2024-03-05/io.svg"
}

@test "a report says what it leaves out, and whether that is absent or damaged" {
    look '
page = Page("fs/wide/2024-03-05/report.html")
assert page.pictures == ["io", "targets"] and "Left out: the picture of fullness" in page.text
page = Page("fs/lab/2024-03-07/report.html")
assert not page.pictures and "no time series covers" in page.text
assert "UNKNOWN" in page.parts["health"]
page = Page("fs/broken/2024-03-05/report.html")
assert "Left out: the pictures of traffic, as a source cannot be read" in page.text
assert "broken.hdf5" not in page.parts["pictures"]
page = Page("jobs/2/report.html")
assert "Left out: I/O by rank" in page.text and "/scratch/user01/file.0" in page.parts["files"]'
    grep -q broken.hdf5 "$MNT/status/errors.log"
}

@test "with the time series' server down, a picture fails and the report has the rest" {
    jq --argjson port "$(free_port)" \
        'del(.hdf5_files) | .lmt_databases.lab = {host: "127.0.0.1", $port, database: "lab"}' \
        "$BATS_FILE_TMPDIR/site/tokiofs.conf" >"$BATS_FILE_TMPDIR/site/down.conf"
    mount_site -c "$BATS_FILE_TMPDIR/site/down.conf"
    fails_with 'No route to host' cat "$MNT/fs/lab/2024-03-05/io.svg"
    look '
page = Page("fs/lab/2024-03-05/report.html")
assert "Left out: the pictures of traffic, as a source is down or late" in page.text
assert page.pictures == ["fullness"], page.pictures'
}
