#include "connectors/job_id.h"

#include <strings.h>

/* A leading zero is refused, so that a job has one name. */
static bool take_number(struct slice *text, int64_t *number)
{
    size_t size = 0;
    while (size < text->size && text->data[size] >= '0' && text->data[size] <= '9')
        size++;
    const struct slice digits = slice_head(*text, size);
    *text = slice_from(*text, size);
    return slice_to_i64(digits, number) && (size == 1 || digits.data[0] != '0');
}

static bool take_member(struct slice *text, struct job_id *id)
{
    struct slice tasks;
    if (slice_eat(text, "_[")) {
        id->kind = JOB_ID_RANGE;
        return slice_cut(*text, "]", &tasks, text) && tasks.size > 0;
    }
    if (slice_eat(text, "_"))
        id->kind = JOB_ID_TASK;
    else if (slice_eat(text, "+"))
        id->kind = JOB_ID_COMPONENT;
    return id->kind == JOB_ID_PLAIN || take_number(text, &id->index);
}

bool job_id_take(struct slice *text, struct job_id *id)
{
    *id = (struct job_id){ *text, JOB_ID_PLAIN, .index = MISSING };
    if (!take_number(text, &id->number) || !take_member(text, id))
        return false;
    id->text.size -= text->size;
    return true;
}

bool job_id_parse(struct slice text, struct job_id *id)
{
    return job_id_take(&text, id) && text.size == 0;
}

struct job_id job_id_of(const char *text)
{
    struct job_id id;
    if (!job_id_parse(slice_of(text), &id))
        id = (struct job_id){ .number = MISSING, .index = MISSING };
    return id;
}

/* 7, 20-22 or 0-15:4 */
static bool item_holds(struct slice item, int64_t task)
{
    int64_t first, last, stride = 1;
    if (!take_number(&item, &first))
        return false;
    last = first;
    if (slice_eat(&item, "-") && !take_number(&item, &last))
        return false;
    if (slice_eat(&item, ":") && (!take_number(&item, &stride) || stride == 0))
        return false;
    return item.size == 0 && task >= first && task <= last && (task - first) % stride == 0;
}

bool job_id_range_holds(const struct job_id *range, int64_t task)
{
    struct slice items = { 0 }, ignored;
    slice_cut(range->text, "[", &ignored, &items);
    slice_eat_end(&items, "]");
    slice_cut(items, "%", &items, &ignored);
    for (struct slice item; slice_field(&items, ',', &item);)
        if (item_holds(item, task))
            return true;
    return false;
}

bool job_id_fits_server(const struct job_id *id, const char *server)
{
    const struct slice given = id->server, known = slice_of(server);
    if (given.size == 0 || known.size == 0)
        return given.size == 0;
    if (strncasecmp(given.data, known.data, MIN(given.size, known.size)) != 0)
        return false;
    if (given.size > known.size)
        return given.data[known.size] == '.';
    return given.size == known.size || id->is_cut || known.data[given.size] == '.';
}
