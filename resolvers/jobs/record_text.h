/* record_text.h: job records of any scheduler as text, which is how a snapshot keeps them.
 *
 * After a title line, each line is a record: NAME=VALUE for each field that is known, with tabs
 * between. A backslash or a control character in a value is written as \xHH. The names are those
 * of pack.h's fields. Later releases must read these files, and pass over names that they lack. */
#pragma once

#include "common/input.h"
#include "common/out.h"
#include "connectors/job_record.h"

void job_text_write(struct out *out, const struct job_records *records);

/* A dump_format's `read`. Any line that is no record is EIO, since tokiofs wrote the file. */
int job_text_read(struct input *in, struct job_sink sink, struct out *state, struct error *err);
