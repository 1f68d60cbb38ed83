#!/usr/bin/env bats
# The config's syntax, its search order, its overrides and its errors.

load ../helpers
load ../tiny_site

setup() {
    tiny_site
    expected "$FULLNESS" >want
    export XDG_CONFIG_HOME=$PWD/xdg
}

# works FILE: it describes the same site, without a word of complaint.
works() {
    "$TOKIOFS" cat -c "$1" "$FULLNESS" 2>&1 | same_bytes - want
}

# refused MESSAGE: of the config on standard input.
refused() {
    cat >bad.conf
    fails_with "$1" "$TOKIOFS" ls -c bad.conf
}

@test "comments, trailing commas, tabs, CRLF, a BOM and upper-case keys change nothing" {
    cat >odd.conf <<'END'
# a comment
/* another, with "quotes"
   and lines */ {
	"TimeZone": "UTC", // not a "string

	"_note": "pytokio's kind of comment, with // inside",
	"fsname_to_backend_name": {"heron": "heron01",},
	"LFSSTATUS_FULLNESS_FILES": [[{"any": "./daily/%F/osts.txt"}], "daily\/none",],
	"hdf5_files": null,
}
END
    works odd.conf
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' odd.conf; } >windows.conf
    works windows.conf
}

@test "YAML is read, with variables in unquoted scalars only" {
    cat >site.yaml <<'END'
# a comment
timezone: UTC
fsname_to_backend_name: &names
  heron: heron01
lfsstatus_fullness_files:
  - "$WHERE/quoted/%Y-%m-%d/osts.txt"
  - ${WHERE}/%Y-%m-%d/$WHAT.txt
END
    mkdir -p daily/quoted/2024-03-05 && df_sample "$NOON" heron01 9 >daily/quoted/2024-03-05/osts.txt
    WHERE=daily WHAT=osts works site.yaml
    sed -i 's/$/\r/' site.yaml
    WHERE=daily WHAT=osts works site.yaml
}

@test "relative paths start at the config's folder, whatever that is called" {
    folder='odd %Y [x]* name'
    mkdir "$folder" && mv daily logs tokiofs.conf "$folder"
    works "$folder/tokiofs.conf"
    cd / && "$TOKIOFS" ls -c "$BATS_TEST_TMPDIR/$folder/tokiofs.conf" fs/heron | grep -x 2024-03-05
}

@test "an error names file, line and key" {
    refused "bad.conf:3: live_ttl: expected a duration" <<<$'{\n\n"live_ttl": "soon"}'
    refused "bad.conf:2: timezone: unknown time zone 'Mars/Olympus'" <<<$'/*\n*/ {"timezone": "Mars/Olympus"}'
    refused "bad.conf:2: mount_to_fsname.^/a(: not a regular expression" <<<$'{"mount_to_fsname": {\n"^/a(": "a"}}'
    refused "bad.conf:1: fsname_to_backend_name: expected an object of strings, got a list" <<<'{"fsname_to_backend_name": []}'
    refused "bad.conf:2: after timezone: not valid JSON" <<<$'{"timezone": "UTC"\n"workers": 4}'
    refused "bad.conf:2: this string is never closed" <<<$'{\n"timezone": "UTC}'
    refused "bad.conf:1: this comment is never closed" <<<'{ /* '
    refused "bad.conf:2: workers: must be from 2" <<<$'timezone: UTC\nworkers: 0'
    refused "bad.conf:2: near cache_size: not valid YAML" <<<$'timezone: UTC\n cache_size: 1G'
    refused "expected an object of keys" <<<'just words'
    refused "nested more than 32 deep" < <(printf '[%.0s' {1..5000})
    refused "UTF-16" < <(iconv -t UTF-16 tokiofs.conf)
    fails_with "cannot read the config none.conf: No such file" "$TOKIOFS" ls -c none.conf
}

@test "an unknown or repeated key is a warning, with the nearest known one" {
    configure '"live_tll": 5, "workers": 3, "workers": 4'
    run -0 "$TOKIOFS" ls -c tokiofs.conf fs/heron
    contains "$output" "tokiofs.conf:6: live_tll: unknown key, ignored; the nearest is 'live_ttl'"
    contains "$output" "tokiofs.conf:6: workers: ignored, as line 6 sets it again"
    contains "$output" 2024-03-05
}

config_in_use() {
    "$TOKIOFS" check "$@" | awk '$2 == "config" { sub(/.*\//, "", $3); print $3; exit }'
}

@test "the search order is -c, TOKIOFS_CONFIG, PYTOKIO_CONFIG, then the user's folder" {
    [[ -e /etc/tokiofs.conf ]] || fails_with "no config found" "$TOKIOFS" ls
    mkdir -p xdg/tokiofs && touch a b c xdg/tokiofs/tokiofs.conf
    same "$(TOKIOFS_CONFIG=b PYTOKIO_CONFIG=c config_in_use -c a)" "a;"
    same "$(TOKIOFS_CONFIG=b PYTOKIO_CONFIG=c config_in_use)" "b;"
    same "$(PYTOKIO_CONFIG=c config_in_use)" "c;"
    same "$(PYTOKIO_CONFIG=c PYTOKIO_SKIP_CONFIG=1 config_in_use)" "tokiofs.conf;"
    TOKIOFS_CONFIG=gone fails_with "cannot read the config gone" "$TOKIOFS" ls
}

@test "pytokio's variables replace their keys, as JSON or as a string, also in a mount's workers" {
    mv daily moved
    PYTOKIO_LFSSTATUS_FULLNESS_FILES='moved/%Y-%m-%d/osts.txt' works tokiofs.conf
    PYTOKIO_LFSSTATUS_FULLNESS_FILES='["none", "moved/%F/osts.txt"]' mount_site -c tokiofs.conf
    cmp want "$MNT/$FULLNESS"
    # shellcheck disable=SC2016 # the message names the variable
    PYTOKIO_HDF5_FILES='{"a": ' fails_with '$PYTOKIO_HDF5_FILES:1:' "$TOKIOFS" ls -c tokiofs.conf
}

@test "the config to start from is sound, as it is and with every example switched on" {
    run -0 "$TOKIOFS" check -c "$ROOT/tokiofs.conf"
    contains "$output" "names no source"
    sed -E 's|^( *)// ( *[]"}])|\1\2|' "$ROOT/tokiofs.conf" >all.conf
    (($(diff all.conf "$ROOT/tokiofs.conf" | grep -c '^<') > 30))
    run -0 "$TOKIOFS" cat -c all.conf README.txt
    lacks "$output" warning:
}
