/* top.txt: who is loading a file system, in 24 lines of at most 100 columns. */
#include "common/number.h"
#include "fs/render/markup.h"
#include "fs/views/job/paragraph.h"
#include "fs/views/storage/top.h"
#include "resolvers/jobstats/load_starts.h"

#include <math.h>

#define JOBS_SHOWN 15
#define LONGEST_NOTES 145 /* in characters, which wrap to three lines */
#define UNKNOWN "-"

/* The scheduler may show that two entries are one job, so a few more are ranked than are shown. */
#define JOBS_RANKED (2 * JOBS_SHOWN)

enum screen_column {
    JOBID,
    USER,
    ACCOUNT,
    NODES,
    LOAD,
    READ,
    WRITE,
    REQUESTS,
    METADATA,
    BUSIEST,
    SINCE,
    SCREEN_COLUMNS,
};

static const struct {
    const char *heading;
    size_t width;
    bool is_number;
} columns[SCREEN_COLUMNS] = {
    [JOBID] = { "JOBID", 16 },          [USER] = { "USER", 10 },
    [ACCOUNT] = { "ACCOUNT", 10 },      [NODES] = { "NODES", 5, true },
    [LOAD] = { "LOAD%", 5, true },      [READ] = { "READ/s", 6, true },
    [WRITE] = { "WRITE/s", 7, true },   [REQUESTS] = { "REQ/s", 6, true },
    [METADATA] = { "META/s", 6, true }, [BUSIEST] = { "BUSIEST", 7 },
    [SINCE] = { "SINCE", 12 },
};

static void write_line(struct out *out, const char *const cells[SCREEN_COLUMNS])
{
    AUTO_ARENA struct arena scratch = { 0 };
    for (enum screen_column i = 0; i < SCREEN_COLUMNS; i++) {
        const char *text =
            elided(&scratch, cells[i] && *cells[i] ? cells[i] : UNKNOWN, columns[i].width, "~");
        const int blanks = (int)(columns[i].width - character_count(text));
        if (i == SINCE)
            out_printf(out, "%s\n", text);
        else if (columns[i].is_number)
            out_printf(out, "%*s%s ", blanks, "", text);
        else
            out_printf(out, "%s%*s ", text, blanks, "");
    }
}

/* In five characters at most, and one word: 0, 0.02, 640, 1.50G. NULL if it is unknown. */
static const char *short_figure(struct arena *arena, double figure, double base)
{
    const char *const prefixes[] = { "", base == 1000 ? "k" : "K", "M", "G", "T", "P", "E" };
    if (!isfinite(figure))
        return NULL;
    if (figure < 0.005)
        return figure > 0 ? "<0.01" : "0";
    size_t prefix = 0;
    for (; figure >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        figure /= base;
    const int decimals = figure < 9.995 ? 2 : figure < 99.95 ? 1 : 0;
    return arena_printf(arena, "%.*f%s", decimals, figure, prefixes[prefix]);
}

static double rate_of(int64_t amount, const struct jobstats_ranking *ranking)
{
    const int64_t length_s = ranking->sampled.end_s - ranking->sampled.start_s;
    return amount == MISSING || length_s <= 0 ? (double)NAN : (double)amount / (double)length_s;
}

static void fill_rates(struct arena *arena, const struct jobstats_ranking *ranking,
                       const struct job_load *load, const char *cells[SCREEN_COLUMNS])
{
    const int64_t requests = job_load_measure(load, MEASURE_REQUESTS);
    cells[READ] = short_figure(arena, rate_of(load->read_bytes, ranking), 1024);
    cells[WRITE] = short_figure(arena, rate_of(load->write_bytes, ranking), 1024);
    cells[REQUESTS] = short_figure(arena, rate_of(requests, ranking), 1000);
    cells[METADATA] = short_figure(arena, rate_of(load->metadata_ops, ranking), 1000);
}

/* 18:05 on the day on which the samples end, and 03-04T18:05 on another. */
static const char *since_text(struct arena *arena, struct load_start start, int64_t end_s)
{
    if (start.at_s == MISSING)
        return NULL;
    const struct civil at = civil_of(start.at_s);
    const char *date = day_of(start.at_s) == day_of(end_s - 1)
                           ? ""
                           : arena_printf(arena, "%02d-%02dT", at.month, at.day);
    return arena_printf(arena, "%s%s%02d:%02d", start.may_be_earlier ? "<" : "", date, at.hour,
                        at.minute);
}

static void write_job(struct out *out, const struct jobstats_ranking *ranking,
                      const struct jobstats_entry *entry, struct load_start start)
{
    AUTO_ARENA struct arena arena = { 0 };
    const double load_pct = entry->shares.load_pct;
    const char *cells[SCREEN_COLUMNS] = {
        [JOBID] = entry->jobid,
        [USER] = entry->user,
        [ACCOUNT] = entry->account,
        [BUSIEST] = entry->busiest_target,
        [LOAD] = isnan(load_pct) ? NULL : arena_printf(&arena, "%.1f", load_pct),
        [SINCE] = since_text(&arena, start, ranking->sampled.end_s),
    };
    if (entry->node_count != MISSING)
        cells[NODES] = entry->node_count < 100000
                           ? arena_printf(&arena, "%d", (int)entry->node_count)
                           : short_figure(&arena, (double)entry->node_count, 1000);
    fill_rates(&arena, ranking, &entry->load, cells);
    write_line(out, cells);
}

static void write_totals(struct out *out, struct arena *arena,
                         const struct jobstats_ranking *ranking)
{
    const char *cells[SCREEN_COLUMNS] = { 0 };
    fill_rates(arena, ranking, &ranking->total, cells);
    for (enum screen_column i = READ; i <= METADATA; i++)
        cells[i] = cells[i] ? cells[i] : "unknown";
    out_printf(
        out, "Each second: %s bytes read, %s bytes written, %s requests, %s metadata operations\n",
        cells[READ], cells[WRITE], cells[REQUESTS], cells[METADATA]);
}

/* Returns false if it had to do without the times at which their loads began. */
static bool write_jobs(struct view *view, struct window window, struct jobstats_ranking *ranking,
                       struct out *out)
{
    const size_t all = ranking->entries.count + ranking->left_out;
    jobstats_sort_by_load(ranking);
    ranking->entries.count = MIN(ranking->entries.count, JOBS_SHOWN);

    /* In an incident, the jobs matter more than when they began. */
    struct load_start starts[JOBS_SHOWN];
    struct error err;
    const bool has_starts =
        load_starts_find(view->req, view_arg(view, "fs"), window, ranking, starts, &err) == 0;
    if (!has_starts)
        request_do_without(view->req, &err);

    const char *headings[SCREEN_COLUMNS];
    for (enum screen_column i = 0; i < SCREEN_COLUMNS; i++)
        headings[i] = columns[i].heading;
    out_char(out, '\n');
    write_line(out, headings);
    for (size_t i = 0; i < ranking->entries.count; i++)
        write_job(out, ranking, &ranking->entries.items[i],
                  has_starts ? starts[i] : (struct load_start){ MISSING });
    if (all == 0)
        out_str(out, "No job did anything.\n");
    if (all > ranking->entries.count)
        out_printf(out, "... and %s more, which are in top_jobs.csv\n",
                   human_count((int64_t)(all - ranking->entries.count)).text);
    return has_starts;
}

static void write_title(struct view *view, struct window sampled, struct out *out)
{
    const char *fs = elided(view->arena, view_arg(view, "fs"), 20, "~");
    const struct time_text end = time_text(sampled.end_s, TIME_LOCAL);
    if (sampled.start_s == sampled.end_s)
        out_printf(out, "%s: the first sample, at %s", fs, end.text);
    else
        out_printf(out, "%s: %s to %s", fs, time_text(sampled.start_s, TIME_LOCAL).text, end.text);
}

/* "40 s", "12 min", "5 h", "3 days" */
static const char *age_text(struct arena *arena, int64_t age_s)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = { { DAY_S, "days" }, { HOUR_S, "h" }, { MINUTE_S, "min" }, { 1, "s" } };
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && age_s < 2 * units[i].seconds)
        i++;
    return arena_printf(arena, "%d %s", (int)(age_s / units[i].seconds), units[i].name);
}

static int write_screen(struct view *view, struct window window,
                        const struct newest_interval *newest, struct out *out, struct error *err)
{
    struct ranking_query query = { view_arg(view, "fs"), window, .most = JOBS_RANKED };
    struct jobstats_ranking ranking;
    if (top_rank(view->req, &query, &ranking, err) < 0)
        return -1;
    const char *notes = ranking.notes;
    if (ranking.roles) {
        const char *age = age_text(view->arena, view->req->now_s - ranking.sampled.end_s);
        write_title(view, ranking.sampled, out);
        if (newest)
            out_printf(out, ", sampled %s ago", age);
        if (newest && newest->has_stopped)
            out_printf(out, "\nSAMPLES HAVE STOPPED: this is the load of %s ago, not of now.", age);
        out_char(out, '\n');
        write_totals(out, view->arena, &ranking);
        if (!write_jobs(view, query.window, &ranking, out))
            notes = arena_printf(view->arena, "earlier samples could not be read%s%s",
                                 notes ? "; " : "", notes ? notes : "");
    }
    if (notes)
        paragraph_write(out, "Note: ", elided(view->arena, notes, LONGEST_NOTES, " ... "));
    return 0;
}

static int window_text(struct view *view, struct out *out, struct error *err)
{
    return write_screen(view, view->window, NULL, out, err);
}

static int has_newest(struct view *view, struct error *err)
{
    return jobstats_ever_exist(view->req, view_arg(view, "fs"), err);
}

static int newest_text(struct view *view, struct out *out, struct error *err)
{
    struct newest_interval newest;
    const int found = jobstats_newest(view->req, view_arg(view, "fs"), &newest, err);
    if (found == 0)
        out_str(out, "NO SAMPLES: this file system has no recent job_stats.\n");
    return found <= 0 ? found : write_screen(view, newest.window, &newest, out, err);
}

const struct route top_screen_routes[] = {
    { "fs/{fs}/top.txt", "the jobs that load it most in the newest interval, on one screen",
      .exists = has_newest, .text = newest_text, .audience = AUDIENCE_ADMIN },
    { "fs/{fs}/{when}/top.txt", "the jobs that loaded it most, on one screen", .exists = top_exists,
      .text = window_text, .audience = AUDIENCE_ADMIN },
    { 0 },
};
