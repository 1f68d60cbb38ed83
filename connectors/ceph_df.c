#include "connectors/ceph_df.h"

#include "common/number.h"
#include "connectors/json_read.h"

/* The lines of one JSON document. Messages may come before and after it. */
struct document {
    struct out text;
    size_t first_line;
    int64_t depth; /* of the objects that are open */
};

static void add_line(struct document *document, struct slice line)
{
    bool is_in_string = false;
    for (size_t i = 0; i < line.size; i++) {
        const char c = line.data[i];
        is_in_string ^= c == '"';
        i += is_in_string && c == '\\';
        document->depth += is_in_string ? 0 : (c == '{') - (c == '}');
    }
    out_bytes(&document->text, line.data, line.size);
    out_char(&document->text, '\n');
}

/* The figure under `key` or, in releases before 14, under `old_key`; MISSING if there is none. */
static int64_t figure_of(const struct json_value *stats, const char *key, const char *old_key)
{
    const struct json_value *value = json_get(stats, key);
    const int64_t figure = json_as_int(value || !old_key ? value : json_get(stats, old_key));
    return figure >= 0 ? figure : MISSING;
}

/* {"name":"rbd","id":1,"stats":{"stored":2286,"bytes_used":524288,"max_avail":9123004416}} */
static bool read_pool(struct arena *arena, const struct json_value *pool, struct space_parts *pools)
{
    const struct json_value *stats = json_get(pool, "stats");
    struct space_part part = { json_get_text(pool, "name"),
                               { .used = figure_of(stats, "stored", "bytes_used"),
                                 .avail = figure_of(stats, "max_avail", NULL) } };
    if (!part.name || !*part.name || part.bytes.used == MISSING || part.bytes.avail == MISSING ||
        __builtin_add_overflow(part.bytes.used, part.bytes.avail, &part.bytes.total))
        return false;
    *vec_push(arena, pools) = part;
    return true;
}

/* {"stats":{"total_bytes":6431965184,"total_avail_bytes":3194527744,...},"pools":[...]} */
static int read_document(struct arena *arena, struct slice text, struct space_report *report,
                         struct error *err)
{
    const struct json_value *root = json_parse(arena, text, err);
    if (!root)
        return -1;
    const struct json_value *stats = json_get(root, "stats");
    const struct space_figures raw = {
        figure_of(stats, "total_bytes", NULL),
        figure_of(stats, "total_used_raw_bytes", "total_used_bytes"),
        figure_of(stats, "total_avail_bytes", NULL),
    };
    if (raw.total == MISSING || raw.used == MISSING || raw.avail == MISSING)
        return fail(err, EIO,
                    "expected the total, used and available bytes of `ceph df` in \"stats\"");
    *report = (struct space_report){ raw, NO_SPACE_FIGURES };
    json_each(pool, json_get(root, "pools")) {
        if (!read_pool(arena, pool, &report->pools))
            return fail(err, EIO,
                        "expected the name, stored bytes and max_avail of pool number %zu",
                        report->pools.count + 1);
        if (report->pools.count > SPACE_MAX_PARTS)
            return fail(err, EFBIG, "more than %d pools in one sample", SPACE_MAX_PARTS);
    }
    return 0;
}

static int refuse(struct stamped_log *log, const struct document *document, struct error *err)
{
    log->is_refused = err->code == EIO;
    return fail_within(err, "%s:%zu", error_path(log->in->name).text, document->first_line);
}

int ceph_df_read(struct stamped_log *log, struct arena *arena, struct space_report *report,
                 struct error *err)
{
    struct document document = { 0 };
    uint64_t host = 0;
    struct slice line;
    int more;
    *report = (struct space_report){ NO_SPACE_FIGURES, NO_SPACE_FIGURES };
    while ((more = stamped_log_line(log, &line, err)) > 0) {
        if (document.depth == 0 && !slice_starts(line, "{")) {
            stamped_log_reject(log, "the output of `ceph df -f json`");
            continue;
        }
        if (document.depth == 0 && report->bytes.total != MISSING && log->line.host == host)
            return stamped_log_refuse(
                log, "one run of `ceph df` after each line `BEGIN <epoch seconds>`", err);
        if (document.depth == 0)
            document = (struct document){ out_to_memory(arena), log->line.number };
        host = log->line.host;
        add_line(&document, line);
        const struct slice text = out_contents(&document.text);
        if (text.size > CEPH_DF_MAX_BYTES)
            return fail_at(err, EFBIG, log->in->name, log->line.number, "one sample has over %s",
                           human_bytes(CEPH_DF_MAX_BYTES).text);
        if (document.depth <= 0 && read_document(arena, text, report, err) < 0)
            return refuse(log, &document, err);
    }
    report->is_cut = log->has_ended && (document.depth > 0 || log->in->unfinished.size);
    if (more < 0 || document.depth == 0 || report->is_cut)
        return more;
    error_set(err, EIO, "the JSON that starts here has no end; mend or remove it");
    return refuse(log, &document, err);
}
