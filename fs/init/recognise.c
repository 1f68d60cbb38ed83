/* Tells which source's file this is, by the signs and parsers that the sources give. */
#include "fs/init/init.h"

#include "common/bundle.h"
#include "common/out.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <assert.h>
#include <pcre2.h>

#define SIGN_BYTES (64 * KIB)
#define HEAD_BYTES (2 * MIB)
#define STAMPED_BYTES (64 * MIB) /* of a log, in the search for its last sample */
#define STRANGE_MEMBERS 16       /* of a tarball, before it is given up */
#define KNOWN_MEMBERS 500
#define LAST_THOROUGH 256
#define SAMPLES 6 /* of a log; its file systems need not all be in the first */
#define MAX_RUNS 200000

static void free_code(void *code)
{
    pcre2_code_free(code);
}

bool expression_finds(struct survey *survey, const char *expression, struct slice subject,
                      struct slice *group)
{
    pcre2_code **code = survey_memory(survey, expression, sizeof(pcre2_code *));
    if (!*code) {
        *code = pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, PCRE2_MULTILINE,
                              &(int){ 0 }, &(size_t){ 0 }, NULL);
        assert(*code && "a source's sign is no regular expression");
        arena_defer(survey->arena, free_code, *code);
    }
    pcre2_match_data *match = pcre2_match_data_create(2, NULL);
    const int groups =
        pcre2_match(*code, (PCRE2_SPTR)subject.data, subject.size, 0, 0, match, NULL);
    if (group && groups > 1) {
        const size_t *ends = pcre2_get_ovector_pointer(match);
        *group = (struct slice){ subject.data + ends[2], ends[3] - ends[2] };
    }
    pcre2_match_data_free(match);
    return groups >= (group ? 2 : 0);
}

struct job_reader {
    struct specimen *specimen;
    VEC(struct sighted_run) runs;
    size_t records;
};

static int take_job(void *context, const struct job_record *record, UNUSED struct error *err)
{
    struct job_reader *reader = context;
    struct survey *survey = reader->specimen->survey;
    struct sighted_run run = { MISSING, { record->start_s, record->end_s } };
    reader->records++;
    if (record->system && !names_contain(&survey->systems, record->system))
        names_add(survey->arena, &survey->systems, arena_strdup(survey->arena, record->system));
    if (record->step || record->start_s == MISSING || record->end_s == MISSING)
        return 0;
    slice_to_i64(slice_of(record->raw_id ? record->raw_id : record->id), &run.number);
    *vec_push(reader->specimen->scratch, &reader->runs) = run;
    if (record->phase == JOB_PHASE_COMPLETED || !reader->specimen->format->is_filed_by_end)
        specimen_saw_time(reader->specimen, record->end_s);
    return 0;
}

/* A head may end in the middle of a record, so any record at all is proof enough. */
static int read_jobs_in_zone(struct job_reader *reader, const char *zone, struct error *err)
{
    struct specimen *specimen = reader->specimen;
    struct input *in = specimen_input(specimen, err);
    struct out state = out_to_memory(specimen->scratch);
    zone_use(zone);
    const int status =
        in ? specimen->format->read_jobs(in, (struct job_sink){ take_job, reader }, &state, err)
           : -1;
    return status < 0 && !reader->records && specimen->is_whole ? -1 : 1;
}

/* Times that move when they are read in another zone have none of their own. */
static int examine_jobs(struct specimen *specimen, struct error *err)
{
    struct survey *survey = specimen->survey;
    struct job_reader moved = { specimen }, utc = { specimen };
    read_jobs_in_zone(&moved, "UTC-1", err);
    specimen->span = (struct window){ 0 };
    if (read_jobs_in_zone(&utc, "UTC", err) < 0)
        return -1;
    const bool is_zoneless = utc.runs.count && moved.runs.count &&
                             utc.runs.items->window.start_s != moved.runs.items->window.start_s;
    specimen->span_has_zone = !is_zoneless && specimen->format->is_filed_by_end;
    vec_each(const struct sighted_run, run, &utc.runs)
        if (is_zoneless && run->number != MISSING && survey->zoneless_runs.count < MAX_RUNS)
            *vec_push(survey->arena, &survey->zoneless_runs) = *run;
    return 1;
}

static int examine_samples(struct specimen *specimen, struct error *err)
{
    struct input *in = specimen_input(specimen, err);
    if (!in)
        return -1;
    AUTO_STAMPED_LOG struct stamped_log log = stamped_log_start(in);
    int samples = 0, verdict = 0;
    for (struct error later; samples < SAMPLES && stamped_log_next(&log, &later) > 0;) {
        const int status = specimen->format->read_sample(specimen, &log, verdict ? &later : err);
        samples += status > 0;
        verdict = MIN(verdict, status);
    }
    return samples ? 1 : verdict;
}

/* Reads on until `head` has `size` bytes, or the file ends. */
static int read_head(struct input *in, struct out *head, int64_t size, struct specimen *specimen,
                     struct error *err)
{
    int status = 1;
    for (struct slice chunk; !specimen->is_whole && (int64_t)out_contents(head).size < size &&
                             (status = input_chunk(in, &chunk, err)) > 0;)
        out_bytes(head, chunk.data, chunk.size);
    specimen->is_whole |= status == 0;
    specimen->head = out_contents(head);
    return status < 0 ? -1 : 0;
}

/* The signs see neither a byte-order mark nor the difference between CRLF and LF. */
static struct slice text_for_signs(const struct specimen *specimen)
{
    struct slice start = slice_head(specimen->head, SIGN_BYTES);
    slice_eat(&start, "\xef\xbb\xbf");
    char *text = slice_dup(specimen->scratch, start), *to = text;
    for (size_t i = 0; i < start.size; i++)
        if (text[i] != '\r' || text[i + 1] != '\n')
            *to++ = text[i];
    return (struct slice){ text, (size_t)(to - text) };
}

static int confirm(struct specimen *specimen, bool is_in_tarball, struct error *err)
{
    const struct file_format *format = specimen->format;
    if (is_in_tarball && !format->reads_tarballs)
        return fail(err, EIO, "%s: must be unpacked", specimen->path);
    return format->read_jobs     ? examine_jobs(specimen, err)
           : format->read_sample ? examine_samples(specimen, err)
           : format->examine     ? format->examine(specimen, err)
                                 : 1;
}

static void recognise_member(struct survey *survey, struct seen_file *file, struct input *in)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct specimen blank = { survey, .scratch = &scratch, .path = file->path };
    struct out head = out_to_memory(&scratch);
    struct error err;
    if (read_head(in, &head, SIGN_BYTES, &blank, &err) < 0)
        file->problem = arena_strdup(survey->arena, err.text);
    const struct slice start = text_for_signs(&blank);

    discoveries_each(discovery) {
        rows_each(struct file_format, format, discovery->formats) {
            if ((file->format && format != file->format) ||
                !expression_finds(survey, format->sign, start, NULL))
                continue;
            read_head(in, &head, HEAD_BYTES, &blank, &err);
            struct specimen specimen = blank;
            specimen.format = format;
            specimen.span = file->span;
            const int status = confirm(&specimen, file->is_tarball, &err);
            if (status < 0)
                file->problem = arena_printf(survey->arena, "%s (it looks like one of %s)",
                                             err.text, format->key);
            if (status <= 0)
                continue;
            file->format = format;
            file->backend = specimen.backend ? specimen.backend : file->backend;
            file->targets = specimen.targets;
            file->needs_fs = specimen.needs_fs;
            file->span = specimen.span;
            file->span_has_zone = specimen.span_has_zone;
            file->rank = specimen.rank;
            return;
        }
    }
}

/* Only stamps in epoch seconds count, since others depend on the zone that is being sought. */
static void find_stamps(struct seen_file *file, int64_t limit_bytes)
{
    AUTO_BUNDLE struct bundle *bundle = bundle_open(file->path, (struct bundle_options){ 0 });
    struct specimen times = { 0 };
    struct bundle_member member;
    struct error err;
    if (bundle_next(bundle, &member, &err) <= 0)
        return;
    for (struct slice line; limit_bytes > 0 && input_line(member.in, &line, &err) > 0;) {
        int64_t at_s;
        limit_bytes -= (int64_t)line.size + 1;
        if (slice_eat(&line, "BEGIN ") && slice_to_i64(slice_trim(line), &at_s))
            specimen_saw_time(&times, at_s);
    }
    file->span = times.span;
}

/* Only the 1st, 2nd, 4th, 8th and so on of a format's files are read past their heads. */
static bool is_to_be_read_through(struct survey *survey, const struct file_format *format)
{
    size_t *count = survey_memory(survey, format->key, sizeof *count);
    ++*count;
    return *count <= LAST_THOROUGH && (*count & (*count - 1)) == 0;
}

void recognise_file(struct init *init, struct seen_file *file)
{
    struct survey *survey = &init->survey;
    AUTO_BUNDLE struct bundle *bundle = bundle_open(file->path, (struct bundle_options){ 0 });
    struct bundle_member member;
    struct error err;
    bool is_counted = false, is_thorough = false;
    for (int count = 0, most = STRANGE_MEMBERS; count < most; count++) {
        const int status = bundle_next(bundle, &member, &err);
        if (status < 0)
            file->problem = arena_strdup(survey->arena, err.text);
        if (status <= 0)
            break;
        file->is_tarball = strcmp(member.in->name, file->path) != 0;
        recognise_member(survey, file, member.in);
        if (file->format && !is_counted) {
            is_counted = true;
            is_thorough = is_to_be_read_through(survey, file->format);
            most = is_thorough ? KNOWN_MEMBERS : 0;
        }
    }
    if (file->format && file->format->read_sample) {
        find_stamps(file, is_thorough ? STAMPED_BYTES : SIGN_BYTES);
        file->span_has_zone = is_thorough;
    }
}
