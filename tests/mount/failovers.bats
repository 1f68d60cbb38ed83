#!/usr/bin/env bats
# `lctl dl -t` logs.

load ../helpers
load ../lustre

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    lustre_site
    {
        echo "BEGIN $NOON"
        dl_table pair 2 2 3 3 4 4
        dl_table short 2 2 3 3 4
        dl_table bare 2 3 | cut -d @ -f 1 | sed 's/ 192.*//'
        dl_table down 2 3 | sed '/OST0001/s/UP/IN/'
        dl_table twice 2 3 && dl_table twice 2 4 | tac
        dl_table mdsonly
        echo "BEGIN $((NOON + 900))"
        echo "lctl: error: something else entirely"
        dl_table pair 2 2 3 3 3 3
    } | log 2024-03-05 ost-map.txt
    { echo "BEGIN $((NOON + 86400))" && dl_table pair 2 3 4 2 3 4 &&
        echo "BEGIN $((NOON + 87300))" && dl_table pair 2 3 4 2 3 | head -c -20; } |
        log 2024-03-06 ost-map.txt
    mount_site -c tokiofs.conf
}

@test "a failover in the last sample shows, also where it ties with the usual load" {
    diff - "$MNT/fs/pair/2024-03-05/failovers.csv" <<END
timestamp,finding,server,server_osts,usual_osts,targets
2024-03-05T12:15:00Z,overloaded,192.0.2.3,4,2,OST0002 OST0003 OST0004 OST0005
END
    same "$(rows "$MNT/fs/pair/2024-03-05/failover_counts.csv" 2-)" "3,2,0,0,0,0,1 2,2,0,1,4,4,2"
}

@test "the map is in order of target, once each" {
    diff - "$MNT/fs/twice/2024-03-05/ost_map.csv" <<END
timestamp,target,server,state,server_osts,nid
2024-03-05T12:00:00Z,MDT0000,192.0.2.1,ok,,192.0.2.1@tcp
2024-03-05T12:00:00Z,OST0000,192.0.2.2,ok,1,192.0.2.2@tcp
2024-03-05T12:00:00Z,OST0001,192.0.2.4,ok,1,192.0.2.4@tcp
END
}

@test "a server with fewer OSTs than usual is not overloaded" {
    same "$(wc -l <"$MNT/fs/short/2024-03-05/failovers.csv")" 1
}

@test "a device that is not up is a finding" {
    same "$(rows "$MNT/fs/down/2024-03-05/failovers.csv" 2-)" inactive,192.0.2.3,1,1,OST0001
}

@test "without addresses, failover is unknown rather than none" {
    for fs in bare mdsonly; do
        same "$(rows "$MNT/fs/$fs/2024-03-05/failovers.csv" 2-)" unknown,,,,
        same "$(rows "$MNT/fs/$fs/2024-03-05/failover_counts.csv" 2-)" ,,0,,,,
    done
}

@test "a sample that is still being written raises no false alarm" {
    same "$(rows "$MNT/fs/pair/2024-03-06/failover_counts.csv" 1,5)" 2024-03-06T12:00:00Z,0
}
