/* sorter.h: any number of transfers, put in order and rid of repeats in bounded memory.
 * What does not fit goes to a nameless temporary file, in $TMPDIR or /var/tmp. */
#pragma once

#include "connectors/gridftp.h"

struct transfer_sorter;

struct transfer_sorter *transfer_sorter_open(struct arena *arena, struct error *err);
void transfer_sorter_close(struct transfer_sorter **sorter); /* accepts NULL */

/* Two records are one transfer if their times, host, user, type, peers, file and size agree. The
 * first is kept. */
int transfer_sorter_add(struct transfer_sorter *sorter, const struct transfer *transfer,
                        struct error *err);

/* Gives them all to `sink`, by their end and then their start. */
int transfer_sorter_drain(struct transfer_sorter *sorter, const struct transfer_sink *sink,
                          struct error *err);
