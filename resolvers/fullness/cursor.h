/* cursor.h: the fullness at many moments, from one pass over the time series.
 *
 * Asked for each moment by itself, an archive would inflate the same chunks again and again. A
 * cursor reads nothing until the series are asked, and answers only in the ordinary case, in which
 * the last sample has every target. Any other moment is left to the provider's own search. */
#pragma once

#include "resolvers/fullness/fullness.h"

/* For bytes, at rising moments within `moments`. It lasts as long as `req`. */
struct fullness_cursor *fullness_cursor_new(struct request *req, const char *fs,
                                            struct window moments);

/* Whether it has the sample that the series would give for `at_s`. That is put in `arena`. */
bool fullness_cursor_at(struct fullness_cursor *cursor, int64_t at_s, struct arena *arena,
                        struct fullness_sample *sample);
