# Holds another build of tokiofs to the answers of the tests' own: `load answers`, after the helpers.

# shellcheck disable=SC2034 # for the tests
SMALL_SITE=(--end 2024-03-06 --days 1 --jobs-per-day 4 --step 300)

# answers PROGRAM CONFIG: prints every path, and then every text file. It leaves out the files about
# the present moment, such as the running job's, and the very long ones that only repeat a Darshan log.
# Numbers are cut after 12 decimals, since versions of glibc differ in the last bit of a logarithm.
answers() (
    set -o pipefail
    TOKIOFS_CACHE_DIR=$(mktemp -d "$(scope_dir)/cache.XXX")
    paths=$("$1" ls -R -c "$2") || exit
    running=$(jq -r .roles.running "${2%/*}/story.json")
    echo "$paths"
    grep -E '\.(csv|json|txt|svg|html)$' <<<"$paths" |
        grep -vE '^status/|^fs/([^/]+/)?(health|index|top)\.|/darshan/(logs/|counters\.csv)' |
        grep -v "^jobs/$running/" |
        xargs -d '\n' "$1" cat -c "$2" | perl -pe 's/\.\d{12}\K\d+//g'
)

# same_answers PROGRAM CONFIG
same_answers() {
    local expected actual
    expected=$(scope_dir)/expected actual=$(scope_dir)/actual
    answers "$TOKIOFS" "$2" >"$expected"
    answers "$1" "$2" >"$actual"
    grep -q 'OST000e was slow' "$expected"
    cmp "$actual" "$expected" || { diff "$actual" "$expected" | head -n 40 >&2 && false; }
    rm "$actual" "$expected"
}
