/* log_gaps.h: how many logs an answer about many jobs had to do without. */
#pragma once

#include "common/base.h"

struct log_gaps {
    int64_t unreadable;
    int64_t indexed; /* known only from an index file, which has no records */
};
