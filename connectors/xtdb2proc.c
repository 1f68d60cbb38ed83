#include "connectors/xtdb2proc.h"

#include "common/map.h"

static const char *const keys[XTDB_NUMBERS + XTDB_TEXTS] = {
    "processor_id",
    "x_coord",
    "y_coord",
    "z_coord",
    "cab_position",
    "cab_row",
    "cabinet",
    "cage",
    "slot",
    "cpu",
    "process_slots",
    "process_slots_free",
    "od_allocator_id",
    "next_red_black_switch",
    "processor_status",
    "processor_type",
    "alloc_mode",
    "processor_spec",
};

/* COUNT_OF(keys) for an unknown key. */
static size_t find_key(struct slice name)
{
    size_t key = 0;
    while (key < COUNT_OF(keys) && !slice_is_nocase(name, keys[key]))
        key++;
    return key;
}

/* Takes a value and the comma after it. A null has no data. */
static bool take_value(struct slice *line, struct slice *value)
{
    *line = slice_trim(*line);
    if (slice_eat(line, "'")) {
        if (!slice_cut(*line, "'", value, line))
            return false;
        *line = slice_trim(*line);
        return line->size == 0 || slice_eat(line, ",");
    }
    if (!slice_cut(*line, ",", value, line)) {
        *value = *line;
        *line = slice_from(*line, line->size);
    }
    *value = slice_trim(*value);
    if (slice_is_nocase(*value, "null"))
        *value = (struct slice){ 0 };
    return true;
}

/* cpu=0,slot=2,cabinet=null,x_coord=13,processor_status='up',processor_id=5000 */
static bool read_node(struct arena *arena, struct input *in, struct slice line,
                      struct xtdb_node *node)
{
    *node = (struct xtdb_node){ 0 };
    for (size_t i = 0; i < XTDB_NUMBERS; i++)
        node->numbers[i] = MISSING;

    while (line.size > 0) {
        struct slice name, value;
        if (!slice_cut(line, "=", &name, &line) || !take_value(&line, &value)) {
            input_reject(in, "expected key=value, got %s", error_quote(line).text);
            return false;
        }
        const size_t key = find_key(slice_trim(name));
        if (key == COUNT_OF(keys) || !value.data)
            continue;
        if (key >= XTDB_NUMBERS) {
            node->texts[key - XTDB_NUMBERS] = slice_dup(arena, value);
        } else if (!slice_to_i64(value, &node->numbers[key])) {
            input_reject(in, "%s is %s, not a number", keys[key], error_quote(value).text);
            return false;
        }
    }
    if (node->numbers[XTDB_ID] < 0)
        input_reject(in, "the line has no processor_id");
    return node->numbers[XTDB_ID] >= 0;
}

static int compare_nodes(const void *a, const void *b)
{
    return COMPARE(((const struct xtdb_node *)a)->numbers[XTDB_ID],
                   ((const struct xtdb_node *)b)->numbers[XTDB_ID]);
}

int xtdb_read(struct arena *arena, struct input *in, struct xtdb_nodes *nodes, struct error *err)
{
    struct map positions = { 0 };
    struct slice line;
    int more;
    while ((more = input_line(in, &line, err)) > 0) {
        struct xtdb_node node;
        line = slice_trim(line);
        if (line.size == 0 || line.data[0] == '#')
            continue;
        if (!read_node(arena, in, line, &node)) {
            in->has_lost_records |=
                slice_cut(line, ",", NULL, NULL) && slice_cut(line, "=", NULL, NULL);
            continue;
        }
        const size_t position =
            map_intern(arena, &positions, SLICE_OF_OBJECT(node.numbers[XTDB_ID]), nodes->count);
        if (position == XTDB_MAX_NODES)
            return fail_at(err, EFBIG, in->name, in->line, "more than %d nodes", XTDB_MAX_NODES);
        *(position == nodes->count ? vec_push(arena, nodes) : &nodes->items[position]) = node;
    }
    if (more < 0)
        return -1;
    input_reject_unfinished(in);
    vec_sort(nodes, compare_nodes);
    return nodes->count > 0 ? 0 : input_fail_empty(in, "xtdb2proc records", err);
}

const struct xtdb_node *xtdb_find(const struct xtdb_nodes *nodes, int64_t processor_id)
{
    const struct xtdb_node wanted = { .numbers[XTDB_ID] = processor_id };
    return nodes->count ? bsearch(&wanted, nodes->items, nodes->count, sizeof wanted, compare_nodes)
                        : NULL;
}

bool xtdb_id_of_name(const char *name, int64_t *processor_id)
{
    struct slice text = slice_of(name);
    return slice_eat(&text, "nid") && !slice_starts(text, "-") && slice_to_i64(text, processor_id);
}
