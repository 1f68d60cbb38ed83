/* Who did the most I/O: scoreboard.txt, usage.csv and top_*.csv. */
#include "fs/views/site/scoreboard.h"

#include "common/number.h"
#include "fs/views/site/days.h"
#include "resolvers/jobs/job.h"

#include <inttypes.h>
#include <math.h>

#define ROWS_SHOWN 10

struct score_row {
    struct score score;
    const char *notes;
    const char *rank, *name; /* for scoreboard.txt */
    const char *coverage;
    double logged_pct;
    const char *source; /* for top_accounts.csv, like the next */
    int64_t metadata_ops;
};

/* clang-format off */
#define SCORE(type, field) CELL(type, struct score_row, score.field)
#define TOTALS \
    { "read_bytes", "read through POSIX and STDIO", SCORE(BYTES, read_bytes) }, \
    { "write_bytes", "written likewise", SCORE(BYTES, write_bytes) }, \
    { "logs", "how many logs that is from", SCORE(COUNT, logs) }
#define USER \
    { "user", "the uid's account, else the user in the logs' names, else the uid", \
      SCORE(PLAIN, user) }
#define FILESYSTEM \
    { "filesystem", "by mount_to_fsname, else the mount point; UNKNOWN for <STDOUT> and the like", \
      SCORE(PLAIN, filesystem) }
#define APP { "app", "the program's base name or, for an interpreter, its script's", SCORE(PLAIN, app) }
#define NOTES \
    { "notes", "whether partial logs or impossible counts make the bytes a lower bound", \
      CELL(PLAIN, struct score_row, notes) }, \
    { "coverage", "that only Darshan logs count, and their share of the servers' traffic", \
      CELL(PLAIN, struct score_row, coverage) }
#define LOGGED_PCT \
    { "logged_pct", "that share; empty if it is unknown", \
      CELL(PERCENT, struct score_row, logged_pct) }
/* clang-format on */

static const struct column usage_columns[] = { TOTALS, USER, FILESYSTEM, APP, NOTES, { 0 } };
static const struct column user_columns[] = { TOTALS, USER, NOTES, { 0 } };
static const struct column app_columns[] = { TOTALS, APP, NOTES, { 0 } };
static const struct column filesystem_columns[] = { TOTALS, FILESYSTEM, NOTES, LOGGED_PCT, { 0 } };

static const struct column account_columns[] = {
    { "read_bytes", "read through POSIX and STDIO or, by job_stats, from the servers",
      SCORE(BYTES, read_bytes) },
    { "write_bytes", "written likewise", SCORE(BYTES, write_bytes) },
    { "logs", "how many Darshan logs that is from; empty for job_stats", SCORE(COUNT, logs) },
    { "account", "the scheduler's; UNKNOWN for the I/O of no known job or account",
      SCORE(PLAIN, account) },
    { "notes", "what makes the bytes a lower bound", CELL(PLAIN, struct score_row, notes) },
    { "coverage", "what the whole table counts", CELL(PLAIN, struct score_row, coverage) },
    { "source", "darshan or, in a window without logs, job_stats",
      CELL(PLAIN, struct score_row, source) },
    { "metadata_ops", "by job_stats; empty for Darshan",
      CELL(COUNT, struct score_row, metadata_ops) },
    { 0 },
};

static const char *logs_text(struct arena *arena, int64_t count)
{
    return arena_printf(arena, "%s log%s", human_count(count).text, count == 1 ? "" : "s");
}

static const char *notes_of(struct arena *arena, const struct score *score)
{
    const char *partial = days_note(arena, 0, score->partial_logs);
    if (!score->impossible_logs)
        return partial;
    return arena_printf(arena, "%s%s%" PRId64 " log%s with impossible counts",
                        partial ? partial : "", partial ? "; " : "", score->impossible_logs,
                        score->impossible_logs == 1 ? "" : "s");
}

/* Rounding must not turn a little into nothing, or most into all. */
static const char *share_text(struct arena *arena, const struct logged_share *share)
{
    if (isnan(share->pct))
        return "an unknown share";
    if (share->pct > 0 && share->pct < 1)
        return "under 1%";
    return arena_printf(arena, "%.0f%%", share->pct < 100 ? fmin(share->pct, 99) : share->pct);
}

/* Of the file system `fs` or, if that is NULL, of all. */
static void set_coverage(struct arena *arena, const struct scoreboard *board, const char *fs,
                         struct score_row *row)
{
    struct names parts = { 0 };
    names_add(arena, &parts, "Darshan logs only");
    row->logged_pct = NAN;
    vec_each(const struct logged_share, share, &board->shares) {
        if (fs && strcmp(fs, share->servers.fs) != 0)
            continue;
        names_add(arena, &parts,
                  arena_printf(arena, "%s of the traffic on %s", share_text(arena, share),
                               share->servers.fs));
        row->logged_pct = round(10 * share->pct) / 10;
    }
    if (board->unreadable_logs)
        names_add(arena, &parts, days_note(arena, board->unreadable_logs, 0));
    row->coverage = names_join(arena, &parts, "; ");
}

const char *scoreboard_coverage(struct arena *arena, const struct scoreboard *board)
{
    struct score_row row;
    set_coverage(arena, board, NULL, &row);
    return row.coverage;
}

static int scores_table(struct view *view, struct csv *csv, struct error *err)
{
    const enum score_kind kind = (enum score_kind)view->route->variant;
    struct scoreboard board;
    if (scoreboard_load(view->req, view->window, kind == SCORE_ACCOUNTS, &board, err) < 0)
        return -1;
    if (board.no_accounts) {
        *err = *board.no_accounts;
        return -1;
    }
    vec_each(const struct score, score, &board.scores[kind]) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct score_row row = { *score, notes_of(&scratch, score), .source = "darshan",
                                 .metadata_ops = MISSING };
        set_coverage(&scratch, &board, score->filesystem, &row);
        table_csv(csv, view->route->columns, ROWS(&row, 1));
    }
    return 0;
}

const char *consumers_coverage(struct arena *arena, const struct consumers *consumers)
{
    return arena_printf(arena, "job_stats: all that the servers of %s counted",
                        names_join(arena, &consumers->filesystems, " and "));
}

static int has_accounts(struct view *view, struct error *err)
{
    if (!jobs_have_scheduler(view->req))
        return 0;
    const int has_logs = days_have_logs(view, err);
    return has_logs ? has_logs : consumers_have_jobstats(view->req, view->window, err);
}

static int accounts_table(struct view *view, struct csv *csv, struct error *err)
{
    const int has_logs = days_have_logs(view, err);
    if (has_logs)
        return has_logs < 0 ? -1 : scores_table(view, csv, err);
    struct consumers consumers;
    if (consumers_by_jobstats(view->req, view->window, &consumers, err) < 0)
        return -1;
    struct score_row row = { .notes = consumers.notes,
                             .coverage = consumers_coverage(view->arena, &consumers),
                             .source = "job_stats" };
    vec_each(const struct consumer, account, &consumers.by[CONSUMER_ACCOUNTS]) {
        row.score = (struct score){ .account = account->name,
                                    .read_bytes = account->read_bytes,
                                    .write_bytes = account->write_bytes,
                                    .logs = MISSING };
        row.metadata_ops = account->metadata_ops;
        table_csv(csv, account_columns, ROWS(&row, 1));
    }
    return 0;
}

static const char *name_of(struct arena *arena, const struct score *score)
{
    const char *const parts[] = { score->user, score->app, score->filesystem };
    struct names names = { 0 };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            names_add(arena, &names, parts[i]);
    return names_join(arena, &names, ", ");
}

static void put_section(struct arena *arena, struct out *out, const char *heading,
                        const struct scores *scores)
{
    const struct column columns[] = {
        { "# ", NULL, CELL(PLAIN, struct score_row, rank), .width = 3 },
        { heading, NULL, CELL(PLAIN, struct score_row, name), .width = 40 },
        { "Read(GiB)", NULL, SCORE(GIBIBYTES, read_bytes), .width = 10 },
        { "Write(GiB)", NULL, SCORE(GIBIBYTES, write_bytes), .width = 10 },
        { "# Logs", NULL, SCORE(PLAIN, logs), .width = 8 },
        { "", NULL, CELL(PLAIN, struct score_row, notes) },
        { 0 },
    };
    struct score_row rows[ROWS_SHOWN];
    const size_t count = MIN(scores->count, ROWS_SHOWN);
    for (size_t i = 0; i < count; i++) {
        const struct score *score = &scores->items[i];
        rows[i] =
            (struct score_row){ *score, score->partial_logs || score->impossible_logs ? "*" : "",
                                arena_printf(arena, "%zu.", i + 1), name_of(arena, score) };
    }
    table_text(out, columns, ROWS(rows, count));
    out_char(out, '\n');
}

static void put_footer(struct arena *arena, struct out *out, const struct scoreboard *board)
{
    out_printf(out, "%s, %s unreadable%s.\n", logs_text(arena, board->logs),
               human_count(board->unreadable_logs).text,
               board->unreadable_logs ? " and left out above; darshan_logs.csv says why" : "");
    if (board->partial_logs)
        out_printf(out, "* A lower bound: Darshan ran out of record space in %s partial log%s.\n",
                   human_count(board->partial_logs).text, board->partial_logs == 1 ? "" : "s");
    if (board->impossible_logs)
        out_printf(out, "* A lower bound: the negative byte counts of %s are left out.\n",
                   logs_text(arena, board->impossible_logs));
    vec_each(const struct score, score, &board->scores[SCORE_FILESYSTEMS])
        if (strcmp(score->filesystem, CATALOG_NO_MOUNT) == 0)
            out_str(out, CATALOG_NO_MOUNT
                    " is not a file system. It stands for <STDOUT> and other names on no mount.\n");
}

static void put_share(struct arena *arena, struct out *out, const struct logged_share *share)
{
    const struct server_bytes *servers = &share->servers;
    out_printf(out, "  %s: %s", plain_text(arena, servers->fs), share_text(arena, share));
    if (servers->unknown) {
        out_printf(out, ", as %s\n", servers->unknown);
        return;
    }
    out_printf(out, " (%s of %s in its %s", human_bytes(share->logged_bytes).text,
               human_bytes(servers->bytes).text, servers->source);
    if (servers->missing_pct > 0)
        out_printf(out, ", which lacks %.0f%% of its samples", servers->missing_pct);
    out_str(out, ")\n");
}

static void put_shares(struct arena *arena, struct out *out, const struct scoreboard *board)
{
    out_str(out, "\nThis counts only the Darshan logs that started in the window. A job without "
                 "one is left out,\nhowever much it moved. ");
    if (board->shares.count == 0) {
        out_str(out, "The servers' totals are not known, so neither is the logs' share of them.\n");
        return;
    }
    out_str(out, "The logs' share of the servers' traffic in the window:\n");
    vec_each(const struct logged_share, share, &board->shares)
        put_share(arena, out, share);
    out_str(out, "Where there are job_stats, fs/<name>/<when>/top_jobs.csv has the jobs without "
                 "logs too.\n");
}

static int scoreboard_text(struct view *view, struct out *out, struct error *err)
{
    static const char *const headings[] = {
        [SCORE_USERS] = "Users",
        [SCORE_FILESYSTEMS] = "File Systems",
        [SCORE_APPS] = "Applications",
        [SCORE_USAGE] = "User/App/FS",
    };
    struct scoreboard board;
    if (scoreboard_load(view->req, view->window, false, &board, err) < 0)
        return -1;
    for (enum score_kind kind = 0; kind < COUNT_OF(headings); kind++)
        put_section(view->arena, out, headings[kind], &board.scores[kind]);
    put_footer(view->arena, out, &board);
    put_shares(view->arena, out, &board);
    return 0;
}

const struct route scoreboard_routes[] = {
    { "days/{when}/scoreboard.txt", "who read and wrote the most, for people",
      .exists = days_have_logs, .text = scoreboard_text },
    { "days/{when}/usage.csv", "bytes by user, file system and program, the most first",
      .exists = days_have_logs, .table = scores_table, .columns = usage_columns,
      .variant = SCORE_USAGE },
    { "days/{when}/top_users.csv", "bytes by user", .exists = days_have_logs, .table = scores_table,
      .columns = user_columns, .variant = SCORE_USERS },
    { "days/{when}/top_accounts.csv", "bytes by account, from Darshan or else job_stats",
      .exists = has_accounts, .table = accounts_table, .columns = account_columns,
      .variant = SCORE_ACCOUNTS },
    { "days/{when}/top_apps.csv", "bytes by program", .exists = days_have_logs,
      .table = scores_table, .columns = app_columns, .variant = SCORE_APPS },
    { "days/{when}/top_filesystems.csv", "bytes by file system", .exists = days_have_logs,
      .table = scores_table, .columns = filesystem_columns, .variant = SCORE_FILESYSTEMS },
    { 0 },
};
