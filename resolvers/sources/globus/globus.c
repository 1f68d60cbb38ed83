#include "resolvers/sources/globus/globus.h"

#include "resolvers/files/dated_name.h"
#include "resolvers/files/file_set.h"
#include "resolvers/files/snapshot_writer.h"
#include "resolvers/servers/search_index.h"
#include "resolvers/sources/globus/sorter.h"

/* A start further back than this is a wrong clock, and must not fill the listing with days. */
#define MAX_LISTED_S (31 * DAY_S)

struct globus_settings {
    struct templates log_files;
    struct templates page_files;
    struct search_index index;
    int64_t longest_ms;
};

extern const struct source globus_source;

static const struct globus_settings *settings_of(const struct config *config)
{
    return config_of(config, &globus_source);
}

/* The two kinds of file. */

enum {
    LOGS,
    PAGES,
    FILE_KINDS
};

static int read_log(UNUSED struct request *req, struct input *in, void *sink, struct error *err)
{
    return gridftp_read_log(in, sink, err);
}

static int read_pages(struct request *req, struct input *in, void *sink, struct error *err)
{
    return es_read_saved(in, &(struct es_reader){ gridftp_take, sink }, &req->notes, err);
}

static file_read_fn *const readers[FILE_KINDS] = { [LOGS] = read_log, [PAGES] = read_pages };

static int mark_transfer(void *scan, const struct transfer *transfer, UNUSED struct error *err)
{
    const int64_t start_s = transfer->start_us / MICROS_PER_S;
    const int64_t end_s = transfer->end_us / MICROS_PER_S;
    if (end_s - start_s <= MAX_LISTED_S)
        for (int64_t at_s = start_s; at_s < end_s; at_s += DAY_S / 2)
            file_scan_mark(scan, at_s);
    file_scan_mark(scan, end_s);
    return 0;
}

static int scan_log(struct request *req, struct input *in, void *scan, struct error *err)
{
    return read_log(req, in, &(struct transfer_sink){ mark_transfer, scan }, err);
}

static int scan_pages(struct request *req, struct input *in, void *scan, struct error *err)
{
    return read_pages(req, in, &(struct transfer_sink){ mark_transfer, scan }, err);
}

/* A transfer is recorded when it ends, which may be long after the window that it overlaps. */
static struct file_set files_of(const struct config *config, size_t kind)
{
    const struct globus_settings *settings = settings_of(config);
    return (struct file_set){
        kind == LOGS ? "globus_log_files" : "globus_elasticsearch_files",
        { &globus_source, kind == LOGS ? &settings->log_files : &settings->page_files, NULL,
          TEMPLATE_ALL },
        .before_s = DAY_S,
        .after_s = settings->longest_ms / 1000,
        .scan_log = kind == LOGS ? scan_log : scan_pages,
    };
}

/* The server. */

static bool has_server(const struct config *config)
{
    return settings_of(config)->index.server.url != NULL;
}

static struct search search_of(const struct config *config)
{
    return (struct search){ &globus_source, "elasticsearch", &settings_of(config)->index };
}

static int64_t last_record_s(const struct config *config, struct window window)
{
    return window.end_s + settings_of(config)->longest_ms / 1000;
}

static int open_server(struct request *req, struct window window, struct es_index *index,
                       struct error *err)
{
    const struct search search = search_of(req->config);
    request_asked_until(req, last_record_s(req->config, window));
    return search_open(req, &search, index, err);
}

/* Questions. */

bool globus_is_configured(const struct config *config)
{
    const struct globus_settings *settings = settings_of(config);
    return settings->log_files.count || settings->page_files.count || has_server(config);
}

int globus_days(struct request *req, struct days *days, struct error *err)
{
    for (size_t i = 0; i < FILE_KINDS; i++) {
        const struct file_set set = files_of(req->config, i);
        if (file_set_days(req, &set, days, err) < 0)
            return -1;
    }
    if (!has_server(req->config))
        return 0;
    const struct search search = search_of(req->config);
    struct es_query all = gridftp_query(req->arena, NULL);
    if (search_days(req, &search, &all, GRIDFTP_END_FIELD, days, err) == 0)
        return 0;
    if (!days->count)
        return -1;
    request_do_without(req, err);
    return 0;
}

int globus_exists(struct request *req, struct window window, struct error *err)
{
    int found = 0;
    for (size_t i = 0; i < FILE_KINDS && !found; i++) {
        const struct file_set set = files_of(req->config, i);
        found = file_set_exists(req, &set, window, NULL, err);
    }
    if (found || !has_server(req->config))
        return found;

    const struct transfer_filter days = { whole_days(window) };
    const struct search search = search_of(req->config);
    struct es_query query = gridftp_query(req->arena, &days);
    return search_any(req, &search, &query, last_record_s(req->config, days.window), err);
}

struct selection {
    const struct transfer_filter *filter;
    struct spill *spill;
};

static int add_if_selected(void *context, const struct transfer *transfer, struct error *err)
{
    const struct selection *selection = context;
    if (!transfer_matches(transfer, selection->filter))
        return 0;
    return transfer_sorter_add(selection->spill, transfer, err);
}

static int read_everywhere(struct request *req, const struct transfer_filter *filter,
                           struct transfer_sink *sink, struct error *err)
{
    for (size_t i = 0; i < FILE_KINDS; i++) {
        const struct file_set set = files_of(req->config, i);
        if (file_set_read(req, &set, filter->window, readers[i], sink, err) < 0)
            return -1;
    }
    if (!has_server(req->config))
        return 0;
    struct es_index index;
    struct es_query query = gridftp_query(req->arena, filter);
    if (open_server(req, filter->window, &index, err) < 0)
        return -1;
    return es_scroll(&index, &query, &(struct es_reader){ gridftp_take, sink }, &req->notes, err);
}

int globus_transfers(struct request *req, const struct transfer_filter *filter,
                     const struct transfer_sink *sink, struct error *err)
{
    AUTO_SPILL struct spill spill = { &transfer_table };
    struct selection selection = { filter, &spill };
    struct transfer_sink selector = { add_if_selected, &selection };
    if (spill_open(&spill, err) < 0 || read_everywhere(req, filter, &selector, err) < 0)
        return -1;
    return transfer_sorter_drain(&spill, sink, err);
}

int globus_save(struct request *req, struct window window, struct out *out, struct error *err)
{
    if (!has_server(req->config))
        return 0;
    struct es_index index;
    struct es_query query = gridftp_query(req->arena, &(struct transfer_filter){ window });
    if (open_server(req, window, &index, err) < 0 || es_save(&index, &query, 1, out, err) < 0)
        return -1;
    return 1;
}

/* The source. */

static void check(struct checkup *checkup)
{
    const struct config *config = checkup->req->config;
    for (size_t i = 0; i < FILE_KINDS; i++) {
        const struct file_set set = files_of(config, i);
        file_set_check(checkup, &set);
    }
    if (has_server(config)) {
        const struct search search = search_of(config);
        struct es_query all = gridftp_query(checkup->req->arena, NULL);
        search_check(checkup, &search, &all, GRIDFTP_END_FIELD);
    }
}

static int setting_index(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct setting table[] = { SEARCH_INDEX_SETTINGS("\"dtn-dtn-log*\""), { 0 } };
    if (setting_object(reader, value, table, to) < 0)
        return -1;
    return search_index_finish(reader, value, to);
}

#define PEOPLE "everyone's transfers: users, hosts and file names"

static const struct setting settings[] = {
    { "globus_log_files", setting_templates, offsetof(struct globus_settings, log_files), NULL,
      "GridFTP transfer logs; every match is read", SNAPSHOT_COPY_FILES, PEOPLE },
    { "globus_elasticsearch", setting_index, offsetof(struct globus_settings, index), NULL,
      "a server, and its index of those logs' records", SNAPSHOT_LEAVE },
    { "globus_elasticsearch_files", setting_templates, offsetof(struct globus_settings, page_files),
      NULL, "saved pages of that index's documents; every match is read", SNAPSHOT_COPY_FILES,
      PEOPLE },
    { "globus_longest_transfer", setting_duration, offsetof(struct globus_settings, longest_ms),
      "1d", "how long after a window a transfer that overlaps it may end", SNAPSHOT_CARRY },
    { 0 },
};

static int print_pages(struct request *req, UNUSED const char *fs, struct window window,
                       struct out *out, struct error *err)
{
    return globus_save(req, window, out, err);
}

static int save(struct snapshot *snapshot, struct error *err)
{
    static const struct saved_replies replies = { "globus_elasticsearch_files", "globus", ".json",
                                                  PEOPLE, print_pages };
    return snapshot->has_globus
               ? snapshot_save_window(snapshot, &replies, NULL, snapshot->window, err)
               : 0;
}

extern const struct discovery globus_discovery;

const struct source globus_source = {
    .name = "globus",
    .doc = "Globus transfers from GridFTP logs, Elasticsearch or its saved pages",
    .settings = settings,
    .settings_size = sizeof(struct globus_settings),
    .check = check,
    .discovery = &globus_discovery,
    .save = save,
};
