/* dump.h: what Intel's Data Center Tool reports about a machine's SSDs at one time.
 *
 * A dump is a folder or tarball of the tool's text, as NODE/ANY_NAME, or JSON of serial number to
 * key to value. Keys are pytokio's. */
#pragma once

#include "common/bundle.h"
#include "common/map.h"
#include "common/scalar.h"

/* Input that exceeds either limit fails with EFBIG. */
#define ISDCT_MAX_DEVICES 100000
#define ISDCT_MAX_FIELDS 4000000 /* over all devices */

struct isdct_field {
    const char *key;
    struct scalar value;
};
struct isdct_fields VEC_OF(struct isdct_field);

struct isdct_device {
    const char *serial;
    struct isdct_fields fields; /* by key, each once */
};

struct isdct_dump {
    int64_t at_s;                     /* MISSING if nothing dates it */
    VEC(struct isdct_device) devices; /* by serial number */
};

/* A dump that is being read. Set `arena`, which holds the result, and `notes`; zero the rest. */
struct isdct_reader {
    struct arena *arena;
    struct notes *notes;

    struct isdct_dump dump;
    struct map serials, labels;
    struct names keys; /* one for each label */
    size_t field_count;
    int64_t stamp_s, oldest_mtime_s; /* 0 until one is known */
};

/* Adds a bundle's devices. Open the bundle with `keeps_empty`, because the name of an empty file
 * gives the dump's time. Fails with EIO, naming `name`, if the bundle has no device. */
int isdct_read(struct isdct_reader *reader, struct bundle *bundle, const char *name,
               struct error *err);

/* Merges the fields that different files gave for each device, and adds the derived keys. */
struct isdct_dump isdct_finish(struct isdct_reader *reader);

const struct isdct_device *isdct_device(const struct isdct_dump *dump, const char *serial);
struct scalar isdct_value(const struct isdct_device *device, const char *key);

/* The key for one of the tool's labels: io_completion_queues for "IOCompletionQueues". */
char *isdct_key(struct arena *arena, struct slice label);
