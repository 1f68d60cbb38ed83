#include "fs/init/shape.h"

#include "resolvers/config/setting.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define FIRST_YEAR 2000
#define LAST_YEAR 2099

/* A date in a path, with the template text that stands for it. */
struct found_date {
    struct civil civil;
    enum grain grain;
    int padding[2];
    const char *pieces[8];
    size_t count;
    const char *end;
};

static int number_at(const char *text, size_t width)
{
    uint64_t value = 0;
    slice_to_u64((struct slice){ text, width }, &value);
    return (int)value;
}

/* Takes the next field of `date`, which follows directly or after a separator. */
static bool take_field(struct found_date *date, bool is_packed)
{
    static const char *const separators[] = { "-", "_", ".", "/", "T", " " };
    const enum grain grain = date->grain + 1;
    const char *at = date->end, *separator = NULL;
    for (size_t i = 0; !is_packed && i < (grain == GRAIN_HOUR ? COUNT_OF(separators) : 4); i++)
        separator = *at == separators[i][0] ? separators[i] : separator;
    at += separator != NULL;

    const size_t digits = strspn(at, DIGITS), width = MIN(digits, 2);
    const bool fits = grain == GRAIN_HOUR ? digits == 2 || digits == 4 || digits == 6
                      : is_packed         ? digits >= 2
                                          : digits == 1 || digits == 2;
    if (!fits || (!is_packed && !separator))
        return false;
    struct civil civil = date->civil;
    *(grain == GRAIN_MONTH ? &civil.month
      : grain == GRAIN_DAY ? &civil.day
                           : &civil.hour) = number_at(at, width);
    if (!civil_is_valid(civil) || civil.hour > 23)
        return false;

    if (grain != GRAIN_HOUR)
        date->padding[grain == GRAIN_DAY] = width == 1 ? -1 : *at == '0';
    if (separator)
        date->pieces[date->count++] = separator;
    date->pieces[date->count++] = grain == GRAIN_MONTH ? "%m" : grain == GRAIN_DAY ? "%d" : "%H";
    date->civil = civil;
    date->grain = grain;
    date->end = at + width;
    return true;
}

/* `at` starts a run of digits, and has a character before it. Anything less than a whole day must
 * be a word of its own, since snx2024 and id202403 are no dates. */
static bool find_date(const char *at, enum grain finest, struct found_date *date)
{
    const size_t digits = strspn(at, DIGITS);
    if (digits < 4 || digits > 14 || digits % 2)
        return false;
    *date = (struct found_date){
        { number_at(at, 4), 1, 1 }, GRAIN_YEAR, .pieces = { "%Y" }, .count = 1, .end = at + 4
    };
    if (date->civil.year < FIRST_YEAR || date->civil.year > LAST_YEAR)
        return false;
    while (date->grain < finest && take_field(date, date->end < at + digits))
        continue;
    if (date->grain >= GRAIN_DAY)
        return true;
    return !isalnum((unsigned char)at[-1]) && !isalnum((unsigned char)*date->end);
}

static bool agrees(const struct shape *shape, const struct found_date *date)
{
    const enum grain common = MIN(shape->grain, date->grain);
    return (common < GRAIN_YEAR || shape->date.year == date->civil.year) &&
           (common < GRAIN_MONTH || shape->date.month == date->civil.month) &&
           (common < GRAIN_DAY || shape->date.day == date->civil.day) &&
           (common < GRAIN_HOUR || shape->date.hour == date->civil.hour);
}

static bool is_star(const char *piece)
{
    return strcmp(piece, "*") == 0;
}

static void add_piece(struct arena *arena, struct shape *shape, const char *piece)
{
    const struct names *pieces = &shape->pieces;
    if (!pieces->count || !is_star(piece) || !is_star(pieces->items[pieces->count - 1]))
        names_add(arena, &shape->pieces, piece);
}

/* Returns the end of what it took. Minutes and seconds become a star. */
static const char *add_date(struct arena *arena, struct shape *shape, const struct found_date *date)
{
    for (size_t i = 0; i < date->count; i++)
        add_piece(arena, shape, date->pieces[i]);
    for (size_t i = 0; i < COUNT_OF(shape->padding); i++)
        shape->padding[i] = shape->padding[i] ? shape->padding[i] : date->padding[i];
    if (date->grain > shape->grain) {
        shape->grain = date->grain;
        shape->date = date->civil;
    }
    const size_t finer = strspn(date->end, date->grain == GRAIN_HOUR ? DIGITS ":" : DIGITS);
    if (finer)
        add_piece(arena, shape, "*");
    return date->end + finer;
}

/* A word ends where a date starts, as in osts20240305. */
static size_t word_size(const char *at, enum grain finest)
{
    struct found_date date;
    size_t size = 1;
    while (
        isalnum((unsigned char)*at) && isalnum((unsigned char)at[size]) &&
        !(finest && !isdigit((unsigned char)at[size - 1]) && find_date(at + size, finest, &date)))
        size++;
    return size;
}

struct shape shape_of(struct arena *arena, const char *path, size_t root_size, enum grain finest)
{
    struct shape shape = { 0 };
    add_piece(arena, &shape, setting_quote_template(arena, arena_copy(arena, path, root_size)));
    for (const char *at = path + root_size; *at;) {
        struct found_date date;
        if (finest == GRAIN_NONE || at == path || !find_date(at, finest, &date)) {
            const size_t size = word_size(at, finest);
            add_piece(arena, &shape, setting_quote_template(arena, arena_copy(arena, at, size)));
            at += size;
        } else if (agrees(&shape, &date)) {
            at = add_date(arena, &shape, &date);
        } else { /* such as yesterday's report in today's folder */
            add_piece(arena, &shape, "*");
            at = date.end + strspn(date.end, DIGITS);
        }
    }
    return shape;
}

static bool drop_ending(struct shape *shape, bool (*is_ending)(const char *piece))
{
    const char **end = shape->pieces.items + shape->pieces.count;
    const bool has_it = shape->pieces.count > 4 && strcmp(end[-2], ".") == 0 && is_ending(end[-1]);
    shape->pieces.count -= has_it ? 2 : 0;
    return has_it;
}

static bool is_compression(const char *piece)
{
    return !strcmp(piece, "gz") || !strcmp(piece, "bz2") || !strcmp(piece, "xz") ||
           !strcmp(piece, "zst");
}

static bool is_generation(const char *piece)
{
    return strlen(piece) <= 3 && !piece[strspn(piece, DIGITS)];
}

bool shape_drop_rotation(struct shape *shape)
{
    const bool is_compressed = drop_ending(shape, is_compression);
    return drop_ending(shape, is_generation) || is_compressed;
}

static struct shape copy_of(struct arena *arena, const struct shape *shape)
{
    struct shape copy = *shape;
    copy.pieces = (struct names){ 0 };
    vec_each(const char *const, piece, &shape->pieces)
        add_piece(arena, &copy, *piece);
    return copy;
}

struct shape shape_with_star(struct arena *arena, const struct shape *shape)
{
    struct shape copy = copy_of(arena, shape);
    add_piece(arena, &copy, "*");
    return copy;
}

/* Fields that touch, as in %Y%m%d, are always padded. */
struct shape shape_unpadded(struct arena *arena, const struct shape *shape, bool month, bool day)
{
    struct shape copy = copy_of(arena, shape);
    for (size_t i = 2; i < copy.pieces.count; i++) {
        const char **piece = &copy.pieces.items[i];
        if (shape->pieces.items[i - 1][0] == '%')
            continue;
        if (month && strcmp(*piece, "%m") == 0)
            *piece = "%-m";
        else if (day && strcmp(*piece, "%d") == 0)
            *piece = "%-d";
    }
    return copy;
}

/* The pieces up to the next slash or date field. */
struct stretch {
    const char *const *pieces;
    size_t count;
};

static struct stretch stretch_at(const struct shape *shape, size_t first)
{
    struct stretch stretch = { shape->pieces.items + first, 0 };
    for (; first + stretch.count < shape->pieces.count; stretch.count++) {
        const char *piece = stretch.pieces[stretch.count];
        if (piece[0] == '/' || (piece[0] == '%' && piece[1] != '%'))
            break;
    }
    return stretch;
}

static void merge_stretches(struct arena *arena, struct stretch a, struct stretch b,
                            struct shape *merged)
{
    const size_t shorter = MIN(a.count, b.count);
    size_t head = 0, tail = 0;
    while (head < shorter && strcmp(a.pieces[head], b.pieces[head]) == 0)
        add_piece(arena, merged, a.pieces[head++]);
    while (head + tail < shorter &&
           strcmp(a.pieces[a.count - 1 - tail], b.pieces[b.count - 1 - tail]) == 0)
        tail++;
    if (head + tail < MAX(a.count, b.count))
        add_piece(arena, merged, "*");
    for (size_t i = a.count - tail; i < a.count; i++)
        add_piece(arena, merged, a.pieces[i]);
}

bool shape_merge(struct arena *arena, const struct shape *a, const struct shape *b,
                 struct shape *merged)
{
    *merged = *a;
    merged->pieces = (struct names){ 0 };
    size_t i = 0, j = 0;
    while (i < a->pieces.count && j < b->pieces.count) {
        if (strcmp(a->pieces.items[i], b->pieces.items[j]) != 0)
            return false;
        add_piece(arena, merged, a->pieces.items[i]);
        const struct stretch left = stretch_at(a, i + 1), right = stretch_at(b, j + 1);
        merge_stretches(arena, left, right, merged);
        i += 1 + left.count;
        j += 1 + right.count;
    }
    return i == a->pieces.count && j == b->pieces.count;
}

char *shape_template(struct arena *arena, const struct shape *shape)
{
    return names_join(arena, &shape->pieces, "");
}

char *shape_glob(struct arena *arena, const struct shape *shape)
{
    const char *from = shape_template(arena, shape);
    char *glob = arena_alloc(arena, strlen(from) + 1, 10);
    for (char *to = glob; *from; from++) {
        if (*from != '%' || *++from == '%')
            *to++ = *from;
        else if (*from == '-' && *++from)
            to = stpcpy(to, "[1-9]*");
        else
            to = stpcpy(to, *from == 'Y' ? "[0-9][0-9][0-9][0-9]" : "[0-9][0-9]");
    }
    return glob;
}

char *mask_digits(struct arena *arena, const char *text)
{
    char *masked = arena_strdup(arena, text), *to = masked;
    while (*text) {
        const size_t digits = strspn(text, DIGITS);
        *to++ = (char)(digits ? '#' : *text);
        text += MAX(digits, 1);
    }
    *to = '\0';
    return masked;
}
