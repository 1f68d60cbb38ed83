/* How `tokiofs init` recognises records of Globus transfers. */
#include "resolvers/config/discovery.h"

#include "connectors/gridftp.h"

static int take(void *specimen, const struct transfer *transfer, UNUSED struct error *err)
{
    specimen_saw_time(specimen, transfer->end_us / MICROS_PER_S);
    return 0;
}

static int examine_log(struct specimen *specimen, struct error *err)
{
    struct input *in = specimen_input(specimen, err);
    return !in || gridftp_read_log(in, &(struct transfer_sink){ take, specimen }, err) < 0 ? -1 : 1;
}

static int examine_pages(struct specimen *specimen, struct error *err)
{
    struct es_reader hits = { gridftp_take, &(struct transfer_sink){ take, specimen } };
    struct input *in = specimen_input(specimen, err);
    return !in || (es_read_saved(in, &hits, NULL, err) < 0 && specimen->is_whole) ? -1 : 1;
}

const struct discovery globus_discovery = {
    FORMATS({ "globus_log_files", "GridFTP's logs of Globus transfers.",
              "^(?!\\s*[\\[{\"]).*\\bDATE=\\d{14}\\.\\d+ .* NBYTES=\\d", examine_log,
              .reads_all_templates = true },
            { "globus_elasticsearch_files", "Globus transfers, as Elasticsearch returned them.",
              "\"NBYTES\"\\s*:", examine_pages, .reads_all_templates = true,
              .yields_to = "globus_log_files" }),
};
