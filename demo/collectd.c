/* collectd's documents from the burst buffer's servers. A day of them would be larger than the rest
 * of the site, so only the scenario's last hours are written. */
#include "demo/search_pages.h"
#include "demo/sources.h"
#include "demo/traffic.h"

#include <inttypes.h>

#define STEP_S 10
#define KEPT_S (2 * HOUR_S)
#define CORES 2
#define MEMORY_BYTES (64 * GIB)
#define REQUEST_BYTES (128 * KIB)

static struct out *document(struct search_pages *pages, int64_t at_s, int server,
                            const char *plugin, const char *type)
{
    search_pages_hit(pages, at_s);
    out_printf(&pages->out,
               ",\"hostname\":\"bb%02d.example.org\",\"plugin\":\"%s\",\"collectd_type\":\"%s\"",
               server + 1, plugin, type);
    return &pages->out;
}

static void put_disk(struct search_pages *pages, const struct traffic *t, size_t row, int disk)
{
    for (int is_ops = 0; is_ops <= 1; is_ops++) {
        const double divisor = is_ops ? STEP_S * REQUEST_BYTES : STEP_S;
        out_printf(document(pages, traffic_time_s(t, row), disk / OSTS_PER_SERVER, "disk",
                            is_ops ? "disk_ops" : "disk_octets"),
                   ",\"plugin_instance\":\"nvme%dn1\",\"read\":%.1f,\"write\":%.1f",
                   disk % OSTS_PER_SERVER, (double)traffic_count(t, row, FLOW_READ, disk) / divisor,
                   (double)traffic_count(t, row, FLOW_WRITE, disk) / divisor);
    }
}

static void put_cpu(struct search_pages *pages, const struct traffic *t, size_t row, int server)
{
    static const char *const states[] = { "user", "system", "idle" };
    for (int core = 0; core < CORES; core++) {
        const double load = traffic_server_cpu(t, row, server) + (core ? -0.5 : 0.5);
        const double shares[] = { 0.2 * load, 0.8 * load, 100 - load };
        for (size_t i = 0; i < COUNT_OF(states); i++)
            out_printf(document(pages, traffic_time_s(t, row), server, "cpu", "percent"),
                       ",\"plugin_instance\":\"%d\",\"type_instance\":\"%s\",\"value\":%.3f", core,
                       states[i], shares[i]);
    }
}

static void put_memory(struct search_pages *pages, const struct traffic *t, size_t row, int server)
{
    static const char *const kinds[] = { "used",      "cached",      "buffered",
                                         "slab_recl", "slab_unrecl", "free" };
    const int64_t busy =
        (int64_t)(traffic_server_memory(t, row, server) * 100) * (MEMORY_BYTES / 10000);
    const int64_t bytes[] = { busy / 4,  busy / 2,  busy / 8,
                              busy / 16, busy / 16, MEMORY_BYTES - busy };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        out_printf(document(pages, traffic_time_s(t, row), server, "memory", "memory"),
                   ",\"type_instance\":\"%s\",\"value\":%" PRId64, kinds[i], bytes[i]);
}

static int write_day(const struct site *site, const struct traffic *t, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct search_pages pages = search_pages_begin(&arena, CLUSTER_NAME "-collectd", t->day);
    for (size_t row = 0; row < t->rows; row++) {
        if (traffic_time_s(t, row) < site->scenario->window.end_s - KEPT_S)
            continue;
        for (int disk = 0; disk < t->fs->targets; disk++)
            put_disk(&pages, t, row, disk);
        for (int server = 0; server < scenario_server_count(t->fs); server++) {
            put_cpu(&pages, t, row, server);
            put_memory(&pages, t, row, server);
        }
    }
    if (!pages.hits)
        return 0;
    return search_pages_save(&pages, site, site_daily(&arena, t->day, "collectd.json.gz"), err);
}

int demo_write_collectd(struct arena *arena, const struct site *site, struct error *err)
{
    struct traffic traffic = traffic_begin(arena, site->scenario, FS_BURST, STEP_S);
    while (traffic_next_day(&traffic))
        if (write_day(site, &traffic, err) < 0)
            return -1;
    return 0;
}
