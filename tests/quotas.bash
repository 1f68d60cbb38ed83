# Writes logs of quotas for the tests: `load ../quotas`.

# shellcheck source=tests/lustre.bash
source "${BASH_SOURCE[0]%/*}/lustre.bash"

# quota_site [MEMBERS]: an empty site in the test's folder. FILES is its value of quota_files.
quota_site() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p daily logs
    cat >tokiofs.conf <<END
{
    "timezone": "UTC",
    "mount_to_fsname": {"^/scratch": "scratch", "^/gpfs": "project"},
    "fsname_to_backend_name": {"project": "gpfs0"},
    "quota_files": ${FILES:-\"daily/%Y-%m-%d/quota*\"},
    ${1:-}
}
END
}

# sample STAMP [NAME]: appends a BEGIN line and standard input to that day's log.
sample() {
    { echo "BEGIN $1" && cat; } | log "$(date -u -d "@$1" +%F)" "${2:-quotas.txt}"
}

# lfs_all KIND ROW...: `lfs quota -a` of /scratch. A ROW is NAME KIB [SOFT HARD GRACE [FILES...]].
lfs_all() {
    local row name used soft hard grace files
    echo "Disk $1 quotas"
    echo '      Filesystem  quota_id  kbytes   quota   limit   grace   files   quota   limit   grace'
    for row in "${@:2}"; do
        read -r name used soft hard grace files <<<"$row"
        echo "        /scratch $name $used ${soft:-1000} ${hard:-2000} ${grace:--} ${files:-5 0 0 -}"
    done
}

# mm_report ROW...: `mmrepquota -Y` of gpfs0. A ROW is TYPE ID NAME KIB [FILESET [IN_DOUBT [GRACE]]].
mm_report() {
    local row type id name used fileset doubt grace
    printf %s mmrepquota::HEADER:version:reserved:reserved:filesystemName:quotaType:id:name: \
        blockUsage:blockQuota:blockLimit:blockInDoubt:blockGrace: \
        filesUsage:filesQuota:filesLimit:filesInDoubt:filesGrace:remarks:quota:defQuota:fid:filesetname: $'\n'
    for row; do
        read -r type id name used fileset doubt grace <<<"$row"
        echo "mmrepquota::0:1:::gpfs0:$type:$id:$name:$used:1000:2000:${doubt:-0}:${grace:-none}:5:0:0:0:none:e:on:off::${fileset#-}:"
    done
}

show() {
    "$TOKIOFS" cat -c "${CONFIG:-tokiofs.conf}" "$@"
}

# The words of a text, on one line.
words() {
    show "$1" | tr -s ' \n' ' '
}
