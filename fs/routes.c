/* Every table of routes. Within a folder, the manual lists files in this order. */
#include "fs/route.h"

/* clang-format off */
#define ROUTE_TABLES(X) \
    X(status_routes) \
    X(jobs_routes) \
    X(diagnosis_routes) \
    X(compare_routes) \
    X(summary_routes) \
    X(umami_routes) \
    X(umami_picture_routes) \
    X(job_report_routes) \
    X(jobstats_routes) \
    X(darshan_routes) \
    X(darshan_file_routes) \
    X(darshan_counter_routes) \
    X(darshan_trace_routes) \
    X(slow_ost_routes) \
    X(rank_picture_routes) \
    X(trace_picture_routes) \
    X(filesystem_routes) \
    X(health_routes) \
    X(fs_index_routes) \
    X(health_metrics_routes) \
    X(fs_event_routes) \
    X(fs_report_routes) \
    X(fullness_routes) \
    X(quota_routes) \
    X(ost_map_routes) \
    X(top_screen_routes) \
    X(top_table_routes) \
    X(traffic_routes) \
    X(target_routes) \
    X(series_routes) \
    X(traffic_picture_routes) \
    X(fullness_picture_routes) \
    X(days_routes) \
    X(user_quota_routes) \
    X(site_report_routes) \
    X(scoreboard_routes) \
    X(waste_routes) \
    X(site_event_routes) \
    X(top_file_routes) \
    X(apps_routes) \
    X(app_picture_routes) \
    X(globus_routes) \
    X(network_routes) \
    X(hpss_routes) \
    X(hpss_report_routes) \
    X(ssd_routes) \
    X(nodes_routes)
/* clang-format on */

#define DECLARE(table) extern const struct route table[];
ROUTE_TABLES(DECLARE)

#define ELEMENT(table) table,
const struct route *const route_tables[] = { ROUTE_TABLES(ELEMENT) NULL };
