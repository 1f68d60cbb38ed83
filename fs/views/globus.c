/* globus/: wide-area transfers, one by one and summed. */
#include "fs/render/micros.h"
#include "fs/route.h"
#include "resolvers/sources/globus/summary.h"

static const struct column transfer_columns[] = {
    { "start", "when the transfer began, to the microsecond" },
    { "end", "when it ended" },
    { "duration_s", "the time between" },
    { "type", "the FTP verb: STOR, RETR, MLSD and so on" },
    { "direction", "in to the site or out of it; empty for a listing" },
    { "code", "the FTP reply; 226 is success" },
    { "bytes", "how much was moved" },
    { "bytes_per_s", "the mean rate; empty if it took no time" },
    { "streams", "parallel TCP streams" },
    { "stripes", "hosts that shared the transfer" },
    { "buffer_bytes", "the TCP buffer" },
    { "block_bytes", "the size of each read or write" },
    { "user", "the local account" },
    { "host", "the transfer node" },
    { "task_id", "the Globus task, if there was one" },
    { "program", "the server that logged it" },
    { "event", "the log's name for this kind of record" },
    { "peer", "the address at the other end, or several with spaces between" },
    { "volume", "the volume that the file is on" },
    { "file", "its path" },
    { 0 },
};

static struct transfer_filter filter_of(const struct view *view)
{
    return (struct transfer_filter){ view->window, view_arg(view, "user"), view_arg(view, "type") };
}

/* Without its commas the cell needs no quotes, and `awk -F,` finds the columns after it. */
static void csv_peers(struct csv *csv, struct slice peers)
{
    if (!peers.size || !memchr(peers.data, ',', peers.size)) {
        csv_slice(csv, peers);
        return;
    }
    AUTO_ARENA struct arena scratch = { 0 };
    char *text = slice_dup(&scratch, peers);
    for (char *comma = text; (comma = strchr(comma, ','));)
        *comma = ' ';
    csv_slice(csv, (struct slice){ text, peers.size });
}

static int write_transfer(void *context, const struct transfer *transfer, struct error *err)
{
    static const char *const directions[] = {
        [TRANSFER_IN] = "in", [TRANSFER_OUT] = "out", [TRANSFER_NO_FILE] = NULL
    };
    struct csv *csv = context;
    csv_time_us(csv, transfer->start_us);
    csv_time_us(csv, transfer->end_us);
    csv_real(csv, transfer_duration_s(transfer));
    csv_slice(csv, transfer->texts[TRANSFER_TYPE]);
    csv_text(csv, directions[transfer_direction(transfer)]);
    csv_int(csv, transfer->numbers[TRANSFER_CODE]);
    csv_int(csv, transfer->numbers[TRANSFER_NBYTES]);
    csv_real(csv, transfer_bytes_per_s(transfer));
    csv_int(csv, transfer->numbers[TRANSFER_STREAMS]);
    csv_int(csv, transfer->numbers[TRANSFER_STRIPES]);
    csv_int(csv, transfer->numbers[TRANSFER_BUFFER]);
    csv_int(csv, transfer->numbers[TRANSFER_BLOCK]);
    csv_slice(csv, transfer->texts[TRANSFER_USER]);
    csv_slice(csv, transfer->texts[TRANSFER_HOST]);
    csv_slice(csv, transfer->texts[TRANSFER_TASKID]);
    csv_slice(csv, transfer->texts[TRANSFER_PROG]);
    csv_slice(csv, transfer->texts[TRANSFER_EVENT]);
    csv_peers(csv, transfer->texts[TRANSFER_DEST]);
    csv_slice(csv, transfer->texts[TRANSFER_VOLUME]);
    csv_slice(csv, transfer->texts[TRANSFER_FILE]);
    csv_end_row(csv);
    return out_check(csv->out, err);
}

static int transfers_csv(struct view *view, struct csv *csv, struct error *err)
{
    const struct transfer_filter filter = filter_of(view);
    const struct transfer_sink sink = { write_transfer, csv };
    return globus_transfers(view->req, &filter, &sink, err);
}

static void write_totals(struct json *json, const struct transfer_totals *totals)
{
    json_int(json, "records", totals->records);
    json_int(json, "transfers", totals->files[TRANSFER_IN] + totals->files[TRANSFER_OUT]);
    json_int(json, "failed", totals->failed);
    json_u64(json, "total_bytes", totals->bytes[TRANSFER_IN] + totals->bytes[TRANSFER_OUT]);
    json_int(json, "in_transfers", totals->files[TRANSFER_IN]);
    json_u64(json, "in_bytes", totals->bytes[TRANSFER_IN]);
    json_int(json, "out_transfers", totals->files[TRANSFER_OUT]);
    json_u64(json, "out_bytes", totals->bytes[TRANSFER_OUT]);
}

static void write_shares(struct json *json, const char *key, const char *name_key,
                         const struct transfer_shares *shares)
{
    json_array(json, key);
    vec_each(const struct transfer_share, share, shares) {
        json_object(json, NULL);
        json_text(json, name_key, *share->name ? share->name : NULL);
        write_totals(json, &share->totals);
        json_end(json);
    }
    json_end(json);
}

static int summary_json(struct view *view, struct json *json, struct error *err)
{
    const struct transfer_filter filter = filter_of(view);
    struct globus_summary found;
    if (globus_summarize(view->req, &filter, &found, err) < 0)
        return -1;
    json_time(json, "start", view->window.start_s);
    json_time(json, "end", view->window.end_s);
    write_totals(json, &found.all);
    json_object(json, "ended_in_window");
    write_totals(json, &found.ended);
    json_end(json);
    write_shares(json, "users", "user", &found.shares[GLOBUS_BY_USER]);
    write_shares(json, "hosts", "host", &found.shares[GLOBUS_BY_HOST]);
    write_shares(json, "peers", "peer", &found.shares[GLOBUS_BY_PEER]);
    return 0;
}

static int is_configured(struct view *view, UNUSED struct error *err)
{
    return globus_is_configured(view->req->config);
}

static int list_days(struct view *view, struct days *days, struct error *err)
{
    return globus_days(view->req, days, err);
}

static int window_exists(struct view *view, struct error *err)
{
    return globus_exists(view->req, view->window, err);
}

static int is_verb(struct view *view, UNUSED struct error *err)
{
    return slice_is_upper(slice_of(view_arg(view, "type")));
}

const struct route globus_routes[] = {
    { "globus/", "Globus and GridFTP transfers", .exists = is_configured,
      .audience = AUDIENCE_ADMIN },
    { "globus/{when}/", "the transfers under way at some time in a window", .exists = window_exists,
      .days = list_days },
    { "globus/{when}/users/", "the same for one user, by name", .is_unlisted = true },
    { "globus/{when}/users/{user}/", "one user's transfers" },
    { "globus/{when}/[users/{user}/]transfers.csv", "one row a transfer, by its end",
      .table = transfers_csv, .columns = transfer_columns, .notes_loss = true },
    { "globus/{when}/[users/{user}/]transfers-{type}.csv", "only those of one verb, such as RETR",
      .exists = is_verb, .table = transfers_csv, .columns = transfer_columns, .notes_loss = true },
    { "globus/{when}/[users/{user}/]summary.json", "totals in all and by user, host and peer",
      .document = summary_json, .notes_loss = true },
    { 0 },
};
