/* sorter.h: transfers, sorted and rid of repeats in a `struct spill`. */
#pragma once

#include "cache/spill.h"
#include "connectors/gridftp.h"

extern const struct spill_table transfer_table;

/* Two records are one transfer if their times, host, user, type, peers, file and size agree. The
 * first is kept. */
int transfer_sorter_add(struct spill *spill, const struct transfer *transfer, struct error *err);

/* Gives them all to `sink`, by their end and then their start. */
int transfer_sorter_drain(struct spill *spill, const struct transfer_sink *sink, struct error *err);
