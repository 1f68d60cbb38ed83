/* globus.h: the site's Globus transfers, from GridFTP logs, Elasticsearch and its saved pages.
 * Each of these that is configured is read, and a transfer that several of them hold counts once.
 */
#pragma once

#include "connectors/gridftp.h"
#include "resolvers/request/request.h"

bool globus_is_configured(const struct config *config);

/* Appends the days with transfers, and sorts them. */
int globus_days(struct request *req, struct days *days, struct error *err);

/* Whether there are records of the days that `window` touches. Cheap enough for listings. */
int globus_exists(struct request *req, struct window window, struct error *err);

/* Gives the transfers that match to `sink`, in the order in which they ended. */
int globus_transfers(struct request *req, const struct transfer_filter *filter,
                     const struct transfer_sink *sink, struct error *err);

/* Writes what the server has of `window`, as a file for `globus_elasticsearch_files`. Returns 1, or
 * 0 with nothing written if there is no server. */
int globus_save(struct request *req, struct window window, struct out *out, struct error *err);
