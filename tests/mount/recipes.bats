# The commands and paths of the manual's recipes, run as they are printed.
load ../helpers

RECIPES=$ROOT/docs/recipes.md

setup_file() {
    demo_site --end 2024-03-06
    mount_site -c "$SITE/tokiofs.conf"
}

setup() {
    cd "$BATS_TEST_TMPDIR" && ln -s "$MNT" mnt
}

# run_recipes TOOL: under that heading, each sh block prints the text block that follows it.
run_recipes() {
    awk -v heading="## $1" '
        /^## /     { is_wanted = $0 == heading }
        /^```$/    { file = "" }
        file       { print >file }
        /^```sh$/   && is_wanted { file = ++count ".sh" }
        /^```text$/ && is_wanted { file = count ".out" }' "$RECIPES"
    local recipe
    for recipe in *.sh; do
        PATH=/usr/bin:$PATH bash -eo pipefail "$recipe" >printed
        diff -Z "${recipe%.sh}.out" printed
    done
}

@test "the awk recipes print what the manual shows" {
    run_recipes awk
}

@test "the jq recipes print what the manual shows" {
    run_recipes jq
}

@test "the sqlite3 recipes print what the manual shows" {
    need_program sqlite3
    run_recipes sqlite3
}

@test "the gnuplot recipe prints what the manual shows" {
    need_program gnuplot file
    run_recipes gnuplot
}

@test "the pandas recipes print what the manual shows" {
    run_recipes pandas
}

@test "the matplotlib recipe prints what the manual shows" {
    need_program file
    MPLBACKEND=agg MPLCONFIGDIR=$PWD run_recipes matplotlib
}

@test "the files that pytokio is pointed at have what it relies on" {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```json$/,/^```$/{/^```/d; s|/tokio/|mnt/|; p}' "$RECIPES" >site.json
    /usr/bin/python3 - <<'EOF'
import csv, datetime, json, os, sqlite3
import h5py, numpy as np

for template in json.load(open("site.json"))["hdf5_files"].values():
    paths = [datetime.date(2024, 3, day).strftime(template) for day in (4, 5)]
    assert not os.path.exists(datetime.date(2020, 1, 1).strftime(template))
    first, second = (h5py.File(path) for path in paths)
    assert first.attrs["version"] == "1" and first.attrs["end"] == second.attrs["start"]
    for name in "datatargets/readbytes", "datatargets/writebytes", "dataservers/cpuload":
        times, columns = first[name].parent["timestamps"][:], first[name].attrs["columns"]
        assert times.dtype == np.int64 and len(set(np.diff(times))) == 1
        assert first[name].shape == (len(times), len(columns)) and columns.dtype.kind == "S"
        assert list(columns) == list(second[name].attrs["columns"])

gap = h5py.File("mnt/fs/scratch/2024-03-01/series/timeseries.hdf5")["datatargets/readbytes"][:]
assert np.signbit(gap).any() and not gap[np.signbit(gap)].any() and not np.isnan(gap).any()

rows = csv.DictReader(open("mnt/users/user05/2024-03-05/summaries.epoch.csv"))
run, = (row for row in rows if row["darshan_app"].endswith("turbulence_dns"))
assert run["darshan_biggest_write_fs"].startswith("/scratch")
for key in """index _datetime_start _datetime_end darshan_biggest_write_api_bytes fs_tot_gibs_read
        darshan_biggest_read_api_bytes darshan_total_gibs_posix darshan_agg_perf_by_slowest_posix
        fs_tot_gibs_written fs_max_oss_cpu fs_ave_mds_cpu fs_tot_open_ops
        fshealth_ost_most_full_pct topology_job_max_radius""".split():
    assert float(run[key]) >= 0, key

# pytokio opens the index without asking for it to be read-only.
assert sqlite3.connect("mnt/days/2024-03-05/darshan_index.sqlite3").execute("""
    SELECT count(*) FROM headers JOIN summaries USING (log_id) JOIN mounts USING (fs_id)
    WHERE bytes_read + bytes_written > 0 AND length(username || exename || filename || mountpt)
        AND fsname = 'scratch'""").fetchone()[0] > 0
EOF
}

@test "no recipe stands under a heading that is not run" {
    same "$(awk '/^## / { heading = $2 } /^```sh$/ { print heading }' "$RECIPES" | uniq | xargs)" \
        'awk jq sqlite3 gnuplot pandas matplotlib'
}

@test "every path that replaces a pytokio command exists" {
    local path paths job
    job=$(jq -r .roles.slow_ost "$SITE/story.json")
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    mapfile -t paths < <(sed -n '/^## From pytokio/,$p' "$RECIPES" | grep -o '`[^` ]*/[^` ]*`' |
        sed -e 's/`//g; s/<name>/scratch/; s/<site>/example/; s/<user>/user02/' \
            -e "s/<id>/$job/; s/<when>/2024-03-04..2024-03-05/" | sort -u)
    ((${#paths[@]} > 40))
    for path in "${paths[@]}"; do
        [[ -e mnt/$path ]] || { echo "missing: $path" && false; }
    done
}

@test "the manual's picture is what its command makes" {
    local path
    path=$(sed -n 's|^    build/tokiofs cat -c site/tokiofs.conf \(.*\) >docs/images/traffic.svg$|\1|p' \
        "$ROOT/docs/pictures.md")
    same_bytes <(xmllint --xpath '//*[local-name() = "text"]/text()' "mnt/$path") \
        <(xmllint --xpath '//*[local-name() = "text"]/text()' "$ROOT/docs/images/traffic.svg")
}
