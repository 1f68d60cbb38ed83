# Reads the health files: `load ../health`.

# verdict FOLDER: its status and findings on one line, as in "CRIT ost_full:CRIT failover:WARN".
verdict() {
    jq -r '[.status, (.findings[] | "\(.code):\(.status)")] | join(" ")' "$1/health.json"
}

# finding FOLDER CODE FILTER: applies a jq filter to that check's verdict, passed or not.
finding() {
    jq -r --arg code "$2" "(.findings + .passed)[] | select(.code == \$code) | $3" "$1/health.json"
}

# unchecked FOLDER CODE: why that check was not made.
unchecked() {
    jq -r --arg code "$2" '.unchecked[] | select(.code == $code) | .reason' "$1/health.json"
}

# metric FILE SERIES: its value.
metric() {
    SERIES=tokiofs_health_$2 awk 'index($0, ENVIRON["SERIES"] " ") == 1 { print $NF }' "$1"
}

# passed FOLDER: the codes of the checks that passed, on one line.
passed() {
    jq -r '[.passed[].code] | join(" ")' "$1/health.json"
}

# has_no_lustre_words PATH...: reads every text file there. None may have Lustre's words, and those
# for people may not have its codes either.
has_no_lustre_words() {
    python3 - "$@" <<'END'
import os, re, sys
words = r"\b(OSTs?|OSS(es)?|MDTs?|MDS(es)?|lfs|lctl)\b"
codes = r"|\b(ost|mdt)_|_(ost|mdt)\b"
paths = [path for path in sys.argv[1:] if not os.path.isdir(path)]
paths += [f"{folder}/{name}" for top in sys.argv[1:] for folder, _, names in os.walk(top) for name in names]
paths = [path for path in paths if not path.endswith((".hdf5", ".sqlite3", ".darshan"))]
assert paths
for path in paths:
    text = re.sub(r"base64,[^'\"]*", "", open(path).read())
    found = re.search(words + (codes if path.endswith((".txt", ".html", ".svg", ".prom")) else ""), text)
    assert not found, f"{path}: {text[max(found.start() - 60, 0):found.end() + 60]}"
END
}
