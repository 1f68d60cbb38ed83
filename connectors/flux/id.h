/* id.h: Flux's spellings of a job's id. tokiofs names the job in decimal. */
#pragma once

#include "connectors/job_id.h"

/* Reads 23689428992, ƒd6MWuu, fd6MWuu, 0x584000000 or 0000.0005.8400.0000. An id past 2^63 - 1 is
 * refused; an instance would have to run for 17 years to give one out. */
bool flux_id_number(struct slice text, int64_t *number);

/* The same, for a job_provider's `parse_id`. */
bool flux_id_parse(struct arena *arena, struct slice text, struct job_id *id);
