/* episodes.h: joins what each day shows into episodes that may span days.
 *
 * A day is judged alone and always in the same way, whichever window asks. So an episode that is
 * joined from all its days is the same for every window. */
#pragma once

#include "resolvers/analysis/events/surges.h"
#include "resolvers/analysis/health/report.h"

/* What the judgement of a surge lacked. The later are the worse. */
enum episode_doubt {
    DOUBT_NONE,
    DOUBT_UNREADABLE_HISTORY,
    DOUBT_SHORT_HISTORY,
    DOUBT_NO_HISTORY,
    DOUBT_NO_BASELINE,
};

/* One code of one subject. It has no pointers, so that it can be kept in the cache. */
struct episode {
    char code[32], subject[128], unit[16]; /* the last two may be empty */
    enum health_status status;
    struct window during;
    double peak, usual;
    int64_t peak_s;

    bool is_open;       /* it was still there in its day's last sample */
    int64_t earliest_s; /* it may go on from one that lasted until this time, */
    int64_t latest_s;   /* and one that starts by this time goes on from it */

    bool is_unusual;
    int64_t raised_s; /* how long the load was raised; MISSING for a finding of health */
    enum episode_doubt doubt;
};
struct episodes VEC_OF(struct episode);

/* Appends an episode for each subject of one that health found in `day`. */
void episodes_add_finding(struct arena *arena, struct episodes *episodes, struct window day,
                          const struct health_episode *finding);

struct episode episode_of_run(const char *code, const char *unit, struct window day,
                              const struct raised_run *run);

/* Makes one of those that go on from each other. */
void episodes_join(struct episodes *episodes);

/* False for a load that was only routine, or only brief. Ask after joining. */
bool episode_is_event(const struct episode *episode);

/* Gives `into` the status, peak and doubt of `other`, where those are worse. */
void episode_take_worst(struct episode *into, const struct episode *other);
