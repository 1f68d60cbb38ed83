#include "resolvers/sources/space/mounts.h"

/* By path; among repeats, those with figures come first. */
static int compare_rows(const void *left, const void *right)
{
    const struct df_row *a = *(const struct df_row *const *)left;
    const struct df_row *b = *(const struct df_row *const *)right;
    const int order = strcmp(a->mount, b->mount);
    return order                                  ? order
           : a->figures.total != b->figures.total ? COMPARE(b->figures.total, a->figures.total)
                                                  : COMPARE(a, b);
}

/* Two exports of one volume are asked at different moments, so their figures may differ a little.
 */
static bool is_same_filesystem(const struct df_row *a, const struct df_row *b)
{
    const int64_t tolerance = a->figures.total / 1000;
    return strcmp(a->device, b->device) == 0 ||
           (llabs(a->figures.total - b->figures.total) <= tolerance &&
            llabs(a->figures.used - b->figures.used) <= tolerance);
}

struct mount_choice mounts_choose(const struct df_rows *rows, const char *name, bool counts_inodes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    VEC(const struct df_row *) named = { 0 }, outer = { 0 };
    struct mount_choice choice = { 0 };
    vec_each(const struct df_row, row, rows) {
        if (row->counts_inodes != counts_inodes || strcmp(row->name, name) != 0)
            continue;
        if (row->figures.total == 0) /* as is an automounter's own folder, so it comes last */
            choice.row = choice.row ? choice.row : row;
        else
            *vec_push(&scratch, &named) = row;
    }
    vec_sort(&named, compare_rows);

    const struct df_row *last = NULL, *largest = NULL;
    vec_each(const struct df_row *const, row, &named) {
        struct slice rest = slice_of((*row)->mount);
        if (last && slice_eat(&rest, last->mount)) {
            if (rest.size && !slice_starts(rest, "/") && last->figures.total != MISSING &&
                (*row)->figures.total != MISSING && !is_same_filesystem(last, *row))
                choice.namesake = *row;
            continue;
        }
        last = *vec_push(&scratch, &outer) = *row;
        if (!largest || last->figures.total > largest->figures.total)
            largest = last;
    }
    vec_each(const struct df_row *const, row, &outer)
        if ((*row)->figures.total != MISSING && !is_same_filesystem(largest, *row))
            choice.rival = *row;
    choice.row = largest ? largest : choice.row;
    return choice;
}
