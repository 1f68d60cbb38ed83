/* gridftp.h: Globus transfers, from a GridFTP server's transfer log or from the same records in
 * Elasticsearch. */
#pragma once

#include "connectors/elasticsearch/search.h"

/* What a record may say besides its times, in the log's own keys. */
enum transfer_number {
    TRANSFER_NBYTES, /* always there */
    TRANSFER_CODE,   /* the FTP reply: 226 is success */
    TRANSFER_STREAMS,
    TRANSFER_STRIPES,
    TRANSFER_BUFFER,
    TRANSFER_BLOCK,
    TRANSFER_NUMBERS,
};

enum transfer_text {
    TRANSFER_TYPE, /* the FTP verb; always there */
    TRANSFER_USER,
    TRANSFER_HOST,
    TRANSFER_DEST, /* the peer whichever way the data went, or several with commas between */
    TRANSFER_TASKID,
    TRANSFER_PROG,
    TRANSFER_EVENT,
    TRANSFER_VOLUME,
    TRANSFER_FILE,
    TRANSFER_TEXTS,
};

struct transfer {
    int64_t start_us, end_us;
    int64_t numbers[TRANSFER_NUMBERS];  /* MISSING if not given */
    struct slice texts[TRANSFER_TEXTS]; /* empty if not given */
};

enum transfer_direction {
    TRANSFER_IN, /* to the host that logged it */
    TRANSFER_OUT,
    TRANSFER_NO_FILE, /* a directory listing, say */
};

enum transfer_direction transfer_direction(const struct transfer *transfer);
bool transfer_has_failed(const struct transfer *transfer);
double transfer_duration_s(const struct transfer *transfer);  /* NAN if the clock went back */
double transfer_bytes_per_s(const struct transfer *transfer); /* NAN if it took no time */

/* The transfers that were under way at some time in `window`. NULL selects any user or type. */
struct transfer_filter {
    struct window window;
    const char *user;
    const char *type;
};

bool transfer_matches(const struct transfer *transfer, const struct transfer_filter *filter);

/* Where transfers go. The texts are valid only during the call. */
struct transfer_sink {
    int (*take)(void *context, const struct transfer *transfer, struct error *err);
    void *context;
};

/* Lines that cannot be parsed are rejected; a log without any transfer is EIO. */
int gridftp_read_log(struct input *in, const struct transfer_sink *sink, struct error *err);

/* For an es_reader whose context is a `struct transfer_sink`. */
es_take gridftp_take;

#define GRIDFTP_START_FIELD "start_date"
#define GRIDFTP_END_FIELD "end_date"

/* Selects at least what `filter` does, or with NULL everything. */
struct es_query gridftp_query(struct arena *arena, const struct transfer_filter *filter);
