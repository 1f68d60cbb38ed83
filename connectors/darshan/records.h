/* records.h: a module's records, one at a time, in bounded memory, and in today's layout whatever
 * version wrote them.
 *
 *     AUTO_RECORDS struct darshan_records *records = darshan_records_open(log, DARSHAN_POSIX, err);
 *     const struct darshan_record *record;
 *     while ((more = darshan_next(records, &record, err)) > 0)
 *         opens = darshan_add(opens, record->values[POSIX_OPENS].i);
 *
 * Several modules of one log may be open at once. Close them before the log. */
#pragma once

#include "connectors/darshan/log.h"

#define DARSHAN_MAX_RECORDS 100000000 /* in one module of one log */
#define DARSHAN_MAX_COMPONENTS 4096   /* of one Lustre layout */
#define DARSHAN_MAX_STRIPES 262144    /* of one Lustre layout; also MDHIM servers */
#define DARSHAN_MAX_BINS 65536        /* of one heatmap record */

#define DARSHAN_SHARED (-1) /* the rank of a record that is merged over all ranks */

/* One extent of a Lustre file. What an old log does not record is -1. */
struct darshan_component {
    int64_t stripe_size;
    int64_t stripe_count;
    int64_t pattern;
    int64_t flags;
    int64_t start, end; /* an end of -1 is the end of the file */
    int64_t mirror_id;
    char pool[17];
    const int64_t *osts; /* a part of the layout's */
    size_t ost_count;
};

struct darshan_layout {
    const struct darshan_component *components;
    size_t component_count;
    const int64_t *osts; /* of all components in turn; -1 where Lustre has not chosen one yet */
    size_t ost_count;
};

/* Bin i covers [i, i + 1) widths from the start. A negative bin is unknown. */
struct darshan_heatmap {
    double bin_width_s;
    size_t bin_count;
    const int64_t *read_bytes;
    const int64_t *write_bytes;
};

/* What comes before the segments of a DXT record. */
struct darshan_trace {
    char host[65];
    int64_t write_count;
    int64_t read_count;
};

struct darshan_record {
    enum darshan_module module;
    uint64_t id;
    int64_t rank;     /* DARSHAN_SHARED, or up to INT32_MAX: not always below nprocs, so no index */
    double longest_s; /* no time in the record can be longer; see impossible.h */

    const union darshan_value *values; /* by the enums of counters.h, if the module has fields */
    struct darshan_layout layout;      /* LUSTRE */
    struct darshan_heatmap heatmap;    /* HEATMAP */
    struct darshan_trace trace;        /* DXT_POSIX and DXT_MPIIO */
    const int64_t *servers;            /* MDHIM */
    size_t server_count;
};

struct darshan_segment {
    bool is_write;
    int64_t index;  /* among the record's writes, or among its reads */
    int64_t offset; /* -1 if it was not traced */
    int64_t length;
    double start_s, end_s;
    bool has_thread;
    uint64_t thread;
};

/* A module that the log does not have, or that is skipped, gives no records. */
struct darshan_records *darshan_records_open(const struct darshan_log *log,
                                             enum darshan_module module, struct error *err);

void darshan_records_close(struct darshan_records **records); /* accepts NULL */
#define AUTO_RECORDS CLEANUP(darshan_records_close)

/* 1 with the next record, valid until the next call; 0 at the end; -1 on failure. A checksum comes
 * after the bytes it covers, so trust nothing until the end has been reached. `records` may be the
 * NULL of a failed opening, which fails here too and leaves `err` as it is. */
int darshan_next(struct darshan_records *records, const struct darshan_record **record,
                 struct error *err);

/* The same for the segments of the current DXT record: its writes, then its reads. */
int darshan_next_segment(struct darshan_records *records, struct darshan_segment *segment,
                         struct error *err);

/* The usual loop: opens, calls `visit` for each record until one fails, and closes. The log's
 * name is put before `visit`'s error. */
typedef int darshan_visit(void *context, const struct darshan_record *record, struct error *err);
int darshan_each(const struct darshan_log *log, enum darshan_module module, darshan_visit *visit,
                 void *context, struct error *err);
