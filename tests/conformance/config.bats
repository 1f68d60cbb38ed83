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

@test "a tab and an unquoted template in YAML are named, with their lines" {
    need_shared
    run -1 "$TOKIOFS" check -c "$SHARED/data/field2/config-tab.yaml"
    [[ $output == *config-tab.yaml:3:*"indented with a tab"* ]]
    run -1 "$TOKIOFS" check -c "$SHARED/data/field2/config-percent.yaml"
    [[ $output == *config-percent.yaml:2:*"quote a value that starts with %"* ]]
}
