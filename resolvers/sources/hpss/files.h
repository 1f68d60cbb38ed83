/* files.h: what the parts of the HPSS resolver share. */
#pragma once

#include "resolvers/files/file_set.h"
#include "resolvers/sources/hpss/hpss.h"

extern const struct source hpss_source;

struct template_query hpss_report_query(const struct config *config);
struct file_set hpss_log_files(const struct config *config, enum hpss_log log);

int hpss_report_days(struct request *req, struct days *days, struct error *err);
checkup_probe hpss_probe_report;
