/* report_job.h: the parts of a job's report. Each starts with a heading of its own. */
#pragma once

#include "fs/views/pictures/report.h"
#include "resolvers/analysis/findings.h"
#include "resolvers/darshan/layer_usage.h"
#include "resolvers/summary/job_summary.h"

#define NO_LOG "the job has no Darshan log"

/* A time as the diagnosis rounds it, or NULL for NAN. */
static inline const char *report_time_text(const struct report *report, double seconds)
{
    return isnan(seconds) ? NULL : arena_strdup(report->arena, human_roughly(seconds).text);
}

void report_diagnosis(const struct report *report, const struct diagnosis *diagnosis);
void report_layers(const struct report *report, const struct job_usage *usage);
void report_files(const struct report *report, const struct darshan_job *logs);
void report_requests(const struct report *report, const struct job_usage *usage);
void report_servers(const struct report *report, const struct job_summary *summary);
