/* How full the targets are: a table for each role and measure, and summaries. */
#include "resolvers/fullness/fullness.h"
#include "fs/route.h"

#define VARIANT(scope, measure, role) ((scope) << 3 | (measure) << 1 | (role))

static struct fullness_query query_of(struct view *view)
{
    const int variant = view->route->variant;
    return (struct fullness_query){ view->req, view_arg(view, "fs"),
                                    (enum fullness_measure)(variant >> 1 & 3),
                                    (enum fullness_scope)(variant >> 3) };
}

static enum target_role role_of(const struct view *view)
{
    return (enum target_role)(view->route->variant & 1);
}

static int has_targets(struct view *view, struct error *err)
{
    const struct fullness_query query = query_of(view);
    return fullness_query_exists(&query, role_of(view), view->window, err);
}

static int has_either_role(const struct view *view, const struct fullness_query *query,
                           struct error *err)
{
    const int found = fullness_query_exists(query, TARGET_DATA, view->window, err);
    return found ? found : fullness_query_exists(query, TARGET_METADATA, view->window, err);
}

static int has_others(struct view *view, struct error *err)
{
    const struct fullness_query query = query_of(view);
    return has_either_role(view, &query, err);
}

static int has_any(struct view *view, struct error *err)
{
    struct fullness_query query = { view->req, view_arg(view, "fs"), FULLNESS_BYTES };
    const int found = has_either_role(view, &query, err);
    query.measure = FULLNESS_INODES;
    return found ? found : has_either_role(view, &query, err);
}

static int fail_without_samples(const struct view *view, struct error *err)
{
    return fail(err, ENOENT, "no sample of the fullness of %s falls in this window",
                view_arg(view, "fs"));
}

struct table {
    struct csv *csv;
    enum fullness_measure measure;
    enum target_role role;
};

static int write_table(struct view *view, struct csv *csv, fullness_fn *write, struct error *err)
{
    const struct fullness_query query = query_of(view);
    const int found = fullness_query_each(
        &query, view->window, write, &(struct table){ csv, query.measure, role_of(view) }, err);
    return found == 0 ? fail_without_samples(view, err) : MIN(found, 0);
}

static const char state_doc[] =
    "ok, or some of inactive, unavailable, degraded, read-only, no-create, no-space, no-inodes and "
    "approximate, joined by +";

static const struct column space_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "target", "as in OST000e, or whatever a time series calls it" },
    { "total_bytes", "its size" },
    { "used_bytes", "space in use" },
    { "avail_bytes", "space that users can still fill; empty if a time series lacks it" },
    { "used_pct", "100 x used / total" },
    { "state", state_doc },
    { 0 },
};

static const struct column inode_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "target", "as in MDT0000" },
    { "total_inodes", "how many it can hold" },
    { "used_inodes", "inodes in use" },
    { "free_inodes", "inodes left" },
    { "used_pct", "100 x used / total" },
    { "state", state_doc },
    { 0 },
};

/* The cells that every table of targets starts with. */
static void write_figures(struct csv *csv, int64_t at_s, const struct fullness_target *target)
{
    csv_time(csv, at_s);
    csv_text(csv, target->id.name);
    csv_int(csv, target->total);
    csv_int(csv, target->used);
    csv_int(csv, target->avail);
    csv_fixed(csv, fullness_pct(target), 2);
}

static int write_targets(void *context, const struct fullness_sample *sample, struct error *err)
{
    const struct table *table = context;
    struct csv *csv = table->csv;
    vec_each(const struct fullness_target, target, &sample->targets) {
        if (target->id.role != table->role)
            continue;
        write_figures(csv, sample->at_s, target);
        csv_text(csv, target_state_text(target->state).text);
        csv_end_row(csv);
    }
    return out_check(csv->out, err);
}

static int targets_table(struct view *view, struct csv *csv, struct error *err)
{
    return write_table(view, csv, write_targets, err);
}

static const struct column other_space_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "target", "an NSD of GPFS, or whatever a time series calls it" },
    { "total_bytes", "its size" },
    { "used_bytes", "space in use" },
    { "avail_bytes", "space that can still be filled; empty if a time series lacks it" },
    { "used_pct", "100 x used / total" },
    { "state", "ok, or unavailable if it gave no figures" },
    { "role", "metadata if it holds nothing else, and otherwise data" },
    { "pool", "the pool that it belongs to, if the source says" },
    { 0 },
};

static const struct column other_inode_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "target", "all for the whole file system, or whatever a time series calls it" },
    { "total_inodes", "how many it can hold" },
    { "used_inodes", "inodes in use" },
    { "free_inodes", "inodes left" },
    { "used_pct", "100 x used / total" },
    { "state", "ok, unavailable or approximate" },
    { "role", "metadata if it holds nothing else, and otherwise data" },
    { 0 },
};

static int write_others(void *context, const struct fullness_sample *sample, struct error *err)
{
    const struct table *table = context;
    struct csv *csv = table->csv;
    vec_each(const struct fullness_target, target, &sample->targets) {
        write_figures(csv, sample->at_s, target);
        csv_text(csv, target_state_text(target->state).text);
        csv_text(csv, target->id.role == TARGET_DATA ? "data" : "metadata");
        if (table->measure == FULLNESS_DISKS)
            csv_text(csv, target->pool);
        csv_end_row(csv);
    }
    return out_check(csv->out, err);
}

static int others_table(struct view *view, struct csv *csv, struct error *err)
{
    return write_table(view, csv, write_others, err);
}

static const struct column pool_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "pool", "its name" },
    { "total_bytes", "its size; for Ceph, what it stores and what it could still take" },
    { "used_bytes", "space in use; for Ceph, without replicas" },
    { "avail_bytes", "space that can still be filled; Ceph's pools share it, so never add it up" },
    { "used_pct", "100 x used / total" },
    { 0 },
};

static int write_pools(void *context, const struct fullness_sample *sample, struct error *err)
{
    struct csv *csv = ((const struct table *)context)->csv;
    vec_each(const struct fullness_target, pool, &sample->targets) {
        write_figures(csv, sample->at_s, pool);
        csv_end_row(csv);
    }
    return out_check(csv->out, err);
}

static int pools_table(struct view *view, struct csv *csv, struct error *err)
{
    return write_table(view, csv, write_pools, err);
}

/* A file system that is known only as a whole has no targets to count or to rank. */
static struct fullness_summary summary_of(const struct fullness_sample *sample,
                                          enum target_role role)
{
    struct fullness_summary summary = fullness_summarize(sample, role);
    if (sample->parts == PARTS_WHOLE) {
        summary.count = summary.faulty = MISSING;
        summary.most = summary.least = NULL;
    }
    return summary;
}

static const struct column summary_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "total_bytes", "the size of the file system, or of those of its OSTs that gave figures" },
    { "used_bytes", "space in use" },
    { "avail_bytes", "space that users can still fill" },
    { "used_pct", "100 x used / total" },
    { "ost_count", "how many OSTs or other targets gave figures; this and the rest are empty for a "
                   "file system that is known as a whole" },
    { "ost_faulty_count", "how many have a fault in their state" },
    { "ost_most_full_pct", "used_pct of the fullest" },
    { "ost_least_full_pct", "used_pct of the emptiest" },
    { "ost_most_full_name", "the fullest" },
    { "ost_least_full_name", "the emptiest" },
    { 0 },
};

static int write_summary(void *context, const struct fullness_sample *sample, struct error *err)
{
    struct csv *csv = ((const struct table *)context)->csv;
    const struct fullness_summary osts = summary_of(sample, TARGET_DATA);
    csv_time(csv, sample->at_s);
    csv_int(csv, osts.total);
    csv_int(csv, osts.used);
    csv_int(csv, osts.avail);
    csv_fixed(csv, osts.used_pct, 2);
    csv_int(csv, osts.count);
    csv_int(csv, osts.faulty);
    csv_fixed(csv, fullness_pct(osts.most), 2);
    csv_fixed(csv, fullness_pct(osts.least), 2);
    csv_text(csv, osts.most ? osts.most->id.name : NULL);
    csv_text(csv, osts.least ? osts.least->id.name : NULL);
    csv_end_row(csv);
    return out_check(csv->out, err);
}

static int summary_table(struct view *view, struct csv *csv, struct error *err)
{
    return write_table(view, csv, write_summary, err);
}

/* The first and the last of a window's samples. */
struct ends {
    struct arena *arena;
    int64_t samples;
    struct fullness_sample first, last;
};

static int keep_ends(void *context, const struct fullness_sample *sample, UNUSED struct error *err)
{
    struct ends *ends = context;
    if (ends->samples++ == 0)
        fullness_sample_copy(ends->arena, &ends->first, sample);
    fullness_sample_copy(ends->arena, &ends->last, sample);
    return 0;
}

static int find_ends(struct view *view, enum fullness_measure measure, struct ends *ends,
                     struct error *err)
{
    *ends = (struct ends){ view->arena, .last.at_s = MISSING };
    return fullness_ends(view->req, view_arg(view, "fs"), measure, view->window, keep_ends, ends,
                         err);
}

static void write_extreme(struct view *view, struct json *json, const char *stem,
                          const struct fullness_target *target)
{
    struct arena *arena = view->arena;
    json_text(json, arena_printf(arena, "%s_name", stem), target ? target->id.name : NULL);
    const bool has_index = target && target->id.index != FULLNESS_NO_INDEX;
    json_int(json, arena_printf(arena, "%s_id", stem), has_index ? target->id.index : MISSING);
    json_int(json, arena_printf(arena, "%s_kib", stem), target ? target->used / KIB : MISSING);
    json_real(json, arena_printf(arena, "%s_pct", stem), fullness_pct(target));
}

/* How many targets gave figures; missing if the source does not have that role at all. */
static int64_t count_of(const struct fullness_summary *space, const struct fullness_summary *inodes)
{
    if (space->count || space->faulty)
        return space->count;
    return inodes->count || inodes->faulty ? inodes->count : MISSING;
}

static void write_role(struct view *view, struct json *json, const char *role,
                       const struct fullness_summary *space, const struct fullness_summary *inodes)
{
    struct arena *arena = view->arena;
    const struct fullness_target *most = inodes->most;
    json_int(json, arena_printf(arena, "%s_count", role), count_of(space, inodes));
    json_int(json, arena_printf(arena, "%s_total_bytes", role), space->total);
    json_int(json, arena_printf(arena, "%s_used_bytes", role), space->used);
    json_int(json, arena_printf(arena, "%s_avail_bytes", role), space->avail);
    json_int(json, arena_printf(arena, "%s_avg_full_kib", role), space->avg_kib);
    json_real(json, arena_printf(arena, "%s_avg_full_pct", role), space->avg_pct);
    write_extreme(view, json, arena_printf(arena, "%s_most_full", role), space->most);
    write_extreme(view, json, arena_printf(arena, "%s_least_full", role), space->least);
    json_int(json, arena_printf(arena, "%s_total_inodes", role), inodes->total);
    json_int(json, arena_printf(arena, "%s_used_inodes", role), inodes->used);
    json_text(json, arena_printf(arena, "%s_most_inodes_name", role), most ? most->id.name : NULL);
    json_real(json, arena_printf(arena, "%s_most_inodes_pct", role), fullness_pct(most));
}

static void write_states(struct json *json, const struct fullness_sample *sample)
{
    unsigned states = 0;
    json_object(json, "faulty_targets");
    vec_each(const struct fullness_target, target, &sample->targets) {
        states |= target->state;
        if (target->state & TARGET_FAULTS)
            json_text(json, target->id.name, target_state_text(target->state).text);
    }
    json_end(json);
    json_bool(json, "approximate", states & TARGET_APPROXIMATE);
}

/* Growth is known only if the same number of OSTs gave figures in the first and last samples. */
static int64_t growth_of(const struct ends *space)
{
    const struct fullness_summary first = fullness_summarize(&space->first, TARGET_DATA);
    const struct fullness_summary last = fullness_summarize(&space->last, TARGET_DATA);
    if (space->samples < 2 || first.count != last.count || first.used == MISSING ||
        last.used == MISSING || !fullness_is_comparable(&space->first, &space->last))
        return MISSING;
    return last.used - first.used;
}

/* The keys that mean the same for every kind of storage. Files count against the metadata targets,
 * unless the file system is known as a whole. */
static void write_totals(struct json *json, const struct ends *space, const struct ends *inodes)
{
    const struct fullness_summary bytes = fullness_summarize(&space->last, TARGET_DATA);
    const struct fullness_summary files = fullness_summarize(
        &inodes->last, inodes->last.parts == PARTS_WHOLE ? TARGET_DATA : TARGET_METADATA);
    json_int(json, "total_bytes", bytes.total);
    json_int(json, "used_bytes", bytes.used);
    json_int(json, "avail_bytes", bytes.avail);
    json_real(json, "used_pct", bytes.used_pct);
    json_int(json, "growth_bytes", growth_of(space));
    json_int(json, "total_inodes", files.total);
    json_int(json, "used_inodes", files.used);
}

static int fullness_document(struct view *view, struct json *json, struct error *err)
{
    struct ends space, inodes;
    if (find_ends(view, FULLNESS_BYTES, &space, err) < 0 ||
        find_ends(view, FULLNESS_INODES, &inodes, err) < 0)
        return -1;
    const struct ends *shown = space.samples ? &space : &inodes;
    if (shown->samples == 0)
        return fail_without_samples(view, err);

    json_text(json, "filesystem", view_arg(view, "fs"));
    json_text(json, "provider", shown->last.provider);
    json_int(json, "samples", shown->samples);
    json_time(json, "first_timestamp", shown->first.at_s);
    json_time(json, "timestamp", shown->last.at_s);
    json_time(json, "inodes_timestamp", inodes.last.at_s);
    json_int(json, "ost_actual_timestamp", shown->last.at_s);

    const struct fullness_summary osts = summary_of(&space.last, TARGET_DATA);
    const struct fullness_summary mdts = summary_of(&space.last, TARGET_METADATA);
    const struct fullness_summary ost_inodes = summary_of(&inodes.last, TARGET_DATA);
    const struct fullness_summary mdt_inodes = summary_of(&inodes.last, TARGET_METADATA);
    json_int(json, "ost_growth_bytes", growth_of(&space));
    write_role(view, json, "ost", &osts, &ost_inodes);
    write_role(view, json, "mdt", &mdts, &mdt_inodes);
    write_states(json, &shown->last);
    write_totals(json, &space, &inodes);
    return 0;
}

const struct route fullness_routes[] = {
    { "fs/{fs}/{when}/ost_fullness.csv", "space on each OST, a row for each sample and target",
      .exists = has_targets, .table = targets_table, .columns = space_columns,
      .variant = VARIANT(SCOPE_LUSTRE, FULLNESS_BYTES, TARGET_DATA) },
    { "fs/{fs}/{when}/mdt_fullness.csv", "space on each MDT", .exists = has_targets,
      .table = targets_table, .columns = space_columns,
      .variant = VARIANT(SCOPE_LUSTRE, FULLNESS_BYTES, TARGET_METADATA) },
    { "fs/{fs}/{when}/ost_inodes.csv", "inodes on each OST", .exists = has_targets,
      .table = targets_table, .columns = inode_columns,
      .variant = VARIANT(SCOPE_LUSTRE, FULLNESS_INODES, TARGET_DATA) },
    { "fs/{fs}/{when}/mdt_inodes.csv", "inodes on each MDT", .exists = has_targets,
      .table = targets_table, .columns = inode_columns,
      .variant = VARIANT(SCOPE_LUSTRE, FULLNESS_INODES, TARGET_METADATA) },
    { "fs/{fs}/{when}/fullness.csv", "space in the whole file system, a row for each sample",
      .exists = has_targets, .table = summary_table, .columns = summary_columns,
      .variant = VARIANT(SCOPE_ALL, FULLNESS_BYTES, TARGET_DATA) },
    { "fs/{fs}/{when}/pools.csv", "space in each pool, a row for each sample and pool",
      .exists = has_targets, .table = pools_table, .columns = pool_columns,
      .variant = VARIANT(SCOPE_OTHERS, FULLNESS_POOLS, TARGET_DATA) },
    { "fs/{fs}/{when}/target_fullness.csv",
      "space on each disk or target, for storage other than Lustre", .exists = has_others,
      .table = others_table, .columns = other_space_columns,
      .variant = VARIANT(SCOPE_OTHERS, FULLNESS_DISKS, TARGET_DATA) },
    { "fs/{fs}/{when}/inodes.csv", "inodes, for storage other than Lustre", .exists = has_others,
      .table = others_table, .columns = other_inode_columns,
      .variant = VARIANT(SCOPE_OTHERS, FULLNESS_INODES, TARGET_DATA) },
    { "fs/{fs}/{when}/fullness.json",
      "the window's last sample under pytokio's keys, with inodes, faults and growth",
      .exists = has_any, .document = fullness_document },
    { 0 },
};
