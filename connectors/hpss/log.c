#include "connectors/hpss/log.h"

#include <math.h>

/* Several servers write to one log, so a line may be this much older than the one before it
 * without the clocks having gone back. */
#define MAX_BACKSTEP_S (5 * MINUTE_S)

#define MAX_DIGITS 15 /* which a double holds exactly */
#define MAX_FIELDS 11
#define KILO_EXPONENT 3

/* Sat Aug 10 00:05:26 2019
 * The weekday is not looked at, as real logs have it wrong. pdsh puts "host: " before it. */
static bool take_time(struct slice *line, struct civil *civil)
{
    static const char *const months[] = { "Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                          "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" };
    *civil = (struct civil){ 0 };
    if (slice_ends(slice_word(line), ":"))
        slice_word(line);
    const struct slice month = slice_word(line);
    for (int i = 0; i < 12 && !civil->month; i++)
        civil->month = slice_is(month, months[i]) ? i + 1 : 0;

    struct slice parts[5] = { slice_word(line) }, clock = slice_word(line);
    if (!slice_cut(clock, ":", &parts[1], &clock) || !slice_cut(clock, ":", &parts[2], &parts[3]))
        return false;
    parts[4] = slice_word(line);
    int *const into[] = { &civil->day, &civil->hour, &civil->minute, &civil->second, &civil->year };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        uint64_t number;
        if (!slice_to_u64(parts[i], &number) || number > 9999)
            return false;
        *into[i] = (int)number;
    }
    return civil->year > 1970 && civil_is_valid(*civil);
}

static double times_power_of_ten(double digits, int exponent)
{
    double power = 1;
    for (int i = 0; i < abs(exponent); i++)
        power *= 10;
    return exponent < 0 ? digits / power : digits * power;
}

/* 12356.7, times ten to the `exponent`. The point is moved before any rounding, so that kB/s give
 * whole bytes. */
static bool to_measure(struct slice text, int exponent, struct hpss_measure *measure)
{
    struct slice whole = text, fraction = { 0 };
    uint64_t units, parts = 0;
    if (slice_cut(text, ".", &whole, &fraction) && !slice_to_u64(fraction, &parts))
        return false;
    if (whole.size + fraction.size > MAX_DIGITS || !slice_to_u64(whole, &units))
        return false;
    const int decimals = (int)fraction.size;
    const double digits = times_power_of_ten((double)units, decimals) + (double)parts;
    *measure = (struct hpss_measure){ times_power_of_ten(digits, exponent - decimals),
                                      times_power_of_ten(1, exponent - decimals) };
    return true;
}

/* A transfer that took no time is logged with a rate of inf or nan. Its rate stays missing. */
static bool to_rate(struct slice kb_per_s, struct hpss_measure *bytes_per_s)
{
    return to_measure(kb_per_s, KILO_EXPONENT, bytes_per_s) || slice_is_nocase(kb_per_s, "inf") ||
           slice_is_nocase(kb_per_s, "nan") || slice_is_nocase(kb_per_s, "-nan");
}

static bool to_count(struct slice text, int64_t *count)
{
    return slice_to_i64(text, count) && *count >= 0;
}

static bool to_optional(struct slice text, int64_t *number)
{
    return !text.size || slice_to_i64(text, number);
}

struct tab_fields {
    struct slice at[MAX_FIELDS];
    size_t count; /* may exceed MAX_FIELDS */
};

static struct tab_fields split_at_tabs(struct slice text)
{
    struct tab_fields fields = { 0 };
    for (struct slice field; slice_field(&text, '\t', &field); fields.count++)
        if (fields.count < MAX_FIELDS)
            fields.at[fields.count] = field;
    return fields;
}

/* 3117 LH 0 0.02 543608 12356.7 4 /home/user01/a b.h5 /archive/user01/a b.h5 61001
 * A rename stops after its destination, and an unlink after its source. */
static const char *parse_hsi(const struct tab_fields *fields, struct hpss_record *record)
{
    const struct slice *at = fields->at;
    if (fields->count < 8 || fields->count > 10)
        return "expected 8 to 10 fields between tabs";
    record->client = HPSS_HSI;
    record->opname = at[1];
    record->source_path = at[7];
    record->dest_path = at[8];
    if (!slice_to_i64(at[2], &record->return_code) || !to_measure(at[3], 0, &record->latency_s) ||
        !to_count(at[4], &record->bytes) || !to_rate(at[5], &record->bytes_per_s))
        return "expected a return code, seconds, bytes and kB/s";
    if (!to_optional(at[6], &record->cos_id) ||
        !to_optional(slice_trim(at[9]), &record->account_id))
        return "expected numbers for the class of service and the account";
    return NULL;
}

/* 1430 create LH 0 5817866 3.97 1465.4 /archive/user01/run.tar [FTP HOST] 5 61001 */
static const char *parse_htar(const struct tab_fields *fields, struct hpss_record *record)
{
    const struct slice *at = fields->at;
    if (fields->count != 10 && fields->count != 11)
        return "expected 10 or 11 fields between tabs";
    record->client = HPSS_HTAR;
    record->command = at[1];
    record->opname = at[2];
    record->hpss_path = at[7];
    if (fields->count == 11)
        record->remote_ftp_host = at[8];
    if (!slice_to_i64(at[3], &record->return_code) || !to_count(at[4], &record->bytes) ||
        !to_measure(at[5], 0, &record->duration_s) || !to_rate(at[6], &record->bytes_per_s))
        return "expected a return code, bytes, seconds and kB/s";
    if (!to_optional(at[fields->count - 2], &record->cos_id) ||
        !to_optional(slice_trim(at[fields->count - 1]), &record->account_id))
        return "expected numbers for the class of service and the account";
    return NULL;
}

/* dtn01.example.org hsi 61001 FIELDS */
static const char *parse_hsi_or_htar(struct slice rest, struct hpss_record *record)
{
    int64_t uid;
    record->remote_host = slice_word(&rest);
    const struct slice application = slice_word(&rest);
    record->user = slice_word(&rest);
    const bool is_hsi = slice_is(application, "hsi");
    if (!(is_hsi || slice_is(application, "htar")) || !slice_to_i64(record->user, &uid))
        return "expected a host, hsi or htar, and a uid";

    while (slice_eat(&rest, " ") || slice_eat(&rest, "\t"))
        continue;
    const struct tab_fields fields = split_at_tabs(rest);
    const char *fault = is_hsi ? parse_hsi(&fields, record) : parse_htar(&fields, record);
    if (!fault && (!to_count(fields.at[0], &record->client_pid) || !slice_is_upper(record->opname)))
        return "expected a process id, and an operation such as LH";
    return fault;
}

static struct slice ftp_opname(struct slice command)
{
    static const char *const opnames[][2] = {
        { "STOR_Cmd", "LH" }, { "PSTO_Cmd", "LH" }, { "LFSTO_Cmd", "LH" },
        { "RETR_Cmd", "HL" }, { "PRTR_Cmd", "HL" }, { "LFRTR_Cmd", "HL" },
    };
    for (size_t i = 0; i < COUNT_OF(opnames); i++)
        if (slice_is(command, opnames[i][0]))
            return slice_of(opnames[i][1]);
    return (struct slice){ 0 };
}

/* Takes "r ftp user01", with or without "fd 0", from the end. */
static bool take_ftp_user(struct slice *rest, struct slice *user)
{
    struct slice shorter = *rest;
    uint64_t fd;
    if (slice_to_u64(slice_last_word(&shorter), &fd) && slice_is(slice_last_word(&shorter), "fd"))
        *rest = shorter;
    *user = slice_last_word(rest);
    return slice_is(slice_last_word(rest), "ftp") && slice_last_word(rest).size == 1;
}

/* 2.080 dtn01.example.org 1073741824 /archive/user01/a b.tar b i PSTO_Cmd r ftp user01 fd 0
 * The path may hold blanks, so the other fields are taken from both ends. */
static const char *parse_ftp(struct slice rest, struct hpss_record *record)
{
    const struct slice duration = slice_word(&rest);
    record->remote_host = slice_word(&rest);
    if (!to_measure(duration, 0, &record->duration_s) ||
        record->duration_s.value > (double)record->end_s ||
        !to_count(slice_word(&rest), &record->bytes))
        return "expected seconds, a host and bytes";

    const bool has_user = take_ftp_user(&rest, &record->user);
    const struct slice command = slice_last_word(&rest), direction = slice_last_word(&rest);
    const struct slice type = slice_last_word(&rest);
    record->hpss_path = slice_trim(rest);
    if (!has_user || !slice_ends(command, "_Cmd") || direction.size != 1 || type.size != 1 ||
        !record->hpss_path.size)
        return "expected a path, then the likes of 'b i STOR_Cmd r ftp USER'";

    const bool is_parallel = slice_starts(command, "P") || slice_starts(command, "LF");
    record->client = is_parallel ? HPSS_PFTP : HPSS_FTP;
    record->command = command;
    record->opname = ftp_opname(command);
    if (record->duration_s.value > 0)
        record->bytes_per_s.value = (double)record->bytes / record->duration_s.value;
    return NULL;
}

/* dtn01.example.org /archive/user01/a.tar b POPN_Cmd r r ftp user01 fd 0
 * The transfer that follows has a line of its own. */
static bool is_ftp_open(struct slice rest)
{
    struct slice user;
    return take_ftp_user(&rest, &user) && slice_last_word(&rest).size == 1 &&
           slice_is(slice_last_word(&rest), "POPN_Cmd");
}

const char *hpss_parse_fields(enum hpss_log log, int64_t end_s, struct slice fields,
                              struct hpss_record *record)
{
    *record = (struct hpss_record){
        end_s,
        fields,
        .return_code = MISSING,
        .client_pid = MISSING,
        .cos_id = MISSING,
        .account_id = MISSING,
        .latency_s = { NAN, NAN },
        .duration_s = { NAN, NAN },
        .bytes_per_s = { NAN, NAN },
    };
    return log == HPSS_FTP_LOG ? parse_ftp(fields, record) : parse_hsi_or_htar(fields, record);
}

/* Any sizeable part of a record has a path, a tab or a clock time. A title or a rule has none. */
static bool may_be_record(struct slice line)
{
    struct slice rest;
    return slice_cut(slice_trim(line), "\t", NULL, NULL) || slice_cut(line, " /", NULL, NULL) ||
           slice_cut(line, "_Cmd", NULL, NULL) ||
           (slice_cut(line, ":", NULL, &rest) && rest.size > 2 && rest.data[2] == ':');
}

int hpss_read_log(struct input *in, enum hpss_log log, const struct hpss_sink *sink,
                  struct error *err)
{
    int64_t not_before_s = MISSING;
    struct slice line;
    int status;
    while ((status = input_line(in, &line, err)) > 0) {
        struct slice fields = line;
        struct civil civil;
        struct hpss_record record;
        const char *fault = "expected a time like 'Tue Mar  5 00:05:26 2024'";
        if (take_time(&fields, &civil))
            fault = hpss_parse_fields(log, civil_to_time(civil, not_before_s), fields, &record);
        if (fault) {
            if (slice_trim(line).size && (log != HPSS_FTP_LOG || !is_ftp_open(fields))) {
                input_reject(in, "%s, got %s", fault, error_quote(line).text);
                in->has_lost_records |= may_be_record(line);
            }
            continue;
        }
        not_before_s = record.end_s - MAX_BACKSTEP_S;
        if (sink->take(sink->context, &record, err) < 0)
            return -1;
    }
    input_reject_unfinished(in);
    if (status < 0 || not_before_s != MISSING)
        return status;
    return input_fail_empty(in, log == HPSS_FTP_LOG ? "FTP transfer" : "HSI or HTAR record", err);
}

enum hpss_flow hpss_flow_of(const struct hpss_record *record)
{
    if (slice_is(record->opname, "HL"))
        return HPSS_READ;
    if (slice_is(record->opname, "LH"))
        return HPSS_WRITE;
    return slice_is(record->opname, "HH") ? HPSS_COPY : HPSS_NO_FLOW;
}
