# tokiofs-demo by itself: its options, and its files as other programs read them.
load ../helpers

SMALL=(--days 1 --jobs-per-day 4 --osts 4 --step 300)
EVERY_FORM=(--with "lmt,h5lmt,lmt-dump,openmetrics")

generate() {
    "$BUILD/tokiofs-demo" "$@" >/dev/null
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "a seed and an end give the same bytes, on any number of cores and in any zone" {
    generate "${SMALL[@]}" "${EVERY_FORM[@]}" --end 2024-03-06T01:00 a
    one_core=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    TZ=Asia/Tokyo taskset -c "$one_core" "$BUILD/tokiofs-demo" "${SMALL[@]}" "${EVERY_FORM[@]}" \
        --end 2024-03-06T01:00 b
    diff -r a b
}

@test "a source is the same whichever others are written, and differs with the seed" {
    generate "${SMALL[@]}" --end 2024-03-06 --only lfs alone
    generate "${SMALL[@]}" --end 2024-03-06 --only sacct,lfs both
    generate "${SMALL[@]}" --end 2024-03-06 --only lfs --seed 2 other
    same "$(cd alone && find . -type f | sort | xargs)" \
        "./daily/2024-03-05/osts.txt ./story.json ./tokiofs.conf"
    cmp {alone,both}/daily/2024-03-05/osts.txt
    run -1 cmp -s {alone,other}/daily/2024-03-05/osts.txt
}

@test "the story ends now unless told otherwise" {
    before=$EPOCHSECONDS
    generate --days 1 --only sacct site
    end=$(jq .end_s site/story.json)
    ((end > before - 120 && end <= EPOCHSECONDS))
}

@test "every role has a job, however short the story and whenever it ends" {
    for end in 2024-03-06T00:00 2024-03-11T00:01 2024-11-04T23:59; do
        generate --days 1 --only sacct --end $end $end
        wanted=$(
            xargs <<END
aggressor array busy_mds contention failover filler full_ost little_io many_logs mds_storm metadata
misaligned no_collectives no_log odd_names over_quota random running single_stripe slow_ost small_requests
stdio straggler
END
        )
        same "$(jq -r '.roles | keys | join(" ")' $end/story.json)" "$wanted"
    done
}

@test "a healthy site has nothing planted" {
    generate --days 2 --end 2024-03-06 --only sacct --healthy site
    same "$(jq -c '[.troubles, .roles, .filesystems.scratch.healthy_days]' site/story.json)" \
        '[{},{},["2024-03-04","2024-03-05"]]'
}

@test "tiny logs: every ordinary job that has ended leaves one" {
    generate --days 1 --end 2024-03-06 --only darshan,jobsdb --healthy --tiny-logs \
        --jobs-per-day 200 site
    wanted=$(sqlite3 site/db/jobs.sqlite3 'SELECT count(*) FROM summary')
    ((wanted > 0))
    same "$(find site -name '*.darshan' | wc -l)" "$wanted"
    (($(find site -name '*.darshan' -size -2049c | wc -l) > 180))
}

@test "h5py finds the story's sums in both HDF5 forms, on a day of 25 hours" {
    generate "${SMALL[@]}" --end 2024-11-04 --only hdf5,h5lmt site
    /usr/bin/python3 - <<END
import json, h5py, numpy
want = json.load(open("site/story.json"))["filesystems"]["scratch"]["days"]["2024-11-03"]
cells = h5py.File("site/daily/2024-11-03/lfs01.hdf5")["datatargets/writebytes"]
assert cells.shape == (300, 4) and cells.compression_opts == 4
with h5py.File("guess.hdf5", "w") as guess:
    assert cells.chunks == guess.create_dataset("x", cells.shape, "f8", chunks=True).chunks
assert cells[:].sum() == want["write_bytes"]
assert numpy.signbit(cells[:, 0]).sum() == want["missing_rows"] > 0
rates = h5py.File("site/daily/2024-11-03/lfs01.h5lmt")["OSTWriteGroup/OSTBulkWriteDataSet"]
assert numpy.allclose(rates[:, 1:].T * 300, cells[:], rtol=1e-12)
END
}

@test "misuse is explained, and a folder with files in it is left alone" {
    fails_with "there is no source 'lustre'" generate --only lfs,lustre site
    fails_with "--days takes a number from 1 to 3660, not '0'" generate --days 0 site
    fails_with "--scheduler takes slurm, pbs, flux or lsf, not 'sge'" generate --scheduler sge site
    fails_with "--step must divide 300" generate --step 7 site
    fails_with "--end takes a time" generate --end 2024-02-30 site
    fails_with "Mars/Olympus" generate --timezone Mars/Olympus site
    fails_with "'--seed' needs a value" generate site --seed
    run -2 generate
    absent site

    mkdir site && echo mine >site/notes
    fails_with "site is not empty" generate site
    same "$(ls site)" notes
    fails_with "Not a directory" generate site/notes/below
}

@test "the HPSS report sums the day's logs" {
    generate --days 1 --end 2024-03-06 --only hpss site
    cd site/daily/2024-03-05
    logged=$({
        cut -f 5 hsi.log
        awk '{ print $8 }' hpss-ftp.log
    } | awk '{ sum += $1 } END { printf "%.1f %d", sum / 1e9, NR }')
    same "$(awk '$1 == "Total" { print $3, $4 }' daily_rpt_20240305 | uniq)" "$logged"
}
