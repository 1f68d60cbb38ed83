/* kind.h: what a file system's data show of its kind. */
#pragma once

#include "resolvers/analysis/storage_kind.h"
#include "resolvers/fullness/fullness.h"

/* Never STORAGE_MAYBE_LUSTRE, which only the config can tell from the others. */
enum storage_kind storage_kind_of_sample(const struct fullness_sample *sample);

/* Whether the columns of a series are Lustre's targets. Others may be anything: disks, servers,
 * clients or pools. */
bool columns_are_of_lustre(const struct names *columns);
