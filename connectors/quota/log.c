#include "connectors/quota/log.h"

#include "connectors/quota/gpfs.h"
#include "connectors/quota/lustre.h"

void quota_sample_add(struct quota_sample *sample, struct quota row)
{
    row.at_s = sample->log->at_s;
    if (sample->rows.count <= QUOTA_MAX_ROWS)
        *vec_push(sample->arena, &sample->rows) = row;
}

void quota_sample_lose(struct quota_sample *sample, const char *expected)
{
    const struct stamped_log *log = sample->log;
    if (!sample->loss.code)
        error_set_at(&sample->loss, EIO, log->in->name, log->line.number, "expected %s, got %s",
                     expected, error_quote(log->line.whole).text);
}

static void take_other_line(void *lustre, struct slice line)
{
    lfs_quota_take(lustre, line);
}

/* A quota may be printed twice, as by mmrepquota and mmlsquota. If its figures then differ in an
 * output that has no stamp, it is a second sample. */
static int expect_one_sample(struct quota_sample *sample, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map firsts = { 0 };
    for (size_t i = 0; i < sample->rows.count; i++) {
        const struct quota *row = &sample->rows.items[i];
        const struct slice key =
            slice_of(arena_printf(&scratch, "%u\n%s\n%s\n%s", row->kind, row->fs, row->name,
                                  row->fileset ? row->fileset : ""));
        const struct quota *first = &sample->rows.items[map_intern(&scratch, &firsts, key, i)];
        if ((first == row || memcmp(first->of, row->of, sizeof row->of) != 0) &&
            stamped_log_expect_once(sample->log, key, err) < 0)
            return -1;
    }
    return 0;
}

int quota_sample_read(struct quota_sample *sample, struct error *err)
{
    struct stamped_log *log = sample->log;
    struct lfs_quota_reader lustre = lfs_quota_start(sample);
    struct gpfs_reader gpfs = { log, sample->arena, .other_line = take_other_line,
                                .context = &lustre };
    for (int more; (more = gpfs_next(&gpfs, err)) != 0;) {
        if (more < 0 && !log->is_refused)
            return -1;
        if (more < 0)
            quota_sample_lose(sample, "a HEADER line before this record");
        else
            mmquota_take(sample, &gpfs);
        log->is_refused = false;
    }
    lfs_quota_finish(&lustre);
    if (sample->rows.count > QUOTA_MAX_ROWS)
        return fail_at(err, EFBIG, log->in->name, log->in->line,
                       "more than %d quotas in one sample", QUOTA_MAX_ROWS);

    sample->has_heading |=
        gpfs_has_header(&gpfs, "mmrepquota") || gpfs_has_header(&gpfs, "mmlsquota");
    if (!sample->loss.code && log->has_ended && slice_trim(log->in->unfinished).size)
        error_set_at(&sample->loss, EIO, log->in->name, log->in->line + 1,
                     "the last line has no end yet, and is withheld");
    vec_each(struct quota, row, &sample->rows)
        row->is_beside_loss = sample->loss.code != 0;
    return log->blocks == 1 ? expect_one_sample(sample, err) : 0;
}
