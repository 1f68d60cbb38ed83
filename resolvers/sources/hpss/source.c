/* The config keys of HPSS, and the questions that span its three kinds of file. */
#include "resolvers/files/check.h"
#include "resolvers/sources/hpss/files.h"

struct hpss_settings {
    struct templates report_files;
    struct templates log_files[HPSS_LOGS];
};

static const struct hpss_settings *settings_of(const struct config *config)
{
    return config_of(config, &hpss_source);
}

static int mark_record(void *survey, const struct hpss_record *record, UNUSED struct error *err)
{
    survey_mark(survey, record->end_s, SAVED_ALL_KINDS);
    return 0;
}

static int survey_hsi(UNUSED struct request *req, struct input *in, void *survey, struct error *err)
{
    return hpss_read_log(in, HPSS_HSI_LOG, &(struct hpss_sink){ mark_record, survey }, err);
}

static int survey_ftp(UNUSED struct request *req, struct input *in, void *survey, struct error *err)
{
    return hpss_read_log(in, HPSS_FTP_LOG, &(struct hpss_sink){ mark_record, survey }, err);
}

/* A log that is named when it is rotated bears the date of the day after its records. */
struct file_set hpss_log_form(const struct config *config, enum hpss_log log)
{
    return (struct file_set){
        log == HPSS_HSI_LOG ? "hpss_hsi_files" : "hpss_ftp_files",
        { &hpss_source, &settings_of(config)->log_files[log], NULL, TEMPLATE_ALL },
        log == HPSS_HSI_LOG ? survey_hsi : survey_ftp,
        .ahead_s = DAY_S,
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
    bool has_failed = hpss_report_days(req, days, err) < 0;
    for (enum hpss_log log = 0; log < HPSS_LOGS; log++) {
        const struct file_set form = hpss_log_form(req->config, log);
        struct error cause;
        if (saved_days(req, &form, days, &cause) == 0)
            continue;
        if (has_failed)
            request_do_without(req, err);
        *err = cause;
        has_failed = true;
    }
    if (has_failed && !days->count)
        return -1;
    if (has_failed)
        request_do_without(req, err);
    days_sort_unique(days);
    return 0;
}

int hpss_has_log(struct request *req, enum hpss_log log, struct window window, struct error *err)
{
    const struct file_set form = hpss_log_form(req->config, log);
    uint64_t kinds = 0;
    return saved_kinds(req, &form, window, &kinds, err) < 0 ? -1 : kinds != 0;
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

static int probe_hsi(struct request *req, const char *path, const char **found, struct error *err)
{
    const struct file_set form = hpss_log_form(req->config, HPSS_HSI_LOG);
    return saved_probe(req, &form, path, found, err);
}

static int probe_ftp(struct request *req, const char *path, const char **found, struct error *err)
{
    const struct file_set form = hpss_log_form(req->config, HPSS_FTP_LOG);
    return saved_probe(req, &form, path, found, err);
}

static void check(struct checkup *checkup)
{
    const struct hpss_settings *settings = settings_of(checkup->req->config);
    checkup_files(checkup, &settings->report_files, hpss_probe_report);
    checkup_files(checkup, &settings->log_files[HPSS_HSI_LOG], probe_hsi);
    checkup_files(checkup, &settings->log_files[HPSS_FTP_LOG], probe_ftp);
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

const struct source hpss_source = {
    .name = "hpss",
    .doc = "the HPSS tape archive's daily reports, and its HSI, HTAR and FTP logs",
    .settings = settings,
    .settings_size = sizeof(struct hpss_settings),
    .check = check,
};
