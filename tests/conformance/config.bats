#!/usr/bin/env bats
# pytokio's own site.json files load unchanged. They name a real host and the slurm provider, so
# nothing is read through them but /README.txt, which has no source.

load ../helpers

@test "pytokio's configs, and the sample site's, have no unknown key but one made up for its tests" {
    need_shared
    for config in "$SHARED"/data/records/config/*.json "$SHARED/site/tokiofs.conf"; do
        "$TOKIOFS" cat -c "$config" README.txt >"$BATS_TEST_TMPDIR/readme" 2>"$BATS_TEST_TMPDIR/said"
        run -1 grep -v 'site-tests.json:61: test_list: unknown key' "$BATS_TEST_TMPDIR/said"
        grep -q '^jobs/' "$BATS_TEST_TMPDIR/readme"
    done
}
