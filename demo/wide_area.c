/* The Globus transfers as GridFTP logs them, as Elasticsearch holds them, and as they show on the
 * links that ESnet measures. */
#include "demo/noise.h"
#include "demo/search_pages.h"
#include "demo/sources.h"
#include "demo/transfers.h"

#include <inttypes.h>

#define SNMP_STEP_S 30

static const char *const interfaces[] = { "to_example_a", "to_example_b" };

struct transfer_text {
    const char *start, *end, *host, *file, *peer, *type;
    struct label user, task;
};

/* 20240305130004.000000, in UTC */
static const char *gridftp_time(struct arena *arena, int64_t at_s)
{
    const struct civil c = civil_of_utc(at_s);
    return arena_printf(arena, "%d%02d%02d%02d%02d%02d.000000", c.year, c.month, c.day, c.hour,
                        c.minute, c.second);
}

static struct transfer_text describe(struct arena *arena, const struct wan_transfer *t)
{
    const struct label user = scenario_user(t->user);
    return (struct transfer_text){
        .start = gridftp_time(arena, t->window.start_s),
        .end = gridftp_time(arena, t->window.end_s),
        .host = arena_printf(arena, "dtn%02d.example.org", (int)noise_int(t->noise, 1, 4)),
        .file = arena_printf(arena, "/project/%s/%s/part%04d.h5", user.text,
                             t->user % 4 ? "results" : "shared data",
                             (int)noise_int(t->noise, 0, 9973)),
        .peer = arena_printf(arena, "203.0.113.%d", 10 + t->user),
        .type = t->is_inbound ? "STOR" : "RETR",
        .user = user,
        .task = scenario_uuid(t->noise),
    };
}

static void put_line(struct out *log, const struct wan_transfer *t,
                     const struct transfer_text *text)
{
    out_printf(log,
               "DATE=%s HOST=%s PROG=globus-gridftp-server NL.EVNT=FTP_INFO START=%s USER=%s "
               "FILE=%s BUFFER=131072 BLOCK=4194304 NBYTES=%" PRId64 " VOLUME=/ STREAMS=4 "
               "STRIPES=1 DEST=[%s] TYPE=%s CODE=226 TASKID=%s\n",
               text->end, text->host, text->start, text->user.text, text->file, t->bytes,
               text->peer, text->type, text->task.text);
}

static void put_hit(struct search_pages *pages, const struct wan_transfer *t,
                    const struct transfer_text *text)
{
    const int64_t length_s = t->window.end_s - t->window.start_s;
    search_pages_hit(pages, t->window.end_s + 1);
    out_printf(
        &pages->out,
        ",\"BLOCK\":4194304,\"BUFFER\":131072,\"CODE\":\"226\",\"DATE\":\"%s\","
        "\"DEST\":\"%s\",\"DESTIP\":\"%s\",\"FILE\":\"%s\",\"HOST\":\"%s\",\"NBYTES\":%" PRId64
        ",\"START\":\"%s\",\"STREAMS\":4,\"STRIPES\":\"1\",\"TASKID\":\"%s\",\"TYPE\":\"%s\","
        "\"USER\":\"%s\",\"VOLUME\":\"/\"",
        text->end, text->peer, text->peer, text->file, text->host, t->bytes, text->start,
        text->task.text, text->type, text->user.text);
    out_printf(&pages->out,
               ",\"bandwidth_mbps\":%.2f,\"duration\":%" PRId64
               ",\"start_date\":\"%s\",\"end_date\":\"%s\",\"host\":\"%s\"",
               8e-6 * (double)t->bytes / (double)length_s, length_s,
               search_time(t->window.start_s).text, search_time(t->window.end_s).text, text->host);
}

int demo_write_globus_day(struct arena *arena, const struct site *site, int32_t day,
                          struct error *err)
{
    const struct wan_transfers transfers = transfers_of_day(arena, site->scenario, day);
    if (!transfers.count)
        return 0;
    struct out log = out_to_memory(arena);
    struct search_pages pages = search_pages_begin(arena, "dtn-dtn-log", day);
    vec_each(const struct wan_transfer, transfer, &transfers) {
        const struct transfer_text text = describe(arena, transfer);
        put_line(&log, transfer, &text);
        put_hit(&pages, transfer, &text);
    }
    if (site_save_log(site, day, "gridftp.log", &log, err) < 0)
        return -1;
    return search_pages_save(&pages, site, site_daily(arena, day, "globus.json.gz"), err);
}

struct link {
    const struct scenario *scenario;
    const struct wan_transfers *transfers;
    size_t interface;
    bool is_inbound; /* to the centre, which is "out" of ESnet */
};

static int64_t link_bytes(const struct link *link, int64_t at_s)
{
    const uint64_t noise =
        noise_mix(noise_for(link->scenario->noise, interfaces[link->interface]), link->is_inbound);
    int64_t bytes = (int64_t)(SNMP_STEP_S * 2e7 * (0.5 + noise_drift(noise, at_s, HOUR_S)) *
                              noise_real(noise_mix(~noise, at_s), 0.7, 1.3));
    vec_each(const struct wan_transfer, t, link->transfers) {
        const struct flow flow = { .window = t->window, .amount = t->bytes };
        if (t->is_inbound == link->is_inbound &&
            t->noise % COUNT_OF(interfaces) == link->interface &&
            window_overlaps(t->window, (struct window){ at_s, at_s + SNMP_STEP_S }))
            bytes += flow_amount_by(&flow, at_s + SNMP_STEP_S) - flow_amount_by(&flow, at_s);
    }
    return bytes;
}

/* "in": {"1709640000": 130809025.03, ...} */
static void put_rates(struct out *out, const struct link *link, struct window window)
{
    out_printf(out, "\"%s\": {", link->is_inbound ? "out" : "in");
    for (int64_t at_s = window.start_s; at_s + SNMP_STEP_S <= window.end_s; at_s += SNMP_STEP_S)
        out_printf(out, "%s\"%" PRId64 "\": %.2f", at_s > window.start_s ? ", " : "", at_s,
                   (double)link_bytes(link, at_s) / SNMP_STEP_S);
    out_str(out, "},\n");
}

int demo_write_esnet_day(struct arena *arena, const struct site *site, int32_t day,
                         struct error *err)
{
    const struct window window = scenario_day_window(site->scenario, day);
    const struct wan_transfers transfers = transfers_of_day(arena, site->scenario, day);
    if (window.end_s - window.start_s < SNMP_STEP_S)
        return 0;
    struct out out = out_to_memory(arena);
    out_str(&out, "{\"edge-cr1\": {");
    for (size_t i = 0; i < COUNT_OF(interfaces); i++) {
        out_printf(&out, "%s\"%s\": {\n", i ? ", " : "", interfaces[i]);
        put_rates(&out, &(struct link){ site->scenario, &transfers, i, false }, window);
        put_rates(&out, &(struct link){ site->scenario, &transfers, i, true }, window);
        out_str(&out, "\"units\": \"bytes/sec\"}");
    }
    out_str(&out, "}}\n");
    return site_save(site, site_daily(arena, day, "esnet.json.gz"), &out, err);
}
