#!/usr/bin/env bats
# `tokiofs check` on the published samples, which are old and sparse but rightly configured.

load ../helpers

@test "the one finding is that the site is an archive, and its line cures that" {
    need_shared
    cd "$BATS_TEST_TMPDIR"
    run -0 "$TOKIOFS" check -c "$SHARED/site/tokiofs.conf"
    found=$(grep -vE '^ok |^warning +mount |see below\)$' <<<"$output")
    same "$(wc -l <<<"$found")" 1
    contains "$found" 'after 2019-08-12' # the last record of hsi.log.gz

    ln -s "$SHARED"/site/{daily,darshan,db,logs} .
    sed "s/^{\$/{ ${found##* the config: }/" "$SHARED/site/tokiofs.conf" >tokiofs.conf
    run -0 "$TOKIOFS" check -c tokiofs.conf
    run -1 grep -vE '^ok |^warning +mount ' <<<"$output"
}
