/* writer.h: makes a TOKIO Time Series file that pytokio and h5py can read.
 *
 * Datasets are filled top to bottom, a few megabytes being held at a time, and deflated on all
 * cores. The same data always gives the same bytes. */
#pragma once

#include "connectors/hdf5/archive.h"

struct tts_writer;
struct tts_dataset;

/* `extent` becomes the attributes `start` and `end`. Writing fails with EFBIG
 * past `limit_bytes`. */
struct tts_writer *tts_create(const char *path, struct window extent, int64_t limit_bytes,
                              struct error *err);

/* Starts a group, with a timestamp for each of `shape->rows`. `origin` may be NULL. */
int tts_begin_group(struct tts_writer *writer, const char *group, const char *origin,
                    const struct series_band *shape, struct error *err);

/* A dataset of the current group, valid until tts_end_group(). */
struct tts_dataset *tts_add_dataset(struct tts_writer *writer, enum series_id id,
                                    const struct names *columns, const char *unit,
                                    struct error *err);

/* tts_begin_group() and tts_add_dataset() in one, for an extra dataset. These come after all the
 * others. One whose rows are not those of its group gets timestamps of its own. */
struct tts_dataset *tts_begin_extra(struct tts_writer *writer, const char *extra,
                                    const struct archive_dataset *dataset, struct error *err);

/* Says in the attribute `left_out` what the file lacks. */
int tts_set_left_out(struct tts_writer *writer, const char *text, struct error *err);

/* Bands come in order, at the group's step. Rows that none of them has are missing. */
int tts_write(struct tts_dataset *dataset, const struct series_band *band, struct error *err);

int tts_end_group(struct tts_writer *writer, struct error *err);

/* The file is whole only once this has succeeded. */
int tts_finish(struct tts_writer *writer, struct error *err);

void tts_close(struct tts_writer **writer); /* accepts NULL */
#define AUTO_TTS CLEANUP(tts_close)
