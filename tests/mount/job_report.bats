# A job's report and the pictures of its trace, on logs whose every figure is known.
load ../helpers

setup_file() {
    local logs=$BATS_FILE_TMPDIR/logs/
    export TZ=UTC PYTHONPATH=$BATS_TEST_DIRNAME PYTHONDONTWRITEBYTECODE=1
    log() { "$TOOLS/darshan_log" "$@" "$logs" >/dev/null; }
    log jobid=1 segments=8 read_back=1 mpiio_s=10 files=3 read=$((2 << 20)) write=$((8 << 20))
    log jobid=2 nprocs=100000 segments=100000
    log jobid=3 nprocs=2 segments=2 trace_partial=1 partial=1
    log jobid=4 nprocs=1 bins=600
    log jobid=4 nprocs=2 segments=2 start=1709640060 pid=2
    log jobid=4 nprocs=2 segments=2 start=1709640120 pid=3
    log jobid=7 nprocs=1 segments=1 runtime=600
    log jobid=7 nprocs=1 segments=2 runtime=12 start=1709640100 pid=2 mount=/other
    log jobid=5 first_write=-5 first_write_s=-9
    log jobid=6 segments=1 mount='/<script>&"' exe='/bin/<b>app</b>'
    mount_site --darshan "$logs"
}

# look PYTHON: runs it in the mount's jobs/, with the readers of pictures.py.
look() {
    (cd "$MNT/jobs" && /usr/bin/python3 -c "from pictures import *
READ, WRITE, START = 1, 2, 4
def request(kind, columns):
    return [START | kind] + [kind] * (columns - 1)
$1")
}

@test "dxt.svg has each request of both layers at its rank, time and offset" {
    cmp "$MNT"/jobs/1/darshan/dxt.svg "$MNT"/jobs/1/darshan/logs/*/dxt.svg
    look '
picture = Picture("1/darshan/dxt.svg")
assert [text for text in picture.texts if " against " in text] == [
    f"{layer}: {view}" for view in ("rank against time", "offset against time", "rank against offset")
    for layer in ("MPI-IO", "POSIX")]
assert "8 reads (32.0 KiB), 8 writes (32.0 KiB)" in picture.texts
assert "Heaviest file: /scratch/user01/file.0" in picture.texts
turn, idle = request(WRITE, 90) + [0] * 45 + request(READ, 45), [0] * 180
for by_time, by_offset, stripes in picture.bitmaps[0::2], picture.bitmaps[1::2]:
    assert by_time.rows == [turn + turn] * 4
    assert by_offset.rows == [idle + turn] * 40 + [turn + idle] * 40
    assert stripes.rows[1] == ([0] * 45 + request(READ | WRITE, 45) + [0] * 90) * 2'
}

@test "a trace of 100,000 ranks is small, and says that it is merged" {
    (($(wc -c <"$MNT/jobs/2/darshan/dxt.svg") < 100000))
    look '
picture = Picture("2/darshan/dxt.svg")
text = " ".join(picture.texts)
assert "a row is 782 ranks. Requests that fall in the same cell are merged." in text
assert "no reads, 100,000 writes (391 MiB)" in text
assert picture.bitmaps[0].rows == [request(WRITE, 360)] * 128
assert "merged" not in " ".join(Picture("6/darshan/dxt.svg").texts)'
}

@test "a partial trace says so, and what it lacks is not drawn as zero" {
    look '
picture = Picture("3/darshan/dxt.svg")
assert "partial trace: no reads, 2 writes (8.00 KiB)" in picture.texts
assert any(text.startswith("Caution: the POSIX trace is partial") for text in picture.texts)
hatched = [box for box in picture.root.iter(SVG + "rect")
           if box.get("fill") == "url(#trace-missing)" and box.get("width") == "720"]
assert len(hatched) == len(picture.bitmaps) == 3
heatmap = Picture("3/darshan/heatmap.svg")
assert "at least 0 B read, 8.00 KiB written" in heatmap.texts
written = heatmap.bitmaps[1].rows[0]
assert min(written[:75]) > ZERO and set(written[75:]) == {MISSING}, written'
}

@test "heatmap.svg bins the trace of each log that has no heatmap" {
    look '
picture = Picture("1/darshan/heatmap.svg")
assert "32.0 KiB read, 32.0 KiB written" in picture.texts and "DXT trace" in " ".join(picture.texts)
written = [bin for bin, pixel in enumerate(picture.bitmaps[1].rows[0]) if pixel != ZERO]
assert written == [*range(0, 38), *range(75, 113)], written
picture = Picture("4/darshan/heatmap.svg")
assert "Some logs are drawn from the DXT trace" in " ".join(picture.texts)
starts = [[pixel != ZERO for pixel in row].index(True) for row in picture.bitmaps[1].rows]
assert starts == [100, 200, 200, 400, 400], starts'
}

@test "the traces of several logs share a clock, and a log without one has no dxt.svg" {
    local logs=("$MNT"/jobs/4/darshan/logs/*)
    same "$(find "${logs[@]}" -name dxt.svg | wc -l) of ${#logs[@]}" "2 of 3"
    absent "$MNT/jobs/5/darshan/dxt.svg"
    look '
picture = Picture("4/darshan/dxt.svg")
assert "4 ranks from 2 of the job\x27s 3 logs" in " ".join(picture.texts)
assert picture.bitmaps[0].rows == ([request(WRITE, 120) + [0] * 240] * 2 +
                                   [[0] * 240 + request(WRITE, 120)] * 2)'
}

@test "a heaviest file that was used briefly has a time axis of its own" {
    look '
picture = Picture("7/darshan/dxt.svg")
assert "Heaviest file: /other/user01/file.0" in picture.texts and "108 s" in picture.texts
assert picture.bitmaps[1].rows[-1] == request(WRITE, 120) + [0] * 240'
}

@test "the report has each layer's bytes, times, calls, sizes, order and files" {
    look '
page = Page("1/report.html")
assert page.pictures == ["ranks", "trace"]
assert page.table("Layer") == {"MPI-IO": ["0 B", "8.00 MiB", "0", "32", "4"],
                               "POSIX": ["6.00 MiB", "24.0 MiB", "6", "24", "3"]}
assert page.table("Mean time of a process") == {"MPI-IO": ["0 s", "10 s", "0 s"],
                                                "POSIX": ["0.75 s", "0.75 s", "0 s"]}
calls = page.table("Operation", "MPI-IO")
assert (calls["Collective writes"], calls["Independent writes"]) == (["32"], ["0"])
assert page.table("Operation", "POSIX")["Memory maps"] == ["unknown"]
assert page.table("Request size", "POSIX") == {"100 KiB to 1 MiB": ["6", "24"]}
assert page.table("Commonest size", "MPI-IO") == {"262,144 B (256 KiB)": ["32"]}
assert page.table("Order", "POSIX") == {"All": ["6", "24"], "Sequential": ["3", "21"],
                                        "… consecutive": ["3", "21"], "… after a gap": ["0", "0"]}
three = ["3", "8.00 MiB", "8.00 MiB"]
assert page.table("Files", "POSIX") == {"All": three, "Read and written": three, "Of one process": three}
assert page.table("File system") == {"/scratch": ["6.00 MiB", "24.0 MiB", "12 s", "3", "3", "3"]}
assert page.table("File")["/scratch/user01/file.0"][:3] == ["2.00 MiB", "8.00 MiB", "10 s"]
assert "names no file system at /scratch" in page.parts["filesystem"]'
}

@test "the report has the diagnosis's one run time, I/O time and rate" {
    look '
page = Page("1/report.html")
assert [page.facts[label] for label in ("Run time", "Time in I/O", "I/O rate")] == [
    ["60 s"], ["12 s"], ["2.48 MiB/s"]], page.facts
assert "I/O took 12 s of its 60 s" in page.parts["diagnosis"]
facts = Page("5/report.html").facts
assert facts["Time in I/O"][0].startswith("at least") and "I/O rate" not in facts'
}

@test "the report marks a partial layer, and gives an impossible figure as unknown" {
    look '
page = Page("3/report.html")
assert list(page.table("Layer")) == ["POSIX (partial)"] and "lower bounds" in page.parts["files"]
assert page.table("Module")["DXT_POSIX"][-1] == "1"
page = Page("5/report.html")
assert page.table("Layer")["POSIX"][:2] == ["0 B", "unknown"]
assert page.table("Mean time of a process")["POSIX"][:2] == ["0 s", "unknown"]'
}

@test "the names of files and programs stay text" {
    look '
name = "/<script>&\"/user01/file.0"
assert "Heaviest file: " + name in Picture("6/darshan/dxt.svg").texts
page = Page("6/report.html")
assert list(page.table("File")) == [name] and page.facts["Command"] == ["/bin/<b>app</b>"]'
}
