/* clients.h: what a file must say of traffic that is a sum over clients. A client that is not
 * scraped adds nothing to such a sum, and one that was only partly seen adds an estimate. */
#pragma once

#include "resolvers/series/series.h"

struct clients {
    struct series *series; /* NULL if the traffic is no such sum, or all rows have been used */
    size_t row;
    char note[96];
};

/* Traffic that an archive has must not fail with a server that might know of its clients, so a
 * failure here is only logged. */
struct clients clients_open(struct request *req, const struct series_query *query);
void clients_close(struct clients *clients);
#define AUTO_CLIENTS CLEANUP(clients_close)

/* Sets `note` for the rows that start in `period`, which follows the last call's. It reads "the sum
 * over 19 to 20 client mounts; some are estimated", or is empty. */
int clients_describe(struct clients *clients, struct window period, struct error *err);
