#!/usr/bin/env bats
# The assertions of helpers.bash fail when they should, and lint refuses those that cannot.

load ../helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "prints_nothing needs success and silence" {
    failing_pipeline() { false | cat; }
    prints_nothing true
    fails_with 'failed with status 1' prints_nothing false
    fails_with 'failed with status 1' prints_nothing failing_pipeline
    fails_with 'got: word' prints_nothing echo word
    fails_with 'got: warning' prints_nothing sh -c 'echo warning >&2'
}

@test "same, contains and lacks refuse the empty text that a failed command leaves" {
    local empty=
    same word word
    run -1 same word other
    fails_with 'is empty' same "$empty" "$empty"
    contains haystack hay
    run -1 contains haystack "$empty"
    lacks haystack needle
    fails_with 'expected not to find' lacks haystack hay
    fails_with 'nothing to search' lacks "$empty" needle
}

@test "same_bytes refuses a difference, two empty outputs and two equal failures" {
    echo word >file
    same_bytes file - <<<word
    same_bytes <(echo word) <(cat file)
    echo word | same_bytes - <(cat file)
    fails_with '> other' same_bytes file - <<<other
    fails_with 'No such file' same_bytes file nothing
    fails_with 'both sides are empty' same_bytes /dev/null - </dev/null
    equal_failures() { same_bytes <(cat file nothing) <(cat file nothing); }
    fails_with 'has failed' equal_failures
}

@test "absent takes no other error for absence" {
    touch file
    ln -s nothing link
    absent nothing nothing/else
    run -1 absent file nothing
    run -1 absent link
    fails_with 'Not a directory' absent file/below
}

@test "lint refuses each kind of weak assertion" {
    # The ~ in each sample keeps lint from refusing this file.
    while read -r sample; do
        printf '@test "a" {\n    %b\n}\n' "${sample//\~/}" >weak.bats
        fails_with 'weak.bats:2: ' "$ROOT/.ci/check-assertions" weak.bats
    done <<'END'
sa~me "$(a)" ""
sa~me "$(a)" ''
[ -~z "$(a)" ]
sa~me "$(a | wc -l)" 0
run ~! grep a b
run ~! a
sa~me "$(a)" "$(b)"
sa~me "$(a)" \\\n "$(b)"
[[ $(a) =~= $(b) ]]
di~ff <(a) <(b)
a | c~mp - b
run -1 gr~ep a <(b)
[[ $output !~= *a* ]]
[[ ! -~e a ]]
~! a | grep b
for a in $~("$TOKIOFS" ls); do
a # as in R~18
END
}

@test "lint accepts the strong forms" {
    cat >strong.bats <<'END'
is_quiet() {
    ! grep -q a b
}
END
    # shellcheck disable=SC2016 # a sample of a test
    printf '@test "a" {\n%s\n}\n' 'same "$(a)" "$((1 + 2))"' 'run -1 grep a b' '! a || b' >>strong.bats
    prints_nothing "$ROOT/.ci/check-assertions" strong.bats
}
