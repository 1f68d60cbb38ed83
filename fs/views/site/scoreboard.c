/* Who did the most I/O: scoreboard.txt, usage.csv and top_*.csv. */
#include "resolvers/site/scoreboard.h"

#include "common/number.h"
#include "fs/views/site/days.h"

#include <inttypes.h>

enum {
    ROWS_SHOWN = 10,
    NAME_WIDTH = 40,
    LINE_WIDTH = 75,
};

static const char read_doc[] = "read through POSIX and STDIO";
static const char write_doc[] = "written likewise";
static const char logs_doc[] = "how many logs that is from";
static const char user_doc[] = "the uid's account, else the user in the logs' names, else the uid";
static const char filesystem_doc[] =
    "by mount_to_fsname, else the mount point; UNKNOWN for <STDOUT> and the like";
static const char app_doc[] = "the program's base name";
static const char notes_doc[] = "whether partial logs make the bytes a lower bound";

static const struct column usage_columns[] = {
    { "read_bytes", read_doc },
    { "write_bytes", write_doc },
    { "logs", logs_doc },
    { "user", user_doc },
    { "filesystem", filesystem_doc },
    { "app", app_doc },
    { "notes", notes_doc },
    { 0 },
};

static const struct column user_columns[] = {
    { "read_bytes", read_doc }, { "write_bytes", write_doc }, { "logs", logs_doc },
    { "user", user_doc },       { "notes", notes_doc },       { 0 },
};

static const struct column app_columns[] = {
    { "read_bytes", read_doc }, { "write_bytes", write_doc }, { "logs", logs_doc },
    { "app", app_doc },         { "notes", notes_doc },       { 0 },
};

static const struct column filesystem_columns[] = {
    { "read_bytes", read_doc },       { "write_bytes", write_doc }, { "logs", logs_doc },
    { "filesystem", filesystem_doc }, { "notes", notes_doc },       { 0 },
};

static int scores_table(struct view *view, struct csv *csv, struct error *err)
{
    struct scoreboard board;
    if (scoreboard_load(view->req, view->window, &board, err) < 0)
        return -1;
    vec_each(const struct score, score, &board.scores[view->route->variant]) {
        csv_int(csv, score->read_bytes);
        csv_int(csv, score->write_bytes);
        csv_int(csv, score->logs);
        const char *const names[] = { score->user, score->filesystem, score->app };
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (names[i])
                csv_text(csv, names[i]);
        days_notes_cell(view, csv, 0, score->partial_logs);
        csv_end_row(csv);
    }
    return 0;
}

/* `text` is well-formed UTF-8. */
static const char *skip_characters(const char *text, size_t count)
{
    for (; *text && count > 0; count--)
        text += MAX(slice_utf8_length(slice_of(text)), 1);
    return text;
}

static size_t count_characters(const char *text)
{
    size_t count = 0;
    for (; *text; count++)
        text = skip_characters(text, 1);
    return count;
}

/* To the right of its column, and without its middle if it is too long. */
static void put_name(struct out *out, const char *name)
{
    const size_t length = count_characters(name);
    if (length <= NAME_WIDTH) {
        out_printf(out, "%*s%s", (int)(NAME_WIDTH - length), "", name);
        return;
    }
    const size_t head = (NAME_WIDTH - 2) / 2, tail = NAME_WIDTH - head - strlen("...");
    out_bytes(out, name, (size_t)(skip_characters(name, head) - name));
    out_printf(out, "...%s", skip_characters(name, length - tail));
}

static const char *name_of(struct arena *arena, const struct score *score)
{
    const char *const parts[] = { score->user, score->app, score->filesystem };
    struct names names = { 0 };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i])
            names_add(arena, &names, parts[i]);
    return plain_text(arena, names_join(arena, &names, ", "));
}

static void put_gibs(struct out *out, int64_t bytes)
{
    if (bytes == MISSING)
        out_printf(out, " %10s", "unknown");
    else
        out_printf(out, " %10.1f", (double)bytes / (double)GIB);
}

static void put_section(struct view *view, struct out *out, const char *heading,
                        const struct scores *scores)
{
    out_printf(out, "%2s  %*s %10s %10s %8s\n", "#", NAME_WIDTH, heading, "Read(GiB)", "Write(GiB)",
               "# Logs");
    for (size_t i = 0; i < LINE_WIDTH; i++)
        out_char(out, '=');
    out_char(out, '\n');

    for (size_t i = 0; i < MIN(scores->count, ROWS_SHOWN); i++) {
        const struct score *score = &scores->items[i];
        out_printf(out, "%2zu. ", i + 1);
        put_name(out, name_of(view->arena, score));
        put_gibs(out, score->read_bytes);
        put_gibs(out, score->write_bytes);
        out_printf(out, " %8" PRId64 "%s\n", score->logs, score->partial_logs ? " *" : "");
    }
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
        put_section(view, out, headings[kind], &board.scores[kind]);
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
