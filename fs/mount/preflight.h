/* preflight.h: whether this machine and this user can serve a mount, for `tokiofs check`. */
#pragma once

#include "resolvers/config/source.h"

/* Gives only warnings, since `tokiofs cat` and a private mount may do without what is lacking. */
void preflight_check(struct checkup *checkup);
