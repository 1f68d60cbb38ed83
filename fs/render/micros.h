/* micros.h: times that keep their fraction, for transfers that are often shorter than a second. */
#pragma once

#include "fs/render/csv.h"

/* csv_time() with six decimals. `at_us` is epoch microseconds, and not negative. */
void csv_time_us(struct csv *csv, int64_t at_us);
