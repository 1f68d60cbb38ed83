#!/usr/bin/env bats
# The man pages and the completion that the program writes from its own tables.

load ../helpers
load ../tiny_site

setup() {
    tiny_site
}

page() {
    "$TOKIOFS" help "$1" >source
    MANWIDTH=200 LC_ALL=C man --warnings=w -l - <source 2>complaints
    prints_nothing cat complaints
}

# offered WORD...: what bash would offer for the last word.
offered() {
    # shellcheck disable=SC2016 # for the inner shell
    bash -uc 'eval "$("$0" help completion)"
        COMP_WORDS=("$0" "$@") COMP_CWORD=$#
        _tokiofs "$0"
        echo "${COMPREPLY[*]}"' "$TOKIOFS" "$@"
}

@test "every command and flag is in tokiofs(1), and is completed" {
    need_program man
    page tokiofs.1 >text
    commands=$("$TOKIOFS" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p' | grep .)
    for command in $commands; do
        grep -q "^ *tokiofs $command" text
        contains " $(offered "") " " $command "
        flags=$(offered "$command" --)
        usage=$("$TOKIOFS" "$command" --help)
        mapfile -t documented < <(grep -oP '^ +(-., )?\K--[a-z-]+' <<<"$usage")
        for flag in "${documented[@]}"; do
            grep -qF -- "$flag" text
            contains " $flags " " $flag "
        done
    done
    grep -qF -- '-R, --recursive' text
}

@test "every config key is in tokiofs.conf(5), with its default" {
    need_program man
    page tokiofs.conf.5 >text
    # shellcheck disable=SC2016 # Markdown's backquotes
    keys=$("$TOKIOFS" help config | sed -n 's/^| `\([a-z0-9_]*\)`.*/\1/p')
    contains "$keys" darshan_log_dirs
    for key in $keys; do grep -qE "^ +$key( |$)" text; done
    grep -A 1 '^ *live_ttl' text | grep -q 'Default: 30s'
}

@test "completion offers files, folders, topics and the tree's own paths" {
    same "$(offered mo)" mount
    same "$(offered mount -c tok)" tokiofs.conf
    same "$(offered mount --config = tok)" tokiofs.conf
    same "$(offered mount -c tokiofs.conf l)" logs
    same "$(offered help pa)" paths
    same "$(offered cat -c tokiofs.conf jobs/7/darshan/pe)" "$PERF"
    same "$(offered ls --darshan logs /jo)" /jobs
    prints_nothing offered cat -c absent.conf jo
}
