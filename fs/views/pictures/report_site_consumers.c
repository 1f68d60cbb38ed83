/* The part of the site's report that ranks users, accounts and programs.
 *
 * job_stats count everyone's I/O, so they rank the users and the accounts where they can. Only
 * Darshan knows programs, so it ranks those where it can. */
#include "fs/render/bars.h"
#include "fs/views/pictures/report_site.h"
#include "fs/views/site/scoreboard.h"
#include "resolvers/catalog/catalog.h"
#include "resolvers/jobs/job.h"

#define ROWS_SHOWN 10

struct ranking {
    struct consumers consumers;
    const char *coverage; /* NULL if the source gave nothing */
    bool has_metadata;
};

static struct ranking load_jobstats(const struct report *report, struct window window)
{
    struct ranking ranking = { .has_metadata = true };
    struct error err;
    if (consumers_by_jobstats(report->req, window, &ranking.consumers, &err) < 0)
        report_do_without(report, "what job_stats counted", "there are none in this window", &err);
    else
        ranking.coverage = consumers_coverage(report->arena, &ranking.consumers);
    return ranking;
}

static struct ranking load_darshan(const struct report *report, struct window window,
                                   bool with_accounts)
{
    struct scoreboard board;
    struct error err = { ENOENT };
    if (catalog_has_logs(report->req, &(struct catalog_selection){ window }, &err) <= 0 ||
        scoreboard_load(report->req, window, with_accounts, &board, &err) < 0) {
        report_do_without(report, "what Darshan counted", "no log started in this window", &err);
        return (struct ranking){ 0 };
    }
    if (board.no_accounts) {
        report_do_without(report, "the accounts", NULL, board.no_accounts);
        board.scores[SCORE_ACCOUNTS].count = 0;
    }
    return (struct ranking){ consumers_by_darshan(report->arena, &board),
                             scoreboard_coverage(report->arena, &board) };
}

static void put_table(const struct report *report, const char *heading,
                      const struct ranking *ranking, enum consumer_kind kind)
{
    const struct consumer_list *list = &ranking->consumers.by[kind];
    struct bars bars = {
        heading,
        { { "Read", COLUMN_BYTES, BAR_READ },
          { "Written", COLUMN_BYTES, BAR_WRITE },
          { "Share of bytes", COLUMN_PERCENT, BAR_NONE },
          { ranking->has_metadata ? "Metadata operations" : NULL, COLUMN_COUNT, BAR_GREY } },
    };
    const struct consumer *most_metadata = list->items; /* it may have moved few bytes */
    vec_each(const struct consumer, one, list)
        if (one->metadata_ops > most_metadata->metadata_ops)
            most_metadata = one;
    vec_each(const struct consumer, one, list) {
        if (one - list->items >= ROWS_SHOWN && one != most_metadata)
            continue;
        *vec_push(report->arena, &bars.rows) =
            (struct bar_row){ shortened(report->arena, one->name, 40),
                              { real_of(one->read_bytes), real_of(one->write_bytes), one->bytes_pct,
                                real_of(one->metadata_ops) } };
    }
    bars_html(report->out, &bars);
}

static void put_source(const struct report *report, const char *subject,
                       const struct ranking *ranking)
{
    const char *notes = ranking->consumers.notes;
    html_aside(report->out,
               arena_printf(report->arena, "%s are from %s.%s%s%s", subject, ranking->coverage,
                            notes ? " Incomplete: " : "", notes ? notes : "", notes ? "." : ""));
}

void report_consumers(const struct report *report, struct window window)
{
    html_heading(report->out, "consumers", "Top users, accounts and programs");
    const bool has_scheduler = jobs_have_scheduler(report->req);
    const struct ranking jobstats = load_jobstats(report, window);
    const struct ranking darshan =
        load_darshan(report, window, has_scheduler && !jobstats.coverage);
    const struct ranking *people = jobstats.coverage ? &jobstats : &darshan;
    const struct ranking *programs = darshan.coverage ? &darshan : &jobstats;
    if (!people->coverage)
        return;

    put_source(report, people == programs ? "These tables" : "The users and the accounts", people);
    put_table(report, "User", people, CONSUMER_USERS);
    if (has_scheduler)
        put_table(report, "Account", people, CONSUMER_ACCOUNTS);
    else
        report_omit(report, "the accounts", "the site has no scheduler's records");
    if (people != programs)
        put_source(report, "The programs", programs);
    put_table(report, programs == &darshan ? "Program" : "Job name", programs, CONSUMER_PROGRAMS);
}
