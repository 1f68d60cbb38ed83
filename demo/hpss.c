/* The tape archive: its HSI/HTAR and FTP logs, and the daily report that sums them. */
#include "demo/noise.h"
#include "demo/sources.h"

#include <inttypes.h>
#include <time.h>

#define TRANSFERS_PER_DAY 96
#define ARCHIVE_USERS 6
#define IO_HEADING \
    "      IO_GB       Ops   Write_GB     W_Ops    Read_GB     R_Ops    Copy_GB     C_Ops\n"
#define IO_RULER \
    "  =========  ========  =========  ========  =========  ========  =========  ========\n"

enum client {
    HSI,
    HTAR,
    FTP,
    PFTP,
    CLIENT_COUNT
};

static const char *const client_names[CLIENT_COUNT] = { "hsi", "htar", "ftp", "pftp" };
static const char *const hosts[] = { "dtn01", "dtn02", "login01" };

struct transfer {
    enum client client;
    int user, host;
    bool is_write;
    int64_t bytes, end_s;
    double length_s;
    int serial;
};

struct transfers VEC_OF(struct transfer);

static struct transfers hpss_transfers_of_day(struct arena *arena, const struct scenario *scenario,
                                              int32_t day)
{
    const struct window window = day_window(day);
    const int64_t slot_s = (window.end_s - window.start_s) / TRANSFERS_PER_DAY;
    struct transfers transfers = { 0 };
    for (int i = 0; i < TRANSFERS_PER_DAY; i++) {
        const uint64_t noise = noise_mix(noise_mix(noise_for(scenario->noise, "hpss"), day), i);
        struct transfer transfer = {
            .client = (enum client)(noise_for(noise, "client") % CLIENT_COUNT),
            .user = (int)noise_int(noise_for(noise, "user"), 1, ARCHIVE_USERS + 1),
            .host = (int)(noise_for(noise, "host") % COUNT_OF(hosts)),
            .is_write = noise_for(noise, "direction") % 4 != 0,
            .bytes = MIB + (int64_t)(2e10 * noise_skewed(noise_for(noise, "size"))),
            .end_s = window.start_s + (i * slot_s) + noise_int(noise, 0, slot_s),
            .serial = (int)noise_int(noise, 1000, 32749),
        };
        transfer.length_s =
            0.05 + ((double)transfer.bytes / noise_real(noise_for(noise, "rate"), 2e8, 9e8));
        if (transfer.end_s < scenario->window.end_s)
            *vec_push(arena, &transfers) = transfer;
    }
    return transfers;
}

/* Tue Mar  5 00:05:26 2024 */
static void put_time(struct out *log, int64_t at_s)
{
    char text[TIME_TEXT_MAX];
    struct tm wall;
    gmtime_r(&(time_t){ at_s + zone_offset_s(at_s) }, &wall);
    strftime(text, sizeof text, "%a %b %e %T %Y ", &wall);
    out_str(log, text);
}

/* TIME dtn01.example.org hsi 61001 3117\tLH\t0\t0.02\t543608\t12356.7\t4\tSOURCE\tDEST\t61001
 * TIME dtn01.example.org htar 61001 1430\tcreate\tLH\t0\t5817866\t3.97\t1465.4\tPATH\t\t5\t61001 */
static void put_hsi_line(struct out *log, const struct transfer *t)
{
    const int uid = FIRST_UID + t->user - 1;
    const double kb_per_s = (double)t->bytes / 1000 / t->length_s;
    const char *op = t->is_write ? "LH" : "HL";
    const char *file =
        arena_printf(log->arena, "%s/run%d.tar", scenario_user(t->user).text, t->serial);
    put_time(log, t->end_s);
    out_printf(log, "%s.example.org %s %d %d\t", hosts[t->host], client_names[t->client], uid,
               t->serial);
    if (t->client == HTAR)
        out_printf(log, "%s\t%s\t0\t%" PRId64 "\t%.2f\t%.1f\t/archive/%s\t\t5\t%d\n",
                   t->is_write ? "create" : "extract", op, t->bytes, t->length_s, kb_per_s, file,
                   uid);
    else
        out_printf(log, "%s\t0\t%.2f\t%" PRId64 "\t%.1f\t4\t/%s/%s\t/%s/%s\t%d\n", op,
                   t->is_write ? 0.02 : 35.0 + (t->serial % 60), t->bytes, kb_per_s,
                   t->is_write ? "home" : "archive", file, t->is_write ? "archive" : "home", file,
                   uid);
}

/* TIME 2.080 dtn01.example.org 1073741824 /archive/user01/a.tar b i PSTO_Cmd r ftp user01 fd 0 */
static void put_ftp_line(struct out *log, const struct transfer *t)
{
    static const char *const commands[2][2] = { { "RETR", "STOR" }, { "PRTR", "PSTO" } };
    const struct label user = scenario_user(t->user);
    put_time(log, t->end_s);
    out_printf(
        log, "%.3f %s.example.org %" PRId64 " /archive/%s/run%d.tar b %c %s_Cmd r ftp %s%s\n",
        t->length_s, hosts[t->host], t->bytes, user.text, t->serial, t->is_write ? 'i' : 'o',
        commands[t->client == PFTP][t->is_write], user.text, t->client == PFTP ? " fd 0" : "");
}

struct totals {
    int64_t bytes[2], ops[2]; /* by is_write */
    unsigned users;           /* a bit for each */
};

static void add_to_totals(struct totals *totals, const struct transfer *transfer)
{
    totals->bytes[transfer->is_write] += transfer->bytes;
    totals->ops[transfer->is_write]++;
    totals->users |= 1U << transfer->user;
}

static void put_io(struct out *out, const struct totals *t)
{
    out_printf(out, "%11.1f%10" PRId64 "%11.1f%10" PRId64 "%11.1f%10" PRId64 "%11.1f%10d\n",
               (double)(t->bytes[0] + t->bytes[1]) / 1e9, t->ops[0] + t->ops[1],
               (double)t->bytes[1] / 1e9, t->ops[1], (double)t->bytes[0] / 1e9, t->ops[0], 0.0, 0);
}

/* The total's count of users is a plain sum, as in the real report. */
static void put_totals(struct out *out, const char *title, bool is_by_host,
                       const struct transfers *transfers)
{
    struct totals rows[CLIENT_COUNT] = { 0 }, total = { 0 };
    vec_each(const struct transfer, transfer, transfers) {
        add_to_totals(&rows[is_by_host ? transfer->host : (int)transfer->client], transfer);
        add_to_totals(&total, transfer);
    }
    out_printf(out,
               "Archive : IO Totals by %s\n%-17sUsers" IO_HEADING "===============  =====" IO_RULER,
               title, is_by_host ? "Host" : "Client");
    int users = 0;
    for (size_t i = 0; i < (is_by_host ? COUNT_OF(hosts) : CLIENT_COUNT); i++) {
        users += __builtin_popcount(rows[i].users);
        out_printf(out, "%-15s%7d", (is_by_host ? hosts : client_names)[i],
                   __builtin_popcount(rows[i].users));
        put_io(out, &rows[i]);
    }
    out_printf(out, "%-15s%7d", "Total", users);
    put_io(out, &total);
    out_char(out, '\n');
}

struct user_totals {
    struct totals totals;
    int user;
    enum client client;
};

static int by_bytes_descending(const void *left, const void *right)
{
    const struct totals *a = left, *b = right;
    return COMPARE(b->bytes[0] + b->bytes[1], a->bytes[0] + a->bytes[1]);
}

static void put_largest_users(struct out *out, const struct transfers *transfers)
{
    struct user_totals rows[ARCHIVE_USERS * CLIENT_COUNT] = { 0 };
    vec_each(const struct transfer, transfer, transfers) {
        struct user_totals *row =
            &rows[((transfer->user - 1) * CLIENT_COUNT) + (int)transfer->client];
        row->user = transfer->user;
        row->client = transfer->client;
        add_to_totals(&row->totals, transfer);
    }
    sort_items(rows, COUNT_OF(rows), sizeof *rows, by_bytes_descending);
    out_str(out, "Archive : Largest Users\nUser              App" IO_HEADING
                 "===============  ====" IO_RULER);
    for (size_t i = 0; i < 10 && rows[i].user; i++) {
        out_printf(out, "%-15s%6s", scenario_user(rows[i].user).text, client_names[rows[i].client]);
        put_io(out, &rows[i].totals);
    }
    out_char(out, '\n');
}

/* 0-05:20:07 */
static const char *duration(struct arena *arena, int seconds)
{
    return arena_printf(arena, "%d-%02d:%02d:%02d", seconds / DAY_S, seconds % DAY_S / HOUR_S,
                        seconds % HOUR_S / MINUTE_S, seconds % MINUTE_S);
}

/* Everything written goes on to tape the same day, and every read mounts one. */
static void put_tape(struct out *out, const struct transfers *transfers)
{
    enum {
        DRIVES = 4,
        TAPE_BYTES_PER_S = 300000000,
        MOUNT_S = 90
    };
    struct totals t = { 0 };
    vec_each(const struct transfer, transfer, transfers)
        add_to_totals(&t, transfer);
    out_str(out, "Archive: Migration Purge Report\n"
                 "Storage Class              SC  MigFiles   Mig (GB)         MigTime  PurFiles  "
                 "Purge(GB)       PurgeTime\n"
                 "=========================  ==  ========  =========  ==============  ========  "
                 "=========  ==============\n");
    for (int is_total = 0; is_total <= 1; is_total++)
        out_printf(out, "%-25s%4s%10" PRId64 "%11.1f%16s%10d%11.1f%16s\n",
                   is_total ? "TOTAL" : "Disk cache", is_total ? "" : "4", t.ops[1],
                   (double)t.bytes[1] / 1e9,
                   duration(out->arena, (int)(t.bytes[1] / TAPE_BYTES_PER_S)), 0, 0.0,
                   duration(out->arena, 0));

    const int mounts = (int)t.ops[0] + DRIVES;
    const int mounted_s = (int)((t.bytes[0] + t.bytes[1]) / TAPE_BYTES_PER_S) + (mounts * MOUNT_S);
    out_str(out, "\nArchive: Tape Drive Report\n"
                 "DriveTyp  Count  Cleans  Locks   Mounts       AvailTime        Locktime Lock%  "
                 "     MountTime  Mnt%\n"
                 "========  =====  ======  =====  =======  ==============  ============== =====  "
                 "============== =====\n");
    out_printf(out, "%8s%7d%8d%7d%9d%16s%16s%6.1f%16s%6.1f\n\n", "LTO9", DRIVES, 0, 0, mounts,
               duration(out->arena, DRIVES * DAY_S), duration(out->arena, 0), 0.0,
               duration(out->arena, mounted_s), 100.0 * mounted_s / (DRIVES * DAY_S));
}

static int write_report(struct arena *arena, const struct site *site, int32_t day,
                        const struct transfers *transfers, struct error *err)
{
    struct out out = out_to_memory(arena);
    out_printf(&out, "HPSS Report for Date %s\n\n", day_text(day).text);
    put_totals(&out, "HPSS Client Gateway (UI) Host", true, transfers);
    put_totals(&out, "Client Host", true, transfers);
    put_totals(&out, "Client Application", false, transfers);
    put_largest_users(&out, transfers);
    put_tape(&out, transfers);
    const struct civil date = day_to_civil(day);
    const char *name = arena_printf(arena, "daily_rpt_%d%02d%02d", date.year, date.month, date.day);
    return site_save(site, site_daily(arena, day, name), &out, err);
}

int demo_write_hpss_day(struct arena *arena, const struct site *site, int32_t day,
                        struct error *err)
{
    const struct transfers transfers = hpss_transfers_of_day(arena, site->scenario, day);
    struct out hsi = out_to_memory(arena), ftp = out_to_memory(arena);
    vec_each(const struct transfer, transfer, &transfers) {
        if (transfer->client <= HTAR)
            put_hsi_line(&hsi, transfer);
        else
            put_ftp_line(&ftp, transfer);
    }
    if (out_contents(&hsi).size && site_save_log(site, day, "hsi.log", &hsi, err) < 0)
        return -1;
    if (out_contents(&ftp).size && site_save_log(site, day, "hpss-ftp.log", &ftp, err) < 0)
        return -1;
    return day <= site->scenario->last_whole_day ? write_report(arena, site, day, &transfers, err)
                                                 : 0;
}
