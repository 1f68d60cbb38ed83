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
