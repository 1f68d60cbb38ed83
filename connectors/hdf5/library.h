/* library.h: wrappers that give libhdf5 scoped handles, and errors as sentences. */
#pragma once

#include "common/error.h"
#include "common/slice.h"
#include "common/vec.h"

#include <hdf5.h>

void hdf5_release(hid_t *id); /* any kind of handle; accepts a failed one */
#define AUTO_HID CLEANUP(hdf5_release)

/* Sets the library up on first use, and returns access properties that take no file lock: locks
 * fail on Lustre without `flock` and on read-only exports, and would keep an archiver out. */
hid_t hdf5_file_access(void);

/* Fails with EIO: the sentence, then the library's own account of the last call, or the system's
 * if that was the cause. */
void hdf5_error(struct error *err, const char *format, ...) PRINTF_LIKE(2);
#define fail_hdf5(...) (hdf5_error(__VA_ARGS__), -1)

/* Attributes. Each gives 1, or 0 if `object` has no such attribute. Strings may be of fixed or
 * variable length. */
int hdf5_get_names(hid_t object, const char *attribute, struct arena *arena, struct names *names,
                   struct error *err);
int hdf5_get_text(hid_t object, const char *attribute, struct arena *arena, const char **text,
                  struct error *err);
int hdf5_get_int(hid_t object, const char *attribute, int64_t *value, struct error *err);

int hdf5_set_names(hid_t object, const char *attribute, const struct names *names,
                   struct error *err);
int hdf5_set_text(hid_t object, const char *attribute, const char *text, struct error *err);
int hdf5_set_int(hid_t object, const char *attribute, int64_t value, struct error *err);

/* Whether there is a link at `path`, such as "group/name", and at each step of the way. */
int hdf5_has(hid_t parent, const char *path, struct error *err);
