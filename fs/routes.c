/* Every table of routes. Within a folder, the manual lists files in this order. */
#include "fs/route.h"

extern const struct route status_routes[];
extern const struct route jobs_routes[];
extern const struct route diagnosis_routes[];
extern const struct route summary_routes[];
extern const struct route umami_routes[];
extern const struct route umami_picture_routes[];
extern const struct route job_report_routes[];
extern const struct route jobstats_routes[];
extern const struct route darshan_routes[];
extern const struct route darshan_file_routes[];
extern const struct route darshan_counter_routes[];
extern const struct route darshan_trace_routes[];
extern const struct route slow_ost_routes[];
extern const struct route rank_picture_routes[];
extern const struct route filesystem_routes[];
extern const struct route health_routes[];
extern const struct route health_metrics_routes[];
extern const struct route fs_report_routes[];
extern const struct route fullness_routes[];
extern const struct route ost_map_routes[];
extern const struct route traffic_routes[];
extern const struct route target_routes[];
extern const struct route series_routes[];
extern const struct route traffic_picture_routes[];
extern const struct route fullness_picture_routes[];
extern const struct route days_routes[];
extern const struct route scoreboard_routes[];
extern const struct route globus_routes[];
extern const struct route network_routes[];
extern const struct route hpss_routes[];
extern const struct route hpss_report_routes[];
extern const struct route ssd_routes[];
extern const struct route nodes_routes[];

const struct route *const route_tables[] = {
    status_routes,
    jobs_routes,
    diagnosis_routes,
    summary_routes,
    umami_routes,
    umami_picture_routes,
    job_report_routes,
    jobstats_routes,
    darshan_routes,
    darshan_file_routes,
    darshan_counter_routes,
    darshan_trace_routes,
    slow_ost_routes,
    rank_picture_routes,
    filesystem_routes,
    health_routes,
    health_metrics_routes,
    fs_report_routes,
    fullness_routes,
    ost_map_routes,
    traffic_routes,
    target_routes,
    series_routes,
    traffic_picture_routes,
    fullness_picture_routes,
    days_routes,
    scoreboard_routes,
    globus_routes,
    network_routes,
    hpss_routes,
    hpss_report_routes,
    ssd_routes,
    nodes_routes,
    NULL,
};
