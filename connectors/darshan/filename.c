#include "connectors/darshan/filename.h"

#include "common/calendar.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_number(struct slice *text, uint64_t *value)
{
    size_t size = 0;
    while (size < text->size && is_digit(text->data[size]))
        size++;
    if (!slice_to_u64(slice_head(*text, size), value))
        return false;
    *text = slice_from(*text, size);
    return true;
}

/* Takes `mark`, then a number of at most `most`. */
static bool take_field(struct slice *text, const char *mark, uint64_t most, uint64_t *value)
{
    return slice_eat(text, mark) && take_number(text, value) && *value <= most;
}

/* -2211_3-20-7667-18385393005962577517_1.darshan, in which the first field is a pid that older
 * releases leave out. */
static bool parse_ending(struct slice text, struct darshan_filename *parsed)
{
    uint64_t pid = UINT64_MAX, month, day, second, unused;
    if (slice_eat(&text, "-") && !take_number(&text, &pid))
        return false;
    if (!take_field(&text, "_", 12, &month) || !take_field(&text, "-", 31, &day) ||
        !take_field(&text, "-", DAY_S, &second) || !take_field(&text, "-", UINT64_MAX, &unused) ||
        !take_field(&text, "_", UINT64_MAX, &unused))
        return false;
    if (!slice_is(text, DARSHAN_SUFFIX) || month == 0 || day == 0)
        return false;
    parsed->id_is_pid = pid == (uint64_t)parsed->jobid;
    parsed->month = (int)month;
    parsed->day = (int)day;
    parsed->second = (int)second;
    return true;
}

/* user01_vpicio_uni */
static bool parse_stem(struct slice stem, const char *app, struct darshan_filename *parsed)
{
    struct slice user = stem;
    if (app && slice_eat_end(&user, app) && slice_eat_end(&user, "_") && user.size > 0) {
        parsed->user = user;
        parsed->app = slice_from(stem, user.size + 1);
        return true;
    }
    return slice_cut(stem, "_", &parsed->user, &parsed->app) && parsed->user.size > 0;
}

/* user01_vpicio_uni_id4478544_3-20-7667-18385393005962577517_1.darshan */
struct darshan_filename darshan_filename_parse(struct slice name, const char *app)
{
    struct darshan_filename loose = { .jobid = MISSING };
    struct slice stem, ending;
    uint64_t jobid;
    if (!slice_cut_last(name, "_id", &stem, &ending))
        return loose;
    const bool is_negative = slice_eat(&ending, "-"); /* an id past 2^31, as Darshan's int has it */
    if (!take_field(&ending, "", is_negative ? -(int64_t)INT32_MIN : INT64_MAX, &jobid))
        return loose;
    if (!slice_starts(ending, "_") && !slice_starts(ending, "-") && !slice_starts(ending, "."))
        return loose;
    loose.jobid = is_negative ? -(int64_t)jobid : (int64_t)jobid;

    struct darshan_filename standard = { .jobid = loose.jobid, .is_standard = true };
    return parse_ending(ending, &standard) && parse_stem(stem, app, &standard) ? standard : loose;
}
