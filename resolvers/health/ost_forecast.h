/* ost_forecast.h: the days until each OST is full, by its own recent growth.
 *
 * Of the past it keeps one sample every few hours, and reads the earlier ones that it needs. */
#pragma once

#include "resolvers/fullness/fullness.h"
#include "resolvers/health/inputs.h"

struct ost_forecast *ost_forecast_new(const struct health_query *query);

/* Observes each OST of a sample of bytes, after health_begin_sample(). Samples come oldest first.
 */
void ost_forecast_observe(struct ost_forecast *forecast, const struct fullness_sample *sample);
