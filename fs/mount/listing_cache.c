#include "fs/mount/listing_cache.h"

static void discard(struct roll *roll)
{
    free(roll->path);
    free(roll->listing);
    free(roll->names);
    *roll = (struct roll){ 0 };
}

void rolls_clear(struct rolls *rolls)
{
    for (size_t i = 0; i < MAX_ROLLS; i++)
        discard(&rolls->all[i]);
}

static struct roll *roll_of(struct rolls *rolls, const struct node *folder)
{
    for (size_t i = 0; i < MAX_ROLLS; i++)
        if (rolls->all[i].path && strcmp(rolls->all[i].path, folder->path) == 0)
            return &rolls->all[i];
    return NULL;
}

static struct roll *least_used(struct rolls *rolls)
{
    struct roll *least = rolls->all;
    for (size_t i = 1; i < MAX_ROLLS; i++)
        if (rolls->all[i].used < least->used)
            least = &rolls->all[i];
    return least;
}

/* Gives the number of names, and puts them in `names` unless that is NULL. */
static size_t gather(struct slice listing, const char **names)
{
    size_t count = 0;
    enum path_kind kind;
    for (const char *name; listing_next(&listing, &kind, &name); count++)
        if (names)
            names[count] = name;
    return count;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void rolls_keep(struct rolls *rolls, const struct node *folder, struct slice listing,
                int64_t fresh_until_ms)
{
    const size_t count = gather(listing, NULL);
    struct roll fresh = {
        .path = strdup(folder->path),
        .owner = folder->owner,
        .fresh_until_ms = fresh_until_ms,
        .used = ++rolls->uses,
        .listing = malloc(listing.size + 1),
        .names = calloc(count + 1, sizeof *fresh.names),
        .count = count,
    };
    if (fresh.path && fresh.listing && fresh.names) {
        memcpy(fresh.listing, listing.data, listing.size);
        gather((struct slice){ fresh.listing, listing.size }, fresh.names);
        sort_items(fresh.names, count, sizeof *fresh.names, compare_names);
    } else {
        discard(&fresh);
    }
    struct roll *old = roll_of(rolls, folder);
    struct roll *place = old ? old : least_used(rolls);
    discard(place);
    *place = fresh;
}

int64_t rolls_vouch_for(struct rolls *rolls, const struct node *node)
{
    /* A listing tells neither a link's target nor a folder's owner. */
    struct roll *roll = roll_of(rolls, node->parent);
    if (!roll || roll->owner != node->owner || node->kind == PATH_LINK ||
        node->has_owner_of_its_own)
        return 0;
    roll->used = ++rolls->uses;
    const bool is_listed =
        bsearch(&node->name, roll->names, roll->count, sizeof *roll->names, compare_names);
    return is_listed ? roll->fresh_until_ms : 0;
}
