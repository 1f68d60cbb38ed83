/* Takes the place of this folder in a build without libhdf5. No file can be opened or created, so
 * the functions that need an open one are never called. */
#include "connectors/hdf5/archive.h"
#include "connectors/hdf5/writer.h"

struct archive *archive_open(const char *path, UNUSED struct notes *notes, struct error *err)
{
    error_set(err, EIO, "%s: this build has no HDF5", path);
    return NULL;
}

struct tts_writer *tts_create(UNUSED const char *path, UNUSED struct window extent,
                              UNUSED int64_t limit_bytes, struct error *err)
{
    error_set(err, EIO, "this build has no HDF5; the CSV files have the same data");
    return NULL;
}

void archive_close(UNUSED struct archive **archive)
{
}

const char *archive_path(UNUSED const struct archive *archive)
{
    abort();
}

const char *archive_layout_name(UNUSED const struct archive *archive)
{
    abort();
}

int archive_contents(UNUSED struct archive *archive, UNUSED struct archive_contents *contents,
                     UNUSED struct error *err)
{
    abort();
}

int archive_extras(UNUSED struct archive *archive, UNUSED struct archive_extras *extras,
                   UNUSED struct error *err)
{
    abort();
}

int archive_describe(UNUSED struct archive *archive, UNUSED enum series_id id,
                     UNUSED const char *extra, UNUSED const struct archive_dataset **dataset,
                     UNUSED struct error *err)
{
    abort();
}

size_t archive_band_rows(UNUSED const struct archive *archive, UNUSED enum series_id id,
                         UNUSED size_t row)
{
    abort();
}

int archive_read(UNUSED struct archive *archive, UNUSED enum series_id id, UNUSED size_t row,
                 UNUSED size_t rows, UNUSED double *cells, UNUSED struct error *err)
{
    abort();
}

int archive_read_column(UNUSED struct archive *archive, UNUSED enum series_id id, UNUSED size_t row,
                        UNUSED size_t rows, UNUSED size_t column, UNUSED double *cells,
                        UNUSED struct error *err)
{
    abort();
}

int tts_begin_group(UNUSED struct tts_writer *writer, UNUSED const char *group,
                    UNUSED const char *origin, UNUSED const struct series_band *shape,
                    UNUSED struct error *err)
{
    abort();
}

struct tts_dataset *tts_add_dataset(UNUSED struct tts_writer *writer, UNUSED enum series_id id,
                                    UNUSED const struct names *columns, UNUSED const char *unit,
                                    UNUSED struct error *err)
{
    abort();
}

struct tts_dataset *tts_begin_extra(UNUSED struct tts_writer *writer, UNUSED const char *extra,
                                    UNUSED const struct archive_dataset *dataset,
                                    UNUSED struct error *err)
{
    abort();
}

int tts_set_left_out(UNUSED struct tts_writer *writer, UNUSED const char *text,
                     UNUSED struct error *err)
{
    abort();
}

int tts_write(UNUSED struct tts_dataset *dataset, UNUSED const struct series_band *band,
              UNUSED struct error *err)
{
    abort();
}

int tts_end_group(UNUSED struct tts_writer *writer, UNUSED struct error *err)
{
    abort();
}

int tts_finish(UNUSED struct tts_writer *writer, UNUSED struct error *err)
{
    abort();
}

void tts_close(UNUSED struct tts_writer **writer)
{
}
