#include "connectors/xtdb2proc.h"

#include "common/map.h"

#define AT(member) offsetof(struct xtdb_node, member)

static const struct key {
    const char *name;
    size_t offset;
    bool is_text;
} keys[] = {
    { "cpu", AT(cpu) },
    { "slot", AT(slot) },
    { "cage", AT(cage) },
    { "cabinet", AT(cabinet) },
    { "cab_position", AT(cab_position) },
    { "cab_row", AT(cab_row) },
    { "x_coord", AT(coords[0]) },
    { "y_coord", AT(coords[1]) },
    { "z_coord", AT(coords[2]) },
    { "process_slots", AT(process_slots) },
    { "process_slots_free", AT(process_slots_free) },
    { "processor_status", AT(processor_status), true },
    { "processor_type", AT(processor_type), true },
    { "alloc_mode", AT(alloc_mode), true },
    { "processor_id", AT(processor_id) },
    { "od_allocator_id", AT(od_allocator_id) },
    { "next_red_black_switch", AT(next_red_black_switch) },
    { "processor_spec", AT(processor_spec), true },
};

static int64_t *number_at(struct xtdb_node *node, const struct key *key)
{
    return (void *)((char *)node + key->offset);
}

static const char **text_at(struct xtdb_node *node, const struct key *key)
{
    return (void *)((char *)node + key->offset);
}

static const struct key *find_key(struct slice name)
{
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (slice_is_nocase(name, key->name))
            return key;
    return NULL;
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
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (!key->is_text)
            *number_at(node, key) = MISSING;

    while (line.size > 0) {
        struct slice name, value;
        if (!slice_cut(line, "=", &name, &line) || !take_value(&line, &value)) {
            input_reject(in, "expected key=value, got %s", error_quote(line).text);
            return false;
        }
        const struct key *key = find_key(slice_trim(name));
        if (!key || !value.data)
            continue;
        if (key->is_text) {
            *text_at(node, key) = slice_dup(arena, value);
        } else if (!slice_to_i64(value, number_at(node, key))) {
            input_reject(in, "%s is %s, not a number", key->name, error_quote(value).text);
            return false;
        }
    }
    if (node->processor_id < 0)
        input_reject(in, "the line has no processor_id");
    return node->processor_id >= 0;
}

static int compare_nodes(const void *a, const void *b)
{
    return COMPARE(((const struct xtdb_node *)a)->processor_id,
                   ((const struct xtdb_node *)b)->processor_id);
}

int xtdb_read(struct arena *arena, struct input *in, struct xtdb_nodes *nodes, struct error *err)
{
    struct map positions = { 0 };
    struct slice line;
    int more;
    while ((more = input_line(in, &line, err)) > 0) {
        struct xtdb_node node;
        line = slice_trim(line);
        if (line.size == 0 || line.data[0] == '#' || !read_node(arena, in, line, &node))
            continue;
        const size_t position =
            map_intern(arena, &positions, SLICE_OF_OBJECT(node.processor_id), nodes->count);
        if (position == XTDB_MAX_NODES)
            return fail_at(err, EFBIG, in->name, in->line, "more than %d nodes", XTDB_MAX_NODES);
        *(position == nodes->count ? vec_push(arena, nodes) : &nodes->items[position]) = node;
    }
    if (more < 0)
        return -1;
    if (in->unfinished.size > 0)
        input_reject(in, "the line after this has no newline, so it may be cut short");
    vec_sort(nodes, compare_nodes);
    return nodes->count > 0 ? 0 : input_fail_empty(in, "xtdb2proc records", err);
}

const struct xtdb_node *xtdb_find(const struct xtdb_nodes *nodes, int64_t processor_id)
{
    const struct xtdb_node wanted = { processor_id };
    return nodes->count ? bsearch(&wanted, nodes->items, nodes->count, sizeof wanted, compare_nodes)
                        : NULL;
}

bool xtdb_id_of_name(const char *name, int64_t *processor_id)
{
    struct slice text = slice_of(name);
    return slice_eat(&text, "nid") && !slice_starts(text, "-") && slice_to_i64(text, processor_id);
}
