/* paragraph.h: sentences wrapped for a terminal. */
#pragma once

#include "common/out.h"

/* Writes `lead` and then `text`, whose further lines are indented as far. */
void paragraph_write(struct out *out, const char *lead, const char *text);
