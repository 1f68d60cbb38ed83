/* events.h: what happened to a file system, as episodes: the findings of health over time, and the
 * surges of its load. An episode is the same whichever window asks for it.
 *
 * A source that fails becomes an event with the code source_failed. Results live in the request's
 * arena. */
#pragma once

#include "resolvers/analysis/health/report.h"
#include "resolvers/request/request.h"

#define EVENT_TRAFFIC_SURGE "traffic_surge"
#define EVENT_METADATA_STORM "metadata_storm"

#define EVENTS_MAX_DAYS 366     /* in a window; more is EFBIG */
#define EVENTS_FOLLOWED_DAYS 31 /* beyond each end of it */

struct event {
    const char *fs, *code;
    enum health_status status;
    struct window during;  /* the whole episode, which may reach beyond the window asked for */
    bool began_earlier;    /* than it was followed back, so its start is unknown */
    bool is_ongoing;       /* it had not ended at `during.end_s`, the last time looked at */
    struct names subjects; /* targets, servers or kinds of data; never a user or job */
    double peak;           /* or NAN, and then `unit` is NULL and `peak_s` MISSING */
    const char *unit;
    int64_t peak_s;
    double usual;     /* for a surge or storm, the level at that time of day; else NAN */
    const char *note; /* what these figures lack, or NULL. It names nobody */

    /* Only events_of_site() fills these. They are NULL, MISSING or NAN where they are unknown, or
     * where nobody caused it. If several jobs of one user did, there is a user and no jobid. */
    const char *jobid, *user;
    double share_pct; /* the culprit's share of the load */
    int64_t jobs_affected;
    double node_hours; /* of those, in the episode; if it is over a day long, also in the window */
};

struct events {
    struct event *items; /* by start */
    size_t count, capacity;
    struct names notes; /* those of the items, each once and with its file system */
};

/* Appends the events that overlap `window`. They may be shown to anyone. */
int events_of_fs(struct request *req, const char *fs, struct window window, struct events *events,
                 struct error *err);

/* The same for one code, which reads only the data that it is judged by. The code source_failed is
 * also given, if those cannot be read. */
int events_with_code(struct request *req, const char *fs, const char *code, struct window window,
                     struct events *events, struct error *err);

/* For admins: the events of every file system, with who caused them and who was affected. */
int events_of_site(struct request *req, struct window window, struct events *events,
                   struct error *err);

/* "12.3 GiB/s", "93.1%" or "2 targets"; NULL without a peak. */
const char *event_peak_text(struct arena *arena, const struct event *event);
