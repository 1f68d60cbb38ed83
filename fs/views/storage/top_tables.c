/* Who loaded a file system, as tables. */
#include "connectors/lustre/target.h"
#include "fs/views/storage/top.h"
#include "resolvers/jobstats/groups.h"

/* A job on thousands of nodes may have an id for each. */
#define IDS_SHOWN 10

#define NO_SAMPLE "no sample falls in this window"

int top_exists(struct view *view, struct error *err)
{
    return jobstats_exists(view->req, view_arg(view, "fs"), view->window, err);
}

static const char *joined(struct arena *arena, const char *note, const char *more)
{
    return note && more ? arena_printf(arena, "%s; %s", note, more) : note ? note : more;
}

int top_rank(struct request *req, struct ranking_query *query, struct jobstats_ranking *ranking,
             struct error *err)
{
    const char *note = NULL;
    int found = jobstats_rank_some(req, query, ranking, err);
    if (found == 0 && (found = jobstats_nearest(req, query->fs, &query->window, &note, err)) > 0)
        found = jobstats_rank_some(req, query, ranking, err);
    if (found < 0)
        return -1;
    if (found == 0) {
        *ranking = (struct jobstats_ranking){
            .notes = query->targets ? "no sample of this target falls in this window" : NO_SAMPLE
        };
        return 0;
    }
    ranking->notes = joined(req->arena, note, ranking->notes);
    if (ranking->has_rough_targets)
        ranking->notes = joined(req->arena, ranking->notes,
                                "in so long a window, the busiest target of a job that paused for "
                                "an hour is approximate");
    return 0;
}

void top_write_only_notes(struct csv *csv, const struct column *columns, const char *notes)
{
    if (!notes || !*notes)
        return;
    for (; columns->name; columns++)
        csv_text(csv, strcmp(columns->name, "notes") == 0 ? notes : NULL);
    csv_end_row(csv);
}

/* clang-format off */
#define COUNT_COLUMNS                                                         \
    { "read_bytes", "as the servers counted them" },                          \
    { "write_bytes", "likewise" },                                            \
    { "metadata_ops", "operations on MDTs" },                                 \
    { "share_pct", "its share of all bytes read and written" },               \
    { "read_ops", "read requests that reached a server" },                    \
    { "write_ops", "write requests" },                                        \
    { "other_ops", "other operations on OSTs, such as punch and sync" },      \
    { "metadata_share_pct", "its share of all operations on MDTs" }
/* clang-format on */

#define NOTES_DOC "what the whole table lacks, such as the samples of some targets; or empty"
#define LOAD_DOC "the largest of its shares of bytes, of requests and of metadata operations"

static void write_counts(struct csv *csv, const struct job_load *load,
                         const struct load_shares *shares)
{
    csv_int(csv, load->read_bytes);
    csv_int(csv, load->write_bytes);
    csv_int(csv, load->metadata_ops);
    csv_fixed(csv, shares->bytes_pct, 2);
    csv_int(csv, load->read_ops);
    csv_int(csv, load->write_ops);
    csv_int(csv, load->other_ops);
    csv_fixed(csv, shares->metadata_pct, 2);
}

static const struct column job_columns[] = {
    { "jobid", "the job, or Lustre's id if that names none, as in dd.1000" },
    { "user", "from the scheduler, or from the uid in Lustre's id" },
    COUNT_COLUMNS,
    { "lustre_ids", "the first ten of the ids that Lustre had for it, separated by spaces" },
    { "notes", NOTES_DOC },
    { "account", "from the scheduler" },
    { "load_pct", LOAD_DOC },
    { "busiest_target", "where it had the most of whichever gives load_pct" },
    { "first_seen", "the window's first sample that showed it doing something" },
    { "last_seen", "the last such sample" },
    { 0 },
};

static int jobs_table(struct view *view, struct csv *csv, struct error *err)
{
    const char *target = view_arg(view, "target");
    const struct names targets = { &target, 1, 1 };
    struct ranking_query query = { view_arg(view, "fs"), view->window, target ? &targets : NULL };
    struct jobstats_ranking ranking;
    if (top_rank(view->req, &query, &ranking, err) < 0)
        return -1;
    if (ranking.entries.count == 0)
        top_write_only_notes(csv, job_columns, ranking.notes);

    vec_each(const struct jobstats_entry, entry, &ranking.entries) {
        struct names ids = entry->lustre_ids;
        ids.count = MIN(ids.count, IDS_SHOWN);
        csv_text(csv, entry->jobid);
        csv_text(csv, entry->user);
        write_counts(csv, &entry->load, &entry->shares);
        csv_text(csv, names_join(view->arena, &ids, " "));
        csv_text(csv, ranking.notes);
        csv_text(csv, entry->account);
        csv_fixed(csv, entry->shares.load_pct, 2);
        csv_text(csv, entry->busiest_target);
        csv_time(csv, entry->first_seen_s);
        csv_time(csv, entry->last_seen_s);
        csv_end_row(csv);
    }
    return 0;
}

static int has_target_jobs(struct view *view, struct error *err)
{
    const char *name = view_arg(view, "target");
    struct slice fs;
    struct target target;
    const bool is_lustre =
        lustre_target_parse(slice_of(name), &fs, &target) && strcmp(target.name, name) == 0;
    return is_lustre ? top_exists(view, err) : 0;
}

static const struct column user_columns[] = {
    { "user", "as in top_jobs.csv; empty in the row for the load of no known user" },
    COUNT_COLUMNS,
    { "load_pct", LOAD_DOC },
    { "notes", NOTES_DOC },
    { 0 },
};

static const struct column account_columns[] = {
    { "account", "from the scheduler; empty in the row for the load of no known account" },
    COUNT_COLUMNS,
    { "load_pct", LOAD_DOC },
    { "notes", NOTES_DOC },
    { 0 },
};

static int groups_table(struct view *view, struct csv *csv, struct error *err)
{
    const char *fs = view_arg(view, "fs"), *note = NULL;
    struct window window = view->window;
    struct grouped_load grouped = { 0 };
    int found = jobstats_group(view->req, fs, window, &grouped, err);
    if (found == 0 && (found = jobstats_nearest(view->req, fs, &window, &note, err)) > 0)
        found = jobstats_group(view->req, fs, window, &grouped, err);
    if (found < 0)
        return -1;

    const struct load_groups *groups = &grouped.by[view->route->variant];
    const char *notes = found ? joined(view->arena, note, grouped.notes) : NO_SAMPLE;
    if (groups->count == 0)
        top_write_only_notes(csv, view->route->columns, notes);
    vec_each(const struct load_group, group, groups) {
        csv_text(csv, group->name);
        write_counts(csv, &group->load, &group->shares);
        csv_fixed(csv, group->shares.load_pct, 2);
        csv_text(csv, notes);
        csv_end_row(csv);
    }
    return 0;
}

const struct route top_table_routes[] = {
    { "fs/{fs}/{when}/top_jobs.csv", "every job's load by Lustre's job_stats, most bytes first",
      .exists = top_exists, .table = jobs_table, .columns = job_columns,
      .audience = AUDIENCE_ADMIN },
    { "fs/{fs}/{when}/top_users.csv", "the same by user", .exists = top_exists,
      .table = groups_table, .columns = user_columns, .audience = AUDIENCE_ADMIN,
      .variant = LOAD_BY_USER },
    { "fs/{fs}/{when}/top_accounts.csv", "the same by account", .exists = top_exists,
      .table = groups_table, .columns = account_columns, .audience = AUDIENCE_ADMIN,
      .variant = LOAD_BY_ACCOUNT },
    { "fs/{fs}/{when}/targets/{target}/top_jobs.csv", "every job's load on this OST or MDT",
      .exists = has_target_jobs, .table = jobs_table, .columns = job_columns,
      .audience = AUDIENCE_ADMIN },
    { 0 },
};
