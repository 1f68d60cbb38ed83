/* The config keys of HPSS, and the questions that span its three kinds of file. */
#include "resolvers/request/fallback.h"
#include "resolvers/sources/hpss/files.h"

struct hpss_settings {
    struct templates report_files;
    struct templates log_files[HPSS_LOGS];
};

static const struct hpss_settings *settings_of(const struct config *config)
{
    return config_of(config, &hpss_source);
}

static int mark_record(void *scan, const struct hpss_record *record, UNUSED struct error *err)
{
    file_scan_mark(scan, record->end_s);
    return 0;
}

static int scan_hsi(UNUSED struct request *req, struct input *in, void *scan, struct error *err)
{
    return hpss_read_log(in, HPSS_HSI_LOG, &(struct hpss_sink){ mark_record, scan }, err);
}

static int scan_ftp(UNUSED struct request *req, struct input *in, void *scan, struct error *err)
{
    return hpss_read_log(in, HPSS_FTP_LOG, &(struct hpss_sink){ mark_record, scan }, err);
}

/* A log that is named when it is rotated bears the date of the day after its records. */
struct file_set hpss_log_files(const struct config *config, enum hpss_log log)
{
    return (struct file_set){
        log == HPSS_HSI_LOG ? "hpss_hsi_files" : "hpss_ftp_files",
        { &hpss_source, &settings_of(config)->log_files[log], NULL, TEMPLATE_ALL },
        .before_s = DAY_S,
        .after_s = DAY_S,
        .scan_log = log == HPSS_HSI_LOG ? scan_hsi : scan_ftp,
    };
}

struct template_query hpss_report_query(const struct config *config)
{
    return (struct template_query){ &hpss_source, &settings_of(config)->report_files, NULL,
                                    TEMPLATE_FIRST };
}

bool hpss_is_configured(const struct config *config)
{
    const struct hpss_settings *settings = settings_of(config);
    return settings->report_files.count || settings->log_files[HPSS_HSI_LOG].count ||
           settings->log_files[HPSS_FTP_LOG].count;
}

/* One damaged kind of file does not hide the days of the others. */
int hpss_days(struct request *req, struct days *days, struct error *err)
{
    struct fallback fallback = { req };
    if (hpss_report_days(req, days, err) < 0)
        fallback_failed(&fallback, err);
    for (enum hpss_log log = 0; log < HPSS_LOGS; log++) {
        const struct file_set set = hpss_log_files(req->config, log);
        if (file_set_days(req, &set, days, err) < 0)
            fallback_failed(&fallback, err);
    }
    days_sort_unique(days);
    return fallback_finish(&fallback, days->count > 0, err);
}

int hpss_has_log(struct request *req, enum hpss_log log, struct window window, struct error *err)
{
    const struct file_set set = hpss_log_files(req->config, log);
    return file_set_exists(req, &set, window, NULL, err);
}

int hpss_exists(struct request *req, struct window window, struct error *err)
{
    int answer = 0;
    for (enum hpss_log log = 0; log <= HPSS_LOGS; log++) {
        const int found = log < HPSS_LOGS ? hpss_has_log(req, log, window, err)
                                          : hpss_has_report(req, window, err);
        if (found > 0)
            return 1;
        answer = MIN(answer, found);
    }
    return answer;
}

static void check(struct checkup *checkup)
{
    const struct hpss_settings *settings = settings_of(checkup->req->config);
    checkup_files(checkup, &settings->report_files, hpss_probe_report);
    for (enum hpss_log log = 0; log < HPSS_LOGS; log++) {
        const struct file_set set = hpss_log_files(checkup->req->config, log);
        file_set_check(checkup, &set);
    }
}

static const struct setting settings[] = {
    { "hpss_report_files", setting_templates, offsetof(struct hpss_settings, report_files), NULL,
      "HPSS's daily reports; the first template to match is read", SNAPSHOT_COPY_FILES,
      "the largest users and their hosts" },
    { "hpss_hsi_files", setting_templates, offsetof(struct hpss_settings, log_files[HPSS_HSI_LOG]),
      NULL, "logs of HSI and HTAR; every match is read", SNAPSHOT_COPY_FILES,
      "everyone's transfers: users, hosts and file names" },
    { "hpss_ftp_files", setting_templates, offsetof(struct hpss_settings, log_files[HPSS_FTP_LOG]),
      NULL, "logs of HPSS's FTP and parallel FTP; every match is read", SNAPSHOT_COPY_FILES,
      "everyone's transfers: users, hosts and file names" },
    { 0 },
};

extern const struct discovery hpss_discovery;

const struct source hpss_source = {
    .name = "hpss",
    .doc = "the HPSS tape archive's daily reports, and its HSI, HTAR and FTP logs",
    .settings = settings,
    .settings_size = sizeof(struct hpss_settings),
    .check = check,
    .discovery = &hpss_discovery,
};
