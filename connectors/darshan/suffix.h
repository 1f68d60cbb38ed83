/* suffix.h: what the end of a file's name says about a Darshan log. */
#pragma once

#include "common/slice.h"

/* "x.darshan" for "x.darshan.gz". A name without such a suffix is returned as it is. */
struct slice darshan_uncompressed_name(struct slice name);

/* Whether it is named *.darshan_partial, compressed or not. */
bool darshan_is_named_unfinished(struct slice name);

/* Whether it is named that or *.darshan. */
bool darshan_is_named_log(struct slice name);
