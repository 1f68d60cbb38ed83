/* run_change.h: two runs side by side, for the files in compare/ and for `tokiofs compare`. */
#pragma once

#include "fs/render/json.h"
#include "resolvers/summary/run_change.h"

void run_change_text(struct out *out, const struct run_change *change);

/* Writes the members of an object that is already open. */
void run_change_json(struct json *json, const struct run_change *change);
