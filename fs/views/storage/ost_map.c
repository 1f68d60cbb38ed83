/* Which server holds each target, and any failovers. */
#include "resolvers/sources/lustre/ost_map.h"
#include "common/map.h"
#include "fs/route.h"

static int has_map(struct view *view, struct error *err)
{
    return ost_map_exists(view->req, view_arg(view, "fs"), view->window, err);
}

static const struct column map_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "target", "as in OST000e or MDT0000" },
    { "server",
      "the address, or the name in server_names, of its server; empty if lctl ran without -t" },
    { "state", "ok if the device is UP; else inactive, stopping, starting or unavailable" },
    { "server_osts", "how many OSTs that server holds" },
    { "nid", "the server's address and network" },
    { 0 },
};

static int write_map(void *context, const struct ost_map_sample *sample, struct error *err)
{
    struct csv *csv = context;
    vec_each(const struct ost_map_target, target, &sample->targets) {
        csv_time(csv, sample->at_s);
        csv_text(csv, target->id.name);
        csv_text(csv, target->server);
        csv_text(csv, target_state_text(target->state).text);
        csv_int(csv, target->server_osts);
        csv_text(csv, target->nid);
        csv_end_row(csv);
    }
    return out_check(csv->out, err);
}

static const struct column failover_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "finding", "overloaded, the state of a target that is not UP, or unknown without addresses" },
    { "server", "its address, or its name in server_names" },
    { "server_osts", "how many OSTs it holds" },
    { "usual_osts", "how many most servers hold" },
    { "targets", "those concerned, separated by spaces" },
    { 0 },
};

static void write_finding(struct csv *csv, const struct ost_map_sample *sample, const char *finding,
                          const struct ost_map_target *target, const char *targets)
{
    csv_time(csv, sample->at_s);
    csv_text(csv, finding);
    csv_text(csv, target->server);
    csv_int(csv, target->server_osts);
    csv_int(csv, sample->usual_osts);
    csv_text(csv, targets);
    csv_end_row(csv);
}

static void write_overloads(struct csv *csv, const struct ost_map_sample *sample)
{
    struct overload {
        const struct ost_map_target *first;
        struct names targets;
    };
    AUTO_ARENA struct arena scratch = { 0 };
    struct overload *overloads = arena_array(&scratch, struct overload, sample->targets.count);
    struct map servers = { 0 };
    vec_each(const struct ost_map_target, target, &sample->targets) {
        if (!ost_map_is_overloaded(sample, target))
            continue;
        const size_t i = map_intern(&scratch, &servers, slice_of(target->server), servers.count);
        if (!overloads[i].first)
            overloads[i].first = target;
        names_add(&scratch, &overloads[i].targets, target->id.name);
    }
    for (size_t i = 0; i < servers.count; i++)
        write_finding(csv, sample, "overloaded", overloads[i].first,
                      names_join(&scratch, &overloads[i].targets, " "));
}

static int write_failovers(void *context, const struct ost_map_sample *sample, struct error *err)
{
    struct csv *csv = context;
    if (sample->servers == MISSING)
        write_finding(csv, sample, "unknown", &(struct ost_map_target){ .server_osts = MISSING },
                      NULL);
    else if (sample->overloaded_servers)
        write_overloads(csv, sample);
    vec_each(const struct ost_map_target, target, &sample->targets)
        if (target->state)
            write_finding(csv, sample, target_state_text(target->state).text, target,
                          target->id.name);
    return out_check(csv->out, err);
}

static const struct column count_columns[] = {
    { "timestamp", "when the sample was taken" },
    { "servers", "how many hold OSTs" },
    { "usual_osts", "how many most of them hold" },
    { "targets_not_up", "OSTs and MDTs whose device is not UP" },
    { "ost_overloaded_oss_count", "servers that hold more than is usual" },
    { "ost_overloaded_ost_count", "OSTs on those" },
    { "ost_avg_overloaded_ost_per_oss", "the second over the first; 0 if there are none" },
    { "ost_avg_overloaded_overload_factor", "that over usual_osts; 1 if there are none" },
    { 0 },
};

static int write_counts(void *context, const struct ost_map_sample *sample, struct error *err)
{
    struct csv *csv = context;
    csv_time(csv, sample->at_s);
    csv_int(csv, sample->servers);
    csv_int(csv, sample->usual_osts);
    csv_int(csv, sample->not_up);
    csv_int(csv, sample->overloaded_servers);
    csv_int(csv, sample->overloaded_osts);
    csv_real(csv, sample->osts_per_overloaded);
    csv_real(csv, sample->overload_factor);
    csv_end_row(csv);
    return out_check(csv->out, err);
}

enum {
    MAP,
    FAILOVERS,
    COUNTS
};

static int table(struct view *view, struct csv *csv, struct error *err)
{
    static ost_map_fn *const writers[] = { write_map, write_failovers, write_counts };
    const char *fs = view_arg(view, "fs");
    const int found =
        ost_map_each(view->req, fs, view->window, writers[view->route->variant], csv, err);
    if (found == 0)
        return fail(err, ENOENT, "no sample of `lctl dl` for %s falls in this window", fs);
    return MIN(found, 0);
}

const struct route ost_map_routes[] = {
    { "fs/{fs}/{when}/ost_map.csv", "the server of each target, a row for each sample and target",
      .exists = has_map, .table = table, .columns = map_columns, .variant = MAP },
    { "fs/{fs}/{when}/failovers.csv",
      "overloaded servers and targets that are not up; no rows if all was well", .exists = has_map,
      .table = table, .columns = failover_columns, .variant = FAILOVERS },
    { "fs/{fs}/{when}/failover_counts.csv", "pytokio's failover figures, a row for each sample",
      .exists = has_map, .table = table, .columns = count_columns, .variant = COUNTS },
    { 0 },
};
