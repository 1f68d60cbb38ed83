/* hpss/: the tape archive's operations, one by one and by the day. */
#include "resolvers/sources/hpss/hpss.h"

#include "fs/render/micros.h"
#include "fs/route.h"

#include <math.h>

/* clang-format off */
#define OPERATION_COLUMNS \
    { "end", "when the operation ended" }, \
    { "opname", "LH into HPSS, HL out of it, HH a copy within it, FR a rename, FU an unlink" }, \
    { "direction", "write, read or copy; empty if no data moves" }, \
    { "bytes", "how much was moved; for an unlink, the size removed" }

#define GATEWAY_COLUMNS \
    { "bytes_per_s", "the rate, as logged" }, \
    { "resolution_bytes_per_s", "the worth of the rate's last logged digit" }, \
    { "return_code", "0 is success" }, \
    { "cos_id", "the class of service" }, \
    { "hpss_uid", "the user's number in HPSS" }, \
    { "account_id", "the account charged" }, \
    { "client_pid", "the client's process" }, \
    { "remote_host", "where the client ran" }

#define DURATION_COLUMNS \
    { "start", "the end less the duration" }, \
    { "duration_s", "how long it took" }, \
    { "duration_resolution_s", "the worth of the duration's last logged digit" }
/* clang-format on */

static const struct column hsi_columns[] = {
    OPERATION_COLUMNS,
    { "access_latency_s", "the time to open the file, with any tape mount" },
    { "access_latency_resolution_s", "the worth of the latency's last logged digit" },
    GATEWAY_COLUMNS,
    { "source_path", "the first path that was logged" },
    { "dest_path", "the second; empty for an unlink" },
    { 0 },
};

static const struct column htar_columns[] = {
    OPERATION_COLUMNS,
    DURATION_COLUMNS,
    GATEWAY_COLUMNS,
    { "htar_op", "what HTAR was asked to do, such as create" },
    { "remote_ftp_host", "the FTP server that held the archive, if one did" },
    { "hpss_path", "the archive" },
    { 0 },
};

static const struct column ftp_columns[] = {
    OPERATION_COLUMNS,
    DURATION_COLUMNS,
    { "bytes_per_s", "bytes over the duration; empty if that is 0" },
    { "client", "ftp, or pftp for parallel FTP" },
    { "command", "the server's name for the request, such as STOR_Cmd" },
    { "user", "the user's name in HPSS" },
    { "remote_host", "where the client ran" },
    { "hpss_path", "the file, which the server may have shortened" },
    { 0 },
};

static const struct column daily_columns[] = {
    { "date", "the day" },
    { "read_bytes", "out of HPSS, by the logs that have records of the day" },
    { "write_bytes", "into HPSS, likewise" },
    { "copy_bytes", "within HPSS, likewise" },
    { "reads", "operations out of HPSS, failed ones too" },
    { "writes", "operations into it" },
    { "copies", "operations within it" },
    { "failed", "those of them that HSI or HTAR logged with a return code other than 0" },
    { "hsi_read_bytes", "HSI's part; empty if its log has no record of the day" },
    { "hsi_write_bytes", "the same for writes" },
    { "htar_read_bytes", "HTAR's part, from the same log" },
    { "htar_write_bytes", "the same for writes" },
    { "ftp_read_bytes", "FTP's and parallel FTP's part; empty if their log has no record" },
    { "ftp_write_bytes", "the same for writes" },
    { "report_read_gb", "the daily report's total for the whole day, over all systems" },
    { "report_write_gb", "the same for writes" },
    { "report_copy_gb", "the same for copies" },
    { 0 },
};

static void write_operation(struct csv *csv, const struct hpss_record *record)
{
    static const char *const directions[] = {
        [HPSS_READ] = "read", [HPSS_WRITE] = "write", [HPSS_COPY] = "copy", [HPSS_NO_FLOW] = NULL
    };
    csv_time(csv, record->end_s);
    csv_slice(csv, record->opname);
    csv_text(csv, directions[hpss_flow_of(record)]);
    csv_int(csv, record->bytes);
}

static void write_measure(struct csv *csv, struct hpss_measure measure)
{
    csv_real(csv, measure.value);
    csv_real(csv, measure.resolution);
}

static void write_duration(struct csv *csv, const struct hpss_record *record)
{
    if (record->duration_s.value <= (double)record->end_s)
        csv_time_us(csv, (record->end_s * 1000000) - llround(record->duration_s.value * 1e6));
    else
        csv_empty(csv);
    write_measure(csv, record->duration_s);
}

static void write_gateway(struct csv *csv, const struct hpss_record *record)
{
    write_measure(csv, record->bytes_per_s);
    csv_int(csv, record->return_code);
    csv_int(csv, record->cos_id);
    csv_slice(csv, record->user);
    csv_int(csv, record->account_id);
    csv_int(csv, record->client_pid);
    csv_slice(csv, record->remote_host);
}

static int write_hsi(void *context, const struct hpss_record *record, struct error *err)
{
    struct csv *csv = context;
    if (record->client != HPSS_HSI)
        return 0;
    write_operation(csv, record);
    write_measure(csv, record->latency_s);
    write_gateway(csv, record);
    csv_slice(csv, record->source_path);
    csv_slice(csv, record->dest_path);
    csv_end_row(csv);
    return out_check(csv->out, err);
}

static int write_htar(void *context, const struct hpss_record *record, struct error *err)
{
    struct csv *csv = context;
    if (record->client != HPSS_HTAR)
        return 0;
    write_operation(csv, record);
    write_duration(csv, record);
    write_gateway(csv, record);
    csv_slice(csv, record->command);
    csv_slice(csv, record->remote_ftp_host);
    csv_slice(csv, record->hpss_path);
    csv_end_row(csv);
    return out_check(csv->out, err);
}

static int write_ftp(void *context, const struct hpss_record *record, struct error *err)
{
    struct csv *csv = context;
    write_operation(csv, record);
    write_duration(csv, record);
    csv_real(csv, record->bytes_per_s.value);
    csv_text(csv, record->client == HPSS_PFTP ? "pftp" : "ftp");
    csv_slice(csv, record->command);
    csv_slice(csv, record->user);
    csv_slice(csv, record->remote_host);
    csv_slice(csv, record->hpss_path);
    csv_end_row(csv);
    return out_check(csv->out, err);
}

static enum hpss_log log_of(int client)
{
    return client == HPSS_FTP ? HPSS_FTP_LOG : HPSS_HSI_LOG;
}

static int operations_csv(struct view *view, struct csv *csv, struct error *err)
{
    const struct hpss_sink sinks[] = {
        [HPSS_HSI] = { write_hsi, csv },
        [HPSS_HTAR] = { write_htar, csv },
        [HPSS_FTP] = { write_ftp, csv },
    };
    const int client = view->route->variant;
    return hpss_records(view->req, log_of(client), view->window, &sinks[client], err);
}

static void write_day(struct csv *csv, const struct hpss_day *day)
{
    const bool has_logs = day->has_records[HPSS_HSI_LOG] || day->has_records[HPSS_FTP_LOG];
    csv_text(csv, day_text(day->day).text);
    for (size_t flow = 0; flow < HPSS_NO_FLOW; flow++)
        csv_int(csv, has_logs ? day->all.bytes[flow] : MISSING);
    for (size_t flow = 0; flow < HPSS_NO_FLOW; flow++)
        csv_int(csv, has_logs ? day->all.operations[flow] : MISSING);
    csv_int(csv, day->has_records[HPSS_HSI_LOG] ? day->all.failed : MISSING);
    for (int client = HPSS_HSI; client <= HPSS_FTP; client++) {
        const bool is_known = day->has_records[log_of(client)];
        csv_int(csv, is_known ? day->clients[client].bytes[HPSS_READ] : MISSING);
        csv_int(csv, is_known ? day->clients[client].bytes[HPSS_WRITE] : MISSING);
    }
    for (size_t flow = 0; flow < HPSS_NO_FLOW; flow++)
        csv_real(csv, round(day->report_gb[flow] * 1e6) / 1e6); /* drops rounding error */
    csv_end_row(csv);
}

static int daily_csv(struct view *view, struct csv *csv, struct error *err)
{
    struct hpss_daily days = { 0 };
    if (hpss_daily(view->req, view->window, &days, err) < 0)
        return -1;
    vec_each(const struct hpss_day, day, &days)
        write_day(csv, day);
    return 0;
}

static int is_configured(struct view *view, UNUSED struct error *err)
{
    return hpss_is_configured(view->req->config);
}

static int list_days(struct view *view, struct days *days, struct error *err)
{
    return hpss_days(view->req, days, err);
}

static int window_exists(struct view *view, struct error *err)
{
    return hpss_exists(view->req, view->window, err);
}

static int has_log(struct view *view, struct error *err)
{
    return hpss_has_log(view->req, log_of(view->route->variant), view->window, err);
}

const struct route hpss_routes[] = {
    { "hpss/", "the HPSS tape archive", .exists = is_configured, .audience = AUDIENCE_ADMIN },
    { "hpss/{when}/", "the operations that ended in a window, and the reports of its days",
      .exists = window_exists, .days = list_days },
    { "hpss/{when}/hsi.csv", "one row an HSI operation, by its end", .exists = has_log,
      .table = operations_csv, .columns = hsi_columns, .notes_loss = true, .variant = HPSS_HSI },
    { "hpss/{when}/htar.csv", "one row an HTAR operation, by its end", .exists = has_log,
      .table = operations_csv, .columns = htar_columns, .notes_loss = true, .variant = HPSS_HTAR },
    { "hpss/{when}/ftp.csv", "one row an FTP transfer, by its end", .exists = has_log,
      .table = operations_csv, .columns = ftp_columns, .notes_loss = true, .variant = HPSS_FTP },
    { "hpss/{when}/daily.csv", "one row a day: traffic by the logs and by the report",
      .table = daily_csv, .columns = daily_columns, .notes_loss = true },
    { 0 },
};
