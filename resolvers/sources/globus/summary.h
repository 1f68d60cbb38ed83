/* summary.h: what a window's transfers add up to, in all and by user, host and peer. */
#pragma once

#include "resolvers/sources/globus/globus.h"

#define GLOBUS_MAX_NAMES 1000000 /* users, hosts or peers in one window */

/* A transfer counts whole, and one that failed counts with the bytes that it moved. */
struct transfer_totals {
    int64_t records; /* listings included */
    int64_t failed;
    int64_t files[TRANSFER_NO_FILE]; /* by direction */
    uint64_t bytes[TRANSFER_NO_FILE];
};

struct transfer_share {
    const char *name; /* empty if the records gave none */
    struct transfer_totals totals;
};
struct transfer_shares VEC_OF(struct transfer_share);

enum {
    GLOBUS_BY_USER,
    GLOBUS_BY_HOST,
    GLOBUS_BY_PEER,
    GLOBUS_GROUPINGS
};

struct globus_summary {
    struct transfer_totals all;
    struct transfer_totals ended;                    /* within the window, so that windows add up */
    struct transfer_shares shares[GLOBUS_GROUPINGS]; /* most bytes first */
};

/* EFBIG if the bytes do not fit in 64 bits. */
int globus_summarize(struct request *req, const struct transfer_filter *filter,
                     struct globus_summary *summary, struct error *err);
