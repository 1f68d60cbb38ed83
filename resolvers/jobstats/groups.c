#include "resolvers/jobstats/groups.h"

#include "resolvers/jobstats/day_parts.h"
#include "resolvers/jobstats/packing.h"

#define NOTES_SHOWN 4

/* An unknown name is "" here. */
struct group_sums {
    struct map positions;
    struct load_groups groups;
};

static void add_to_group(struct arena *arena, struct group_sums *sums, const char *name,
                         struct job_load load)
{
    const size_t i = map_intern(arena, &sums->positions, slice_of(name), sums->groups.count);
    if (i == sums->groups.count)
        vec_push(arena, &sums->groups)->name = arena_strdup(arena, name);
    job_load_add(&sums->groups.items[i].load, &load);
}

static void pack_grouping(struct out *out, const struct jobstats_ranking *ranking,
                          enum load_grouping grouping)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct group_sums sums = { 0 };
    vec_each(const struct jobstats_entry, entry, &ranking->entries) {
        const char *const names[LOAD_GROUPINGS] = { entry->user, entry->account, entry->program };
        add_to_group(&scratch, &sums, names[grouping] ? names[grouping] : "",
                     job_load_unmarked(entry->load));
    }
    pack_number(out, sums.groups.count);
    vec_each(const struct load_group, group, &sums.groups) {
        pack_text(out, group->name);
        job_load_pack(out, &group->load);
    }
}

/* Nothing if there are no samples. Otherwise the roles, the notes, the total and each grouping. */
static int make_part(struct request *req, const void *context, struct slice *bytes,
                     struct error *err)
{
    const struct fs_window *part = context;
    const struct ranking_query query = { part->fs, part->window, .skips_targets = true };
    struct jobstats_ranking ranking;
    struct out out = out_to_memory(req->arena);
    const int found = jobstats_rank_some(req, &query, &ranking, err);
    if (found > 0) {
        const struct job_load total = job_load_unmarked(ranking.total);
        pack_number(&out, ranking.roles);
        pack_text(&out, ranking.notes ? ranking.notes : "");
        job_load_pack(&out, &total);
        for (enum load_grouping grouping = 0; grouping < LOAD_GROUPINGS; grouping++)
            pack_grouping(&out, &ranking, grouping);
    }
    *bytes = out_contents(&out);
    return MIN(found, 0);
}

struct grouper {
    struct request *req;
    struct group_sums by[LOAD_GROUPINGS];
    struct job_load total;
    unsigned roles;
    struct names notes;
    struct window unsampled; /* the latest run of parts without samples, if it is yet to be noted */
};

static void note_unsampled(struct grouper *grouper)
{
    const struct window time = grouper->unsampled;
    struct arena *arena = grouper->req->arena;
    if (MIN(time.end_s, grouper->req->now_s) - time.start_s > HOUR_S)
        names_add(arena, &grouper->notes,
                  arena_printf(arena, "no samples between %s and %s",
                               time_text(time.start_s, TIME_ISO).text,
                               time_text(time.end_s, TIME_ISO).text));
    grouper->unsampled = (struct window){ 0 };
}

static void take_part(void *context, struct window window, struct slice bytes)
{
    struct grouper *grouper = context;
    struct arena *arena = grouper->req->arena;
    if (bytes.size == 0) {
        if (grouper->unsampled.end_s != window.start_s)
            grouper->unsampled.start_s = window.start_s;
        grouper->unsampled.end_s = window.end_s;
        return;
    }
    note_unsampled(grouper);
    grouper->roles |= (unsigned)unpack_number(&bytes);
    const char *notes = unpack_text(&bytes);
    if (*notes && !names_contain(&grouper->notes, notes))
        names_add(arena, &grouper->notes, arena_strdup(arena, notes));
    const struct job_load total = job_load_unpack(&bytes);
    job_load_add(&grouper->total, &total);
    for (size_t i = 0; i < LOAD_GROUPINGS; i++) {
        for (uint64_t left = unpack_number(&bytes); left && bytes.size; left--) {
            const char *name = unpack_text(&bytes);
            add_to_group(arena, &grouper->by[i], name, job_load_unpack(&bytes));
        }
    }
}

static int compare_groups(const void *left, const void *right)
{
    const struct load_group *a = left, *b = right;
    const int order = job_load_compare(&a->load, &b->load);
    return order ? order : strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static const char *join_notes(struct arena *arena, struct names notes)
{
    if (notes.count > NOTES_SHOWN + 1) {
        notes.items[NOTES_SHOWN] =
            arena_printf(arena, "and notes on %zu more days", notes.count - NOTES_SHOWN);
        notes.count = NOTES_SHOWN + 1;
    }
    return notes.count ? names_join(arena, &notes, "; ") : NULL;
}

int jobstats_group(struct request *req, const char *fs, struct window window,
                   struct grouped_load *grouped, struct error *err)
{
    static const struct day_parts parts = { "job_stats groups", make_part, take_part };
    struct grouper grouper = { req };
    if (day_parts_each(req, &parts, (struct fs_window){ fs, window }, &grouper, err) < 0)
        return -1;
    if (!grouper.roles)
        return 0;

    note_unsampled(&grouper);
    *grouped = (struct grouped_load){ .total = grouper.total,
                                      .notes = join_notes(req->arena, grouper.notes) };
    job_load_mark_unsampled(&grouped->total, grouper.roles);
    for (size_t i = 0; i < LOAD_GROUPINGS; i++) {
        grouped->by[i] = grouper.by[i].groups;
        vec_each(struct load_group, group, &grouped->by[i]) {
            group->name = *group->name ? group->name : NULL;
            job_load_mark_unsampled(&group->load, grouper.roles);
            group->shares = job_load_shares(&group->load, &grouped->total);
        }
        vec_sort(&grouped->by[i], compare_groups);
    }
    return 1;
}
