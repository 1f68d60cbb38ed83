/* esnet.h: the traffic between sites and ESnet. Each site is a set of router interfaces, read
 * through `esnet_series` with the site's name for a file system's: what goes into ESnet is
 * SERIES_READ_RATES, and what comes out is SERIES_WRITE_RATES. */
#pragma once

#include "common/out.h"
#include "connectors/esnet.h"
#include "resolvers/series/provider.h"

/* It is in no list of providers, as it has sites and not file systems. */
extern const struct series_provider esnet_series;

/* Minima and maxima are extra datasets, so that nothing adds them up to bytes. */
extern const struct esnet_dataset {
    enum series_id id;
    const char *extra;
} esnet_datasets[ESNET_RATES];

/* Whether the config asks for that rate, as it always does for the averages. */
bool esnet_has_rate(const struct config *config, enum esnet_rate rate);

/* Writes what the service has of `site` in `window`, as a file for `esnet_snmp_files`. Returns 1,
 * or 0 with nothing written if the site is not read from the service. The window is held in memory,
 * so save a day at a time. */
int esnet_save(struct request *req, const char *site, struct window window, struct out *out,
               struct error *err);
