#include "fs/render/micros.h"

#include <stdio.h>

void csv_time_us(struct csv *csv, int64_t at_us)
{
    const struct time_text whole = time_text(at_us / 1000000, csv->time_style);
    const int clock_size = (int)strnlen(whole.text, strlen("2018-01-28T00:00:05"));
    char text[2 * TIME_TEXT_MAX];
    snprintf(text, sizeof text, "%.*s.%06d%s", clock_size, whole.text, (int)(at_us % 1000000),
             whole.text + clock_size);
    csv_text(csv, text);
}
