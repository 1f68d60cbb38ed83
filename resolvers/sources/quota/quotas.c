#include "resolvers/sources/quota/selection.h"

#define GROWTH_S (7 * DAY_S + HOUR_S)
#define GROWTH_SAMPLES 3 /* beside the latest */

static const struct window all_time = { 0, INT64_MAX };

int quotas_exist(struct request *req, const char *fs, struct window window, struct error *err)
{
    const struct sample_logs logs = quota_logs(req, fs);
    return logs.templates->count ? sample_logs_exist(&logs, window, err) : 0;
}

static void load_last(struct quota_selection *selection, struct window window)
{
    const struct quota_parts parts = quota_selection_last(selection, window);
    quota_selection_check(selection, window, &parts);
    selection->answer.rows = quota_selection_rows(selection, parts, true);
    vec_each(const struct quota_part, part, &parts)
        for (size_t i = 0; i < quota_part_size(part); i++)
            selection->answer.has_group_quotas |=
                quota_key_kind(quota_part_key(part, i)) == QUOTA_GROUP;
}

struct quota_answer quotas_last(struct request *req, const char *fs, struct window window)
{
    struct quota_selection selection = { req, fs };
    quota_selection_add_window(&selection, window);
    load_last(&selection, window);
    quotas_record(req, &selection.answer.rows);
    return selection.answer;
}

struct quota_answer quotas_blocked(struct request *req, struct window window)
{
    struct quota_selection selection = { req, .wants_only_blocked = true };
    quota_selection_add_window(&selection, window);
    quota_selection_check(&selection, window, NULL);
    selection.answer.rows =
        quota_selection_rows(&selection, quota_selection_parts(&selection, window), true);
    return selection.answer;
}

/* The samples of single quotas. */

/* The parts that have one quota, oldest first. */
struct trail {
    uint64_t key;
    struct quota_parts parts;
};
struct trails VEC_OF(struct trail);

static void extend_trail(struct arena *arena, struct trails *trails, uint64_t key,
                         const struct quota_part *part)
{
    size_t i = 0;
    while (i < trails->count &&
           (trails->items[i].key != key || strcmp(trails->items[i].parts.items->fs, part->fs) != 0))
        i++;
    if (i == trails->count)
        vec_push(arena, trails)->key = key;
    *vec_push(arena, &trails->items[i].parts) = *part;
}

/* One for each quota of the selection's owners. Samples with the same quotas share one search. */
static struct trails find_trails(const struct quota_selection *selection, struct window window)
{
    struct arena *arena = selection->req->arena;
    const struct owner_hashes owners = quota_selection_owners(selection);
    const struct quota_parts parts = quota_selection_parts(selection, window);
    struct keys VEC_OF(uint64_t);
    VEC(struct keys) found = { 0 };
    struct map lists = { 0 };
    struct trails trails = { 0 };
    vec_each(const struct quota_part, part, &parts) {
        const size_t list =
            map_intern(arena, &lists, SLICE_OF_OBJECT(part->block.range->target_set), found.count);
        if (list == found.count) {
            struct keys *keys = vec_push(arena, &found);
            for (size_t i = 0; i < quota_part_size(part); i++)
                if (owner_hashes_have(&owners, quota_part_key(part, i)))
                    *vec_push(arena, keys) = quota_part_key(part, i);
        }
        for (size_t i = 0; found.items && i < found.items[list].count; i++)
            extend_trail(arena, &trails, found.items[list].items[i], part);
    }
    return trails;
}

/* The first sample of the trail's last week, and others spread evenly from there to its end. */
static void choose_for_growth(struct arena *arena, const struct quota_parts *trail,
                              struct quota_parts *chosen)
{
    const struct quota_part *last = &trail->items[trail->count - 1], *part = trail->items;
    while (part->block.at_s < last->block.at_s - GROWTH_S)
        part++;
    const int64_t start_s = part->block.at_s, span_s = last->block.at_s - start_s;
    for (int i = 0; i < GROWTH_SAMPLES && part < last; i++) {
        const int64_t wanted_s = start_s + (span_s * i / GROWTH_SAMPLES);
        while (part + 1 < last && part[1].block.at_s - wanted_s < wanted_s - part->block.at_s)
            part++;
        *vec_push(arena, chosen) = *part;
    }
}

struct quota_answer quotas_latest(struct request *req, const struct quota_owners *owners,
                                  struct quotas *earlier)
{
    struct quota_selection selection = { req, NULL, owners };
    quota_selection_add_latest(&selection);
    load_last(&selection, all_time);
    const struct quota_answer answer = selection.answer;
    if (!earlier)
        return answer;

    const struct trails trails = find_trails(&selection, all_time);
    struct quota_parts parts = { 0 };
    vec_each(const struct trail, trail, &trails)
        choose_for_growth(req->arena, &trail->parts, &parts);
    vec_sort(&parts, quota_parts_by_time);
    vec_unique(&parts, quota_parts_by_time);
    *earlier = quota_selection_rows(&selection, parts, false);
    return answer;
}

/* Users. */

struct quota_owners quota_owners_of(struct request *req, const char *user, bool *has_groups)
{
    struct account_groups names = { 0 };
    *vec_push(req->arena, &names) = (struct account_group){ request_uid(req, user), user };
    *has_groups = quotas_groups_of(req, user, &names);
    struct quota_owners owners = { 0 };
    vec_each(const struct account_group, name, &names) {
        const enum quota_kind kind = name == names.items ? QUOTA_USER : QUOTA_GROUP;
        *vec_push(req->arena, &owners) = (struct quota_owner){ kind, name->name, name->gid };
        if (quota_name_is_number(name->name))
            continue;
        *vec_push(req->arena, &owners) = (struct quota_owner){ QUOTA_PROJECT, name->name, MISSING };
        *vec_push(req->arena, &owners) = (struct quota_owner){ QUOTA_FILESET, name->name, MISSING };
    }
    return owners;
}

void quotas_users(struct request *req, struct names *users)
{
    if (!quotas_are_configured(req->config))
        return;
    const struct quota_answer answer = quotas_latest(req, NULL, NULL);
    vec_each(const struct quota, row, &answer.rows) {
        if (row->kind != QUOTA_USER || (!row->of[QUOTA_BYTES].used && !row->of[QUOTA_FILES].used))
            continue;
        const bool has_only_id = row->id != MISSING && quota_name_is_number(row->name);
        const char *name = has_only_id ? request_user_name(req, row->id) : NULL;
        names_add(req->arena, users, name ? name : row->name);
    }
}

int quotas_have_user(struct request *req, const char *user, int64_t *uid, struct error *err)
{
    if (!quotas_are_configured(req->config))
        return 0;
    bool has_groups;
    const struct quota_owners owners = quota_owners_of(req, user, &has_groups);
    const struct quota_answer answer = quotas_latest(req, &owners, NULL);
    const bool has_account = owners.items->id != MISSING;
    bool is_found = false;
    vec_each(const struct quota, row, &answer.rows) {
        is_found |= row->kind == QUOTA_USER || row->kind == QUOTA_GROUP || has_account;
        if (row->kind != QUOTA_USER || *uid != MISSING || row->id == MISSING)
            continue;
        if (quota_name_is_number(user) || !request_user_name(req, row->id))
            *uid = row->id;
    }
    if (is_found || !answer.failure || has_account)
        return is_found || answer.failure;
    *err = *answer.failure;
    return -1;
}

/* Jobs. */

struct quota_answer quotas_around(struct request *req, const char *fs,
                                  const struct quota_owners *owners, struct window run,
                                  int64_t reach_s)
{
    struct quota_selection selection = { req, fs, owners };
    const struct window window = { run.start_s - reach_s, run.end_s + reach_s + 1 };
    quota_selection_add_window(&selection, window);
    quota_selection_check(&selection, window, NULL);
    const struct trails trails = find_trails(&selection, window);
    struct quota_parts parts = { 0 };
    vec_each(const struct trail, trail, &trails) {
        const struct quota_part *all = trail->parts.items;
        for (size_t i = 0; i < trail->parts.count; i++)
            if ((i + 1 == trail->parts.count || all[i + 1].block.at_s > run.start_s) &&
                (i == 0 || all[i - 1].block.at_s < run.end_s))
                *vec_push(req->arena, &parts) = all[i];
    }
    vec_sort(&parts, quota_parts_by_time);
    vec_unique(&parts, quota_parts_by_time);
    selection.answer.rows = quota_selection_rows(&selection, parts, false);
    quotas_record(req, &selection.answer.rows);
    return selection.answer;
}
