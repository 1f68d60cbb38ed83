/* How `tokiofs init` recognises HPSS's reports and logs. */
#include "resolvers/config/discovery.h"

#include "connectors/hpss/log.h"
#include "connectors/hpss/report.h"

#define LOGGED_AT "^\\w{3} \\w{3} [ \\d]?\\d [\\d:]{8} \\d{4} "

static int examine_report(struct specimen *specimen, struct error *err)
{
    struct hpss_reports reports = { 0 };
    struct input *in = specimen_input(specimen, err);
    return !in || hpss_read_reports(specimen->scratch, in, NULL, &reports, err) < 0 ? -1 : 1;
}

static int take(void *specimen, const struct hpss_record *record, UNUSED struct error *err)
{
    specimen_saw_time(specimen, record->end_s);
    return 0;
}

static int examine_log(struct specimen *specimen, enum hpss_log log, struct error *err)
{
    struct input *in = specimen_input(specimen, err);
    return !in || hpss_read_log(in, log, &(struct hpss_sink){ take, specimen }, err) < 0 ? -1 : 1;
}

static int examine_hsi(struct specimen *specimen, struct error *err)
{
    return examine_log(specimen, HPSS_HSI_LOG, err);
}

static int examine_ftp(struct specimen *specimen, struct error *err)
{
    return examine_log(specimen, HPSS_FTP_LOG, err);
}

const struct discovery hpss_discovery = {
    FORMATS({ "hpss_report_files", "The daily reports of the HPSS tape archive.",
              "(?i)^\\s*HPSS Report for Date", examine_report },
            { "hpss_hsi_files", "Logs of HSI and HTAR.", LOGGED_AT "\\S+ (?:hsi|htar) \\d",
              examine_hsi, .reads_all_templates = true },
            { "hpss_ftp_files", "Logs of HPSS's FTP.", LOGGED_AT ".* [A-Z]{4}_Cmd ", examine_ftp,
              .reads_all_templates = true }),
};
