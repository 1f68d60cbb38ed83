#include "fs/init/shape.h"

#include "resolvers/config/setting.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define CENTURY 2000

/* A date in a path, with the template text that stands for it. */
struct found_date {
    struct civil civil;
    enum grain grain; /* which is also the number of its fields */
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

static int month_named_at(const char *at)
{
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (size_t i = 0; i < 12; i++)
        if (strncmp(at, names + 3 * i, 3) == 0 && !isalpha((unsigned char)at[3]))
            return (int)i + 1;
    return 0;
}

/* The width of the field that starts a run of `digits`, or 0 if it cannot. */
static size_t field_width(char letter, size_t digits, bool is_packed)
{
    if (letter == 'Y')
        return digits >= 4 && digits % 2 == 0 ? 4 : 0;
    if (digits == 1)
        return !is_packed && letter != 'H' && letter != 'y';
    return digits && digits % 2 == 0 && (letter != 'H' || digits <= 6) ? 2 : 0;
}

/* Takes the field that strftime() calls `letter`, which follows directly or after a separator. */
static bool take_field(struct found_date *date, char letter)
{
    static const char *const separators[] = { "-", "_", ".", "/", "T", " " };
    struct found_date next = *date;
    for (size_t i = 0; date->count && i < (letter == 'H' ? COUNT_OF(separators) : 4); i++)
        if (*date->end == separators[i][0])
            next.pieces[next.count++] = separators[i];
    const char *at = date->end + (next.count - date->count);
    const bool is_packed = date->count && isdigit((unsigned char)at[-1]);
    const size_t digits = strspn(at, DIGITS);
    const int named_month = letter == 'm' ? month_named_at(at) : 0;
    const size_t width = named_month ? 3 : field_width(letter, digits, is_packed);

    /* After a separator, only %m%d and the time of day may be packed. */
    const bool may_start_run = !date->count || is_packed || strchr("YH", letter) ||
                               (letter == 'm' && digits == 4 && date->pieces[0][1] == 'Y');
    if (!width || (digits > 2 && !may_start_run))
        return false;

    const int value = named_month ? named_month : number_at(at, width);
    const int padding = width == 1 ? -1 : *at == '0';
    const char **piece = &next.pieces[next.count++];
    if (letter == 'm') {
        next.civil.month = value;
        next.padding[0] = padding;
        *piece = named_month ? "%b" : "%m";
    } else if (letter == 'd') {
        next.civil.day = value;
        next.padding[1] = padding;
        *piece = "%d";
    } else if (letter == 'H') {
        next.civil.hour = value;
        *piece = "%H";
    } else {
        next.civil.year = letter == 'y' ? CENTURY + value : value;
        *piece = letter == 'y' ? "%y" : "%Y";
    }
    if (next.civil.year / 100 != CENTURY / 100 || !civil_is_valid(next.civil) ||
        next.civil.hour > 23)
        return false;
    next.grain++;
    next.end = at + width;
    *date = next;
    return true;
}

/* Takes as many of `fields` as there are. Until its year is known, a date is in a leap year. */
static struct found_date date_at(const char *at, const char *fields, enum grain finest)
{
    struct found_date date = { { CENTURY, 1, 1 }, .end = at };
    while (*fields && date.grain < finest && take_field(&date, *fields++))
        continue;
    return date;
}

/* Finds a whole day in one of the unusual orders. `shape` is that of the path before `at`. */
static bool find_unusual_date(const struct shape *shape, const char *at, struct date_style style,
                              struct found_date *date)
{
    static const char *const fields[] = {
        [MONTH_FIRST] = "mdYH", [DAY_FIRST] = "dmYH", [SHORT_YEAR] = "ymdH"
    };
    if (style.order == YEAR_FIRST)
        return false;
    if (style.order != YEAR_APART) {
        *date = date_at(at, fields[style.order], style.finest);
    } else {
        if (shape->grain != GRAIN_YEAR && shape->grain != GRAIN_MONTH)
            return false;
        *date = (struct found_date){ shape->date, shape->grain, .end = at };
        if (shape->grain == GRAIN_MONTH || take_field(date, 'm'))
            take_field(date, 'd');
    }
    return date->grain >= GRAIN_DAY && !isdigit((unsigned char)*date->end);
}

/* `at` has a character before it. Anything less than a whole day must be a word of its own, since
 * snx2024 and id202403 are no dates. */
static bool find_date(const struct shape *shape, const char *at, struct date_style style,
                      struct found_date *date)
{
    if (!style.finest || isdigit((unsigned char)at[-1]) || strspn(at, DIGITS) > 14)
        return false;
    const struct found_date usual = date_at(at, "YmdH", style.finest);
    if (usual.grain < GRAIN_DAY && find_unusual_date(shape, at, style, date))
        return true;
    *date = usual;
    return date->grain >= GRAIN_DAY ||
           (date->grain && !isalnum((unsigned char)at[-1]) && !isalnum((unsigned char)*date->end));
}

/* 03-05-2024 and 03-2024 will change, even if the data does not confirm them. Their year must not
 * be the start of a usual date, as in 10.0.1.2.2024-03-05. */
static bool find_unconfirmed_date(const char *at, enum grain finest, struct found_date *date)
{
    static const char *const orders[] = { "mdY", "dmY", "mY" };
    for (size_t i = 0; finest && !isdigit((unsigned char)at[-1]) && i < COUNT_OF(orders); i++) {
        *date = date_at(at, orders[i], GRAIN_DAY);
        if (date->grain == strlen(orders[i]) && !isdigit((unsigned char)*date->end) &&
            date_at(date->end - 4, "Ymd", GRAIN_DAY).grain < date->grain &&
            (date->grain == GRAIN_DAY || !isalnum((unsigned char)at[-1])))
            return true;
    }
    return false;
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

static void add_padding(struct shape *shape, const struct found_date *date)
{
    for (size_t i = 0; i < COUNT_OF(shape->padding); i++)
        shape->padding[i] = shape->padding[i] ? shape->padding[i] : date->padding[i];
}

/* Returns the end of what it took. Minutes and seconds become a star. */
static const char *add_date(struct arena *arena, struct shape *shape, const struct found_date *date)
{
    for (size_t i = 0; i < date->count; i++)
        add_piece(arena, shape, date->pieces[i]);
    add_padding(shape, date);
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
static size_t word_size(const struct shape *shape, const char *at, struct date_style style)
{
    struct found_date date;
    size_t size = 1;
    if (style.order == YEAR_APART) /* or else oss01 would be the first of the month */
        style.order = YEAR_FIRST;
    while (isalnum((unsigned char)*at) && isalnum((unsigned char)at[size]) &&
           !find_date(shape, at + size, style, &date) &&
           !find_unconfirmed_date(at + size, style.finest, &date))
        size++;
    return size;
}

struct shape shape_of(struct arena *arena, const char *path, size_t root_size,
                      struct date_style style)
{
    struct shape shape = { 0 };
    add_piece(arena, &shape, setting_quote_template(arena, arena_copy(arena, path, root_size)));
    for (const char *at = path + root_size; *at;) {
        struct found_date date;
        const bool is_date = at > path && find_date(&shape, at, style, &date);
        if (is_date && agrees(&shape, &date)) {
            at = add_date(arena, &shape, &date);
        } else if (is_date) { /* such as yesterday's report in today's folder */
            add_piece(arena, &shape, "*");
            at = date.end + strspn(date.end, DIGITS);
        } else if (at > path && find_unconfirmed_date(at, style.finest, &date)) {
            add_piece(arena, &shape, "*");
            add_padding(&shape, &date);
            at = date.end;
        } else {
            const size_t size = word_size(&shape, at, style);
            add_piece(arena, &shape, setting_quote_template(arena, arena_copy(arena, at, size)));
            at += size;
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

static bool is_field(const char *piece)
{
    return piece[0] == '%' && piece[1] != '%';
}

static bool is_numeric_field(const char *piece)
{
    return is_field(piece) && piece[1] != 'b';
}

struct shape shape_without_dates(struct arena *arena, const struct shape *shape)
{
    struct shape copy = { 0 };
    vec_each(const char *const, piece, &shape->pieces)
        add_piece(arena, &copy, is_field(*piece) ? "*" : *piece);
    return copy;
}

/* Numbers that touch, as in %Y%m%d, are always padded. */
struct shape shape_unpadded(struct arena *arena, const struct shape *shape, bool month, bool day)
{
    struct shape copy = copy_of(arena, shape);
    for (size_t i = 2; i < copy.pieces.count; i++) {
        const char **piece = &copy.pieces.items[i];
        if (is_numeric_field(piece[-1]) ||
            (i + 1 < copy.pieces.count && is_numeric_field(piece[1])))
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
        if (piece[0] == '/' || is_field(piece))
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

char *template_as_glob(struct arena *arena, const char *template)
{
    const char *from = template;
    char *glob = arena_alloc(arena, strlen(from) + 1, 10);
    for (char *to = glob; *from; from++) {
        if (*from != '%' || *++from == '%')
            *to++ = *from;
        else if (*from == '-' && *++from)
            to = stpcpy(to, "[1-9]*");
        else if (*from == 'b')
            to = stpcpy(to, "[A-S]??");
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
