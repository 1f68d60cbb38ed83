/* check.h: the checks that join several sources, and find what makes answers wrong although each
 * source can be read. docs/check.md has their rules and bounds. */
#pragma once

#include "resolvers/files/check.h"

/* Adds their findings. Call it once every source has run its own `check`. */
void check_site(struct checkup *checkup);
