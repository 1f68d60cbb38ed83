/* check.h: the `check` of the source. */
#pragma once

#include "resolvers/files/check.h"

void influxdb_check(struct checkup *checkup);
