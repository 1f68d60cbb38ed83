/* clash.h: noticing two clusters whose series would pass for one file system's. */
#pragma once

#include "resolvers/sources/prometheus/selection.h"

/* Fails with EIO if the exporter's `clash` holds for long in the selection's window. */
int clash_check(const struct selection *selection, const struct exporter *exporter,
                struct error *err);
