/* Who did the most I/O: scoreboard.txt, usage.csv and top_*.csv. */
#include "resolvers/site/scoreboard.h"

#include "common/number.h"
#include "fs/views/site/days.h"

#define ROWS_SHOWN 10

struct score_row {
    struct score score;
    const char *notes;
    const char *rank, *name; /* for scoreboard.txt */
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
#define APP { "app", "the program's base name", SCORE(PLAIN, app) }
#define NOTES \
    { "notes", "whether partial logs make the bytes a lower bound", \
      CELL(PLAIN, struct score_row, notes) }
/* clang-format on */

static const struct column usage_columns[] = { TOTALS, USER, FILESYSTEM, APP, NOTES, { 0 } };
static const struct column user_columns[] = { TOTALS, USER, NOTES, { 0 } };
static const struct column app_columns[] = { TOTALS, APP, NOTES, { 0 } };
static const struct column filesystem_columns[] = { TOTALS, FILESYSTEM, NOTES, { 0 } };

static int scores_table(struct view *view, struct csv *csv, struct error *err)
{
    struct scoreboard board;
    if (scoreboard_load(view->req, view->window, &board, err) < 0)
        return -1;
    vec_each(const struct score, score, &board.scores[view->route->variant]) {
        const struct score_row row = { *score, days_note(view->arena, 0, score->partial_logs) };
        table_csv(csv, view->route->columns, ROWS(&row, 1));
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
        rows[i] = (struct score_row){ *score, score->partial_logs ? "*" : "",
                                      arena_printf(arena, "%zu.", i + 1), name_of(arena, score) };
    }
    table_text(out, columns, ROWS(rows, count));
    out_char(out, '\n');
}

static void put_footer(struct out *out, const struct scoreboard *board)
{
    out_printf(out, "%s log%s, %s unreadable%s.\n", human_count(board->logs).text,
               board->logs == 1 ? "" : "s", human_count(board->unreadable_logs).text,
               board->unreadable_logs ? " and left out above; darshan_logs.csv says why" : "");
    if (board->partial_logs)
        out_printf(out, "* A lower bound: Darshan ran out of record space in %s partial log%s.\n",
                   human_count(board->partial_logs).text, board->partial_logs == 1 ? "" : "s");
}

static int scoreboard_text(struct view *view, struct out *out, struct error *err)
{
    static const char *const headings[SCORE_KINDS] = {
        [SCORE_USERS] = "Users",
        [SCORE_FILESYSTEMS] = "File Systems",
        [SCORE_APPS] = "Applications",
        [SCORE_USAGE] = "User/App/FS",
    };
    struct scoreboard board;
    if (scoreboard_load(view->req, view->window, &board, err) < 0)
        return -1;
    for (enum score_kind kind = 0; kind < SCORE_KINDS; kind++)
        put_section(view->arena, out, headings[kind], &board.scores[kind]);
    put_footer(out, &board);
    return 0;
}

const struct route scoreboard_routes[] = {
    { "days/{when}/scoreboard.txt", "who read and wrote the most, for people",
      .exists = days_have_logs, .identify = days_identify, .text = scoreboard_text },
    { "days/{when}/usage.csv", "bytes by user, file system and program, the most first",
      .exists = days_have_logs, .identify = days_identify, .table = scores_table,
      .columns = usage_columns, .variant = SCORE_USAGE },
    { "days/{when}/top_users.csv", "bytes by user", .exists = days_have_logs,
      .identify = days_identify, .table = scores_table, .columns = user_columns,
      .variant = SCORE_USERS },
    { "days/{when}/top_apps.csv", "bytes by program", .exists = days_have_logs,
      .identify = days_identify, .table = scores_table, .columns = app_columns,
      .variant = SCORE_APPS },
    { "days/{when}/top_filesystems.csv", "bytes by file system", .exists = days_have_logs,
      .identify = days_identify, .table = scores_table, .columns = filesystem_columns,
      .variant = SCORE_FILESYSTEMS },
    { 0 },
};
