/* stamp.h: the line that gives the time of a sample in a log. */
#pragma once

#include "common/slice.h"

enum stamp_kind {
    STAMP_NONE,
    STAMP_BEGIN, /* BEGIN 1709640000 */
    STAMP_DATE,  /* what `date` prints */
};

struct stamp {
    enum stamp_kind kind;
    int64_t at_s; /* MISSING if the time cannot be read, or can be read in two ways */
};

/* `line` is trimmed. `previous_s` (or MISSING) decides between the two passes of the autumn hour.
 */
struct stamp stamp_parse(struct slice line, int64_t previous_s);
