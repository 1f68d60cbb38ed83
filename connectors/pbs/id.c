#include "connectors/pbs/id.h"

#include "connectors/pbs/values.h"

#include <inttypes.h>

#define MAX_ID_BYTES 300
#define LUSTRE_ID_BYTES 31
#define DIGITS "0123456789"

/* The part before the first dot, in the form of job_id.h. */
static const char *rewrite(struct arena *arena, struct slice text)
{
    struct slice number, tasks;
    if (slice_cut(text, "[", &number, &tasks)) {
        if (!slice_eat_end(&tasks, "]") || !slice_has_only(tasks, DIGITS ",-:"))
            return NULL;
        tasks = tasks.size > 0 ? tasks : slice_of(PBS_ALL_TASKS);
    } else if (!slice_cut(text, "-", &number, &tasks)) {
        return slice_has_only(text, DIGITS "_") ? slice_dup(arena, text) : NULL;
    } else if (!slice_has_only(tasks, DIGITS)) {
        return NULL;
    }
    return arena_printf(arena, slice_has_only(tasks, DIGITS) ? "%.*s_%.*s" : "%.*s_[%.*s]",
                        SLICE_ARG(number), SLICE_ARG(tasks));
}

/* 1234.5000 is how Lustre joins a job's id and a uid, so no server starts with a number alone. */
static bool is_server(struct slice server)
{
    struct slice host = server;
    slice_cut(server, ".", &host, NULL);
    return server.size == 0 || (pbs_is_host(server) && !slice_has_only(host, DIGITS));
}

static bool read_id(struct arena *arena, struct slice text, struct job_id *id)
{
    struct slice server = { 0 };
    if (text.size > MAX_ID_BYTES)
        return false;
    slice_cut(text, ".", &text, &server);
    if (!is_server(server) || !job_id_parse(slice_of(rewrite(arena, text)), id))
        return false;
    id->server = server;
    return true;
}

bool pbs_id_parse(struct arena *arena, struct slice text, struct job_id *id)
{
    if (!read_id(arena, text, id))
        return false;
    id->is_cut = text.size == LUSTRE_ID_BYTES;
    if (slice_eat_end(&id->text, "_[" PBS_ALL_TASKS "]"))
        id->kind = JOB_ID_PLAIN;
    return id->kind != JOB_ID_RANGE;
}

bool pbs_id_set(struct arena *arena, struct slice text, struct job_record *record)
{
    struct job_id id;
    if (!read_id(arena, text, &id))
        return false;
    record->id = id.text.data;
    record->system = record->server = id.server.size > 0 ? slice_dup(arena, id.server) : NULL;
    return true;
}

void pbs_id_set_tasks(struct arena *arena, struct slice indices, struct job_record *record)
{
    slice_cut(indices, "%", &indices, NULL);
    if (indices.size > 0 && indices.size < MAX_ID_BYTES && slice_has_only(indices, DIGITS ",-:"))
        record->id = arena_printf(arena, "%" PRId64 "_[%s]", job_id_of(record->id).number,
                                  slice_dup(arena, indices));
}

bool pbs_id_lacks_tasks(const char *id)
{
    return slice_ends(slice_of(id), "[" PBS_ALL_TASKS "]");
}
