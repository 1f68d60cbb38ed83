# Made-up records of the sources that live behind HTTP: `load ../web_samples`.

# transfer_line START END USER TYPE BYTES FILE [CODE [HOST]]: a line of a GridFTP log.
transfer_line() {
    printf 'DATE=%s HOST=%s PROG=globus-gridftp-server NL.EVNT=FTP_INFO START=%s USER=%s FILE=%s ' \
        "$2" "${8:-dtn01}" "$1" "$3" "$6"
    printf 'BUFFER=87040 BLOCK=262144 NBYTES=%s VOLUME=/ STREAMS=4 STRIPES=1 DEST=[192.0.2.7] ' "$5"
    printf 'TYPE=%s CODE=%s TASKID=none\n' "$4" "${7:-226}"
}

# 20240305120000.250000 as 2024-03-05T12:00:00.250Z
iso_of_stamp() {
    echo "${1:0:4}-${1:4:2}-${1:6:2}T${1:8:2}:${1:10:2}:${1:12:6}Z"
}

# transfer_document: the same arguments, as Elasticsearch has the record.
transfer_document() {
    printf '{"DATE":"%s","HOST":"%s","START":"%s","USER":"%s","FILE":"%s","BUFFER":87040,' \
        "$2" "${8:-dtn01}" "$1" "$3" "$6"
    printf '"PROG":"globus-gridftp-server","NL.EVNT":"FTP_INFO","BLOCK":262144,"NBYTES":%s,' "$5"
    printf '"VOLUME":"/","STREAMS":4,"STRIPES":"1","DEST":"192.0.2.7","TYPE":"%s","CODE":"%s",' \
        "$4" "${7:-226}"
    printf '"TASKID":"none","start_date":"%s","end_date":"%s"}\n' \
        "$(iso_of_stamp "$1")" "$(iso_of_stamp "$2")"
}

# sample_transfers transfer_line|transfer_document: six records, out of order. Five end on
# 2024-03-05 UTC, and the last runs into the next day.
sample_transfers() {
    "$1" 20240305130000.000000 20240305130004.000000 user02 STOR 9007199254740993 /data/big.tar
    "$1" 20240305120000.250000 20240305120010.750000 user01 RETR 1050 '/data/T=300 BUFFER=1 a,b.h5'
    "$1" 20240305140000.000000 20240305140000.000000 user01 STOR 0 =empty 226 dtn02
    "$1" 20240305150000.000000 20240305150000.020000 user01 MLSD 812 /data/
    "$1" 20240305160000.000000 20240305160002.000000 Guest-3 RETR 100 /data/cut 426
    "$1" 20240305235900.000000 20240306000100.000000 user02 RETR 120000 /data/late
}

# as_hits <DOCUMENTS: a JSON array of their hits.
as_hits() {
    echo "[$(sed 's/.*/{"_id":"x","_source":&}/' | paste -sd ,)]"
}

# search_reply TOTAL [MEMBERS] <DOCUMENTS: one page of a scroll.
search_reply() {
    local sound='"timed_out":false,"_shards":{"total":2,"successful":2,"failed":0}'
    echo "{\"_scroll_id\":\"scroll-1\",${2:-$sound},\"hits\":{\"total\":$1,\"hits\":$(as_hits)}}"
}

# collectd_document TIME HOST PLUGIN INSTANCE TYPE MEMBERS, on 2024-03-05 UTC.
collectd_document() {
    local kind=type_instance
    [[ $3 != disk ]] || kind=collectd_type
    printf '{"@timestamp":"2024-03-05T%sZ","hostname":"%s","plugin":"%s",' "$1" "$2" "$3"
    printf '"plugin_instance":"%s","%s":"%s",%s}\n' "$4" "$kind" "$5" "$6"
}

sample_collectd() {
    collectd_document 12:00:01.500 BB-10 disk nvme0n1 disk_octets '"read":0.30000000000000004,"write":5'
    collectd_document 12:00:02.000 BB-2 disk nvme0n1 disk_octets '"read":100,"write":0'
    collectd_document 12:00:12.000 BB-2 disk nvme0n1 disk_octets '"read":null,"write":7'
    collectd_document 12:00:29.999 BB-2 disk nvme0n1 disk_octets '"read":300,"write":9'
    collectd_document 12:00:02.000 BB-2 disk nvme0n1 disk_ops '"read":1.5,"write":2.5'
    collectd_document 12:00:03.000 BB-2 cpu 0 idle '"value":90'
    collectd_document 12:00:03.000 BB-2 cpu 1 idle '"value":70'
    collectd_document 12:00:03.000 BB-2 cpu 2 idle '"value":50'
    collectd_document 12:00:03.000 BB-2 cpu 0 user '"value":8'
    collectd_document 12:00:03.000 BB-2 cpu 0 steal '"value":1'
    collectd_document 12:00:04.000 BB-2 memory '' used '"value":4096'
}
