#!/usr/bin/env bats
# What becomes of tests that lack a server or data.

load ../helpers

# run_file FUNCTION [VARIABLE=VALUE...]: runs two tests, which miss something in that function.
run_file() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' "load '$ROOT/tests/helpers'" "$1() { missing 'a server'; }" \
        '@test "one" { false; }' '@test "two" { false; }' >lacking.bats
    run env -i PATH="${PATH#"$BATS_LIBEXEC:"}" TOKIOFS_TEST_SITES="$PWD" "${@:2}" \
        "$ROOT/tests/run-one" lacking.bats
}

@test "outside CI, each test is skipped and says why" {
    for function in setup setup_file; do
        run_file "$function"
        ((status == 0))
        [[ $(grep -c '^ok .*# skip needs a server$' <<<"$output") == 2 ]]
    done
}

@test "in CI, nothing is skipped" {
    for function in setup setup_file; do
        run_file "$function" CI=true
        ((status != 0))
        contains "$output" 'missing in CI: a server'
        lacks "$output" '# skip'
    done
}
