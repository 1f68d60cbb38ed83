#include "connectors/job_id.h"

static struct slice take_span(struct slice *text, const char *alphabet)
{
    size_t size = 0;
    while (size < text->size && text->data[size] && strchr(alphabet, text->data[size]))
        size++;
    const struct slice span = slice_head(*text, size);
    *text = slice_from(*text, size);
    return span;
}

/* A leading zero is refused, so that a job has one name. */
static bool take_number(struct slice *text, int64_t *number)
{
    const struct slice digits = take_span(text, "0123456789");
    return slice_to_i64(digits, number) && (digits.size == 1 || digits.data[0] != '0');
}

static bool take_member(struct slice *text, struct slurm_id *id)
{
    if (slice_eat(text, "_[")) {
        id->kind = SLURM_ID_RANGE;
        id->range = take_span(text, "0123456789,-:%.xABCDEF");
        return id->range.size > 0 && slice_eat(text, "]");
    }
    if (slice_eat(text, "_"))
        id->kind = SLURM_ID_TASK;
    else if (slice_eat(text, "+"))
        id->kind = SLURM_ID_COMPONENT;
    return id->kind == SLURM_ID_PLAIN || take_number(text, &id->index);
}

bool slurm_id_parse(struct slice text, struct slurm_id *id)
{
    struct slice rest = text;
    *id = (struct slurm_id){ SLURM_ID_PLAIN, .index = MISSING };
    if (!take_number(&rest, &id->number) || !take_member(&rest, id))
        return false;
    id->job = slice_head(text, text.size - rest.size);
    if (!slice_eat(&rest, "."))
        return rest.size == 0;
    id->step = take_span(&rest, "0123456789+abcdefghijklmnopqrstuvwxyzTBD");
    return id->step.size > 0 && rest.size == 0;
}

struct slurm_id slurm_id_of(const char *text)
{
    struct slurm_id id;
    if (!slurm_id_parse(slice_of(text), &id))
        id = (struct slurm_id){ SLURM_ID_PLAIN, .number = MISSING, .index = MISSING };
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

bool slurm_id_range_holds(const struct slurm_id *id, int64_t task)
{
    struct slice items = id->range, throttle;
    slice_cut(id->range, "%", &items, &throttle);
    for (struct slice item; slice_field(&items, ',', &item);)
        if (item_holds(item, task))
            return true;
    return false;
}
