/* log.h: the logs of HPSS's gateways, one line an operation: HSI and HTAR share one, and FTP has
 * its own. Their times are the site's, and say when the operation ended. */
#pragma once

#include "common/calendar.h"
#include "common/input.h"

enum hpss_log {
    HPSS_HSI_LOG,
    HPSS_FTP_LOG,
    HPSS_LOGS
};

enum hpss_client {
    HPSS_HSI,
    HPSS_HTAR,
    HPSS_FTP,
    HPSS_PFTP,
};

enum hpss_flow {
    HPSS_READ,  /* HL: out of HPSS */
    HPSS_WRITE, /* LH: into it */
    HPSS_COPY,  /* HH: within it */
    HPSS_NO_FLOW,
};

/* A logged number, and the value of one unit in its last digit: 0.00 means "under 0.01". */
struct hpss_measure {
    double value, resolution;
};

/* A member that the kind of line lacks is MISSING, NAN or empty. */
struct hpss_record {
    int64_t end_s;
    struct slice fields; /* the line after its time, into which the other slices point */

    enum hpss_client client;
    struct slice opname;  /* LH, HL, HH, FR (rename) or FU (unlink) */
    struct slice command; /* HTAR's or FTP's own word: create, STOR_Cmd */
    struct slice user;    /* a number from HSI and HTAR, and a name from FTP */
    struct slice remote_host, remote_ftp_host;
    struct slice source_path, dest_path; /* HSI */
    struct slice hpss_path;              /* the others */
    int64_t bytes;                       /* for FU, the size of what was removed */
    int64_t return_code, client_pid, cos_id, account_id;
    struct hpss_measure latency_s, duration_s, bytes_per_s;
};

struct hpss_sink {
    int (*take)(void *context, const struct hpss_record *record, struct error *err);
    void *context;
};

/* Gives `sink` each record, in the log's order. Bad lines are rejected; a log without any record
 * is EIO. */
int hpss_read_log(struct input *in, enum hpss_log log, const struct hpss_sink *sink,
                  struct error *err);

/* Makes a record from its `end_s` and `fields`. Returns NULL, or what is wrong with them. */
const char *hpss_parse_fields(enum hpss_log log, int64_t end_s, struct slice fields,
                              struct hpss_record *record);

enum hpss_flow hpss_flow_of(const struct hpss_record *record);
