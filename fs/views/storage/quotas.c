/* Everyone's quotas on one file system. */
#include "resolvers/sources/quota/quotas.h"
#include "fs/route.h"

struct quota_row {
    struct quota quota;
    const char *kind, *state, *bytes_state, *files_state, *notes;
};

#define FIELD(type, field) CELL(type, struct quota_row, field)
#define BYTES(type, field) FIELD(type, quota.of[QUOTA_BYTES].field)
#define FILES(type, field) FIELD(type, quota.of[QUOTA_FILES].field)

static const struct column columns[] = {
    { "kind", "user, group, project or fileset", FIELD(PLAIN, kind) },
    { "used_bytes", "the space in use; empty if a target did not answer", BYTES(BYTES, used) },
    { "soft_bytes", "the soft limit; 0 for no limit, and empty if it is unknown",
      BYTES(BYTES, soft) },
    { "hard_bytes", "the hard limit, likewise", BYTES(BYTES, hard) },
    { "used_files", "how many files there are", FILES(COUNT, used) },
    { "soft_files", "their soft limit, likewise", FILES(COUNT, soft) },
    { "hard_files", "their hard limit, likewise", FILES(COUNT, hard) },
    { "state", "the worst that holds of ok, unknown, over_soft_limit, grace_expired, at_hard_limit",
      FIELD(PLAIN, state) },
    { "fileset", "the fileset within which a user's or group's quota holds, if any",
      FIELD(PLAIN, quota.fileset) },
    { "name", "whose quota it is; the id, if that has no name", FIELD(PLAIN, quota.name) },
    { "id", "the number of that name, if the log gives it", FIELD(PLAIN, quota.id) },
    { "bytes_state", "the state of the space alone", FIELD(PLAIN, bytes_state) },
    { "files_state", "the state of the files alone", FIELD(PLAIN, files_state) },
    { "bytes_grace_s", "the grace that is left for the space; 0 once it has run out",
      BYTES(SECONDS, grace_s) },
    { "files_grace_s", "the same for the files", FILES(SECONDS, grace_s) },
    { "in_doubt_bytes", "what GPFS has yet to count; it counts towards the hard limit",
      BYTES(BYTES, in_doubt) },
    { "in_doubt_files", "the same for the files", FILES(COUNT, in_doubt) },
    { "timestamp", "when the row was sampled", FIELD(TIME, quota.at_s) },
    { "notes", "whether quotas may be missing from the table, or the row's sizes are rounded",
      FIELD(PLAIN, notes) },
    { 0 },
};

static int quotas_exist_here(struct view *view, struct error *err)
{
    return quotas_exist(view->req, view_arg(view, "fs"), view->window, err);
}

static const char *notes_of(struct arena *arena, const struct quota_answer *answer, bool is_rounded)
{
    struct names notes = { 0 };
    if (answer->failure || answer->has_lost_records)
        names_add(arena, &notes, "incomplete: some records could not be read; see errors.log");
    if (is_rounded)
        names_add(arena, &notes, "sizes rounded by lfs quota -h");
    return names_join(arena, &notes, "; ");
}

static int quotas_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct quota_answer answer = quotas_last(view->req, view_arg(view, "fs"), view->window);
    if (answer.rows.count == 0 && answer.failure) {
        *err = *answer.failure;
        return -1;
    }
    const char *notes[] = { notes_of(view->arena, &answer, false),
                            notes_of(view->arena, &answer, true) };
    vec_each(const struct quota, quota, &answer.rows) {
        const struct quota_row row = {
            *quota,
            quota_kind_names[quota->kind],
            quota_state_names[quota_state(quota)],
            quota_state_names[quota_use_state(&quota->of[QUOTA_BYTES])],
            quota_state_names[quota_use_state(&quota->of[QUOTA_FILES])],
            notes[quota->is_rounded],
        };
        table_csv(csv, columns, ROWS(&row, 1));
    }
    return 0;
}

const struct route quota_routes[] = {
    { "fs/{fs}/{when}/quotas.csv", "everyone's quotas, by the window's last sample",
      .exists = quotas_exist_here, .table = quotas_table, .columns = columns,
      .audience = AUDIENCE_ADMIN },
    { 0 },
};
