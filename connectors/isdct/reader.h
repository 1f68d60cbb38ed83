/* reader.h: functions shared by the readers of a dump's two formats, text and JSON. */
#pragma once

#include "connectors/isdct/dump.h"

/* The device with that serial number, new if need be. Valid until the next call. */
struct isdct_device *isdct_find_or_add_device(struct isdct_reader *reader, struct slice serial,
                                              const struct input *in, struct error *err);

/* Neither `key` nor the value's text is copied. */
int isdct_add(struct isdct_reader *reader, struct isdct_device *device, const char *key,
              struct scalar value, const struct input *in, struct error *err);

/* The result of isdct_key(), computed once for each label and shared by all devices. */
const char *isdct_shared_key(struct isdct_reader *reader, struct slice label);

/* `text` is all of `in`, and `node` may be NULL. Each returns whether it found a device. */
int isdct_read_text(struct isdct_reader *reader, struct input *in, struct slice text,
                    const char *node, struct error *err);
int isdct_read_json(struct isdct_reader *reader, struct input *in, struct slice text,
                    struct error *err);
