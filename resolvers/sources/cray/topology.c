#include "resolvers/sources/cray/topology.h"

#include "resolvers/files/check.h"
#include "resolvers/files/snapshot_writer.h"

#include <math.h>

#define MAX_OUTPUT_BYTES (512 * MIB)

extern const struct source xtdb2proc_source;

struct settings {
    const char *file;
    struct names command;
};

static const struct settings *settings_of(const struct config *config)
{
    return config_of(config, &xtdb2proc_source);
}

bool topology_is_configured(const struct config *config)
{
    return settings_of(config)->file || settings_of(config)->command.count > 0;
}

static int make_command_output(struct request *req, UNUSED const void *context, struct slice *bytes,
                               struct error *err)
{
    const struct names *argv = &settings_of(req->config)->command;
    struct subprocess run = { argv->items, .limit_bytes = MAX_OUTPUT_BYTES };
    if (request_command(req, &xtdb2proc_source, NULL, argv->items[0], &run, err) < 0)
        return -1;
    *bytes = run.output;
    return 0;
}

static struct input *open_table(struct request *req, struct error *err)
{
    const struct settings *settings = settings_of(req->config);
    if (settings->file)
        return request_input(req, &xtdb2proc_source, settings->file, err);
    struct slice bytes;
    if (request_memo(req, "xtdb2proc", make_command_output, NULL, &bytes, err) < 0)
        return NULL;
    return input_from_memory(bytes, settings->command.items[0], &req->notes, err);
}

int topology_load(struct request *req, struct xtdb_nodes *nodes, struct error *err)
{
    AUTO_INPUT struct input *in = open_table(req, err);
    if (!in && err->code == ENOENT) /* the config says that it is there */
        err->code = EIO;
    return in ? xtdb_read(req->arena, in, nodes, err) : -1;
}

static bool are_cray_names(const struct names *names)
{
    int64_t id;
    vec_each(const char *const, name, names)
        if (!xtdb_id_of_name(*name, &id))
            return false;
    return names->count > 0;
}

struct point {
    double at[3];
};

static int locate(const struct xtdb_nodes *table, const char *name, struct point *point,
                  struct error *err)
{
    int64_t id;
    const struct xtdb_node *node = xtdb_id_of_name(name, &id) ? xtdb_find(table, id) : NULL;
    if (!node)
        return fail(err, EIO, "the Cray service database has no node %s", name);
    for (size_t axis = 0; axis < 3; axis++) {
        if (node->numbers[XTDB_COORDS + axis] == MISSING)
            return fail(err, EIO, "the Cray service database has no coordinates for %s", name);
        point->at[axis] = (double)node->numbers[XTDB_COORDS + axis];
    }
    return 0;
}

static struct job_radius measure(const struct point *points, size_t count)
{
    struct job_radius radius = { .min = (double)INFINITY, .node_count = count };
    for (size_t axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < count; i++)
            radius.centre[axis] += points[i].at[axis];
        radius.centre[axis] /= (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double square = 0;
        for (size_t axis = 0; axis < 3; axis++)
            square += pow(points[i].at[axis] - radius.centre[axis], 2);
        radius.min = fmin(radius.min, sqrt(square));
        radius.max = fmax(radius.max, sqrt(square));
        radius.mean += sqrt(square);
    }
    radius.mean /= (double)count;
    return radius;
}

/* Read once, however many jobs a request measures. */
static const struct xtdb_nodes *table_of(struct request *req, struct error *err)
{
    void **known = request_local(req, "xtdb2proc");
    struct xtdb_nodes *table = *known ? *known : arena_new(req->arena, struct xtdb_nodes);
    if (!*known && topology_load(req, table, err) < 0)
        return NULL;
    return *known = table;
}

int job_radius(struct request *req, const struct job *job, struct job_radius *radius,
               struct error *err)
{
    struct names names = { 0 };
    const int known = topology_is_configured(req->config) ? job_nodes(req, job, &names, err) : 0;
    if (known <= 0 || !are_cray_names(&names))
        return MIN(known, 0);
    if (!radius)
        return 1;

    const struct xtdb_nodes *table = table_of(req, err);
    if (!table)
        return -1;
    struct point *points = arena_array(req->arena, struct point, names.count);
    for (size_t i = 0; i < names.count; i++)
        if (locate(table, names.items[i], &points[i], err) < 0)
            return -1;
    *radius = measure(points, names.count);
    return 1;
}

static void check(struct checkup *checkup)
{
    struct xtdb_nodes nodes = { 0 };
    struct error err;
    if (!topology_is_configured(checkup->req->config))
        return;
    if (topology_load(checkup->req, &nodes, &err) < 0)
        checkup_report(checkup, NULL, SOURCE_FAILED, "%s", err.text);
    else
        checkup_report(checkup, NULL, SOURCE_OK, "%zu nodes", nodes.count);
}

static const struct setting settings[] = {
    { "xtdb2proc_file", setting_path, offsetof(struct settings, file), NULL,
      "saved output of a Cray's xtdb2proc", SNAPSHOT_LEAVE },
    { "xtdb2proc_command", setting_command, offsetof(struct settings, command), NULL,
      "where there is no such file, a command that prints the same, as in xtdb2proc -f -",
      SNAPSHOT_LEAVE },
    { 0 },
};

static int print_table(struct request *req, UNUSED const void *context, struct out *out,
                       struct error *err)
{
    AUTO_INPUT struct input *in = open_table(req, err);
    struct slice text;
    if (!in || input_rest(in, req->arena, MAX_OUTPUT_BYTES, &text, err) < 0)
        return -1;
    out_bytes(out, text.data, text.size);
    return 1;
}

static int save(struct snapshot *snapshot, struct error *err)
{
    static const char file[] = "xtdb2proc.txt";
    if (!topology_is_configured(snapshot->req->config) ||
        (snapshot->jobs.count == 0 && !snapshot->has_days))
        return 0;
    if (snapshot_fill(snapshot, file, print_table, NULL, err) < 0)
        return snapshot_do_without(snapshot, err);
    snapshot_set(snapshot, &snapshot->config, "xtdb2proc_file", file);
    return 0;
}

extern const struct discovery xtdb2proc_discovery;

const struct source xtdb2proc_source = {
    .name = "xtdb2proc",
    .doc = "a Cray's service database",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .check = check,
    .discovery = &xtdb2proc_discovery,
    .save = save,
};
