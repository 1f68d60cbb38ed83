/* check.h: what `tokiofs check` says of each file system's Prometheus. */
#pragma once

#include "resolvers/files/check.h"

void prometheus_check(struct checkup *checkup);
