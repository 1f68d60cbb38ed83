#include "resolvers/analysis/health/episodes.h"

#include "common/out.h"

#define GOOD_SAMPLES_TO_END 2
#define SAME_ROUND_S MINUTE_S /* commands and servers are not all sampled in the same second */
#define MANY_EPISODES 50      /* with more of one check, those that overlap are told as one */

static void extend(enum health_check_id id, struct fault *fault, const struct fault *more)
{
    if (more->during.end_s >= fault->during.end_s) {
        fault->during.end_s = more->during.end_s;
        fault->good_samples = more->good_samples;
    }
    if (health_is_worse(id, more->worst.value, fault->worst.value))
        fault->worst = more->worst;
}

void fault_log_begin_sample(struct fault_log *log, int64_t at_s)
{
    if (at_s < log->last_s) {
        vec_each(const struct fault, fault, &log->latest)
            *vec_push(log->arena, &log->ended) = *fault;
        log->latest.count = 0;
        log->subjects = (struct map){ 0 };
    }
    log->last_s = at_s;
}

void fault_log_add(struct fault_log *log, struct health_observation seen)
{
    const char *subject = seen.subject ? seen.subject : "";
    struct fault now = { { seen.at_s - seen.span_s, seen.at_s }, seen };
    const size_t at = map_intern(log->arena, &log->subjects, slice_of(subject), log->latest.count);
    if (at == log->latest.count) {
        now.worst.subject = plain_text(log->arena, subject);
        *vec_push(log->arena, &log->latest) = now;
        return;
    }

    struct fault *fault = &log->latest.items[at];
    now.worst.subject = fault->worst.subject;
    if (fault->good_samples < GOOD_SAMPLES_TO_END && now.during.end_s >= fault->during.end_s &&
        now.during.start_s - fault->during.end_s <= log->longest_gap_s) {
        extend(log->id, fault, &now);
    } else {
        *vec_push(log->arena, &log->ended) = *fault;
        *fault = now;
    }
}

void fault_log_pass(struct fault_log *log, const char *subject)
{
    const size_t at =
        log->latest.count ? map_find(&log->subjects, slice_of(subject ? subject : "")) : MAP_ABSENT;
    if (at < log->latest.count)
        log->latest.items[at].good_samples++;
}

void fault_log_pass_others(struct fault_log *log, int64_t at_s)
{
    vec_each(struct fault, fault, &log->latest)
        fault->good_samples += fault->during.end_s < at_s;
}

static int by_subject(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;
    const int order = strcmp(a->worst.subject, b->worst.subject);
    return order ? order : COMPARE(a->during.start_s, b->during.start_s);
}

static int by_time(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;
    if (a->during.start_s != b->during.start_s)
        return COMPARE(a->during.start_s, b->during.start_s);
    return a->during.end_s != b->during.end_s ? COMPARE(a->during.end_s, b->during.end_s)
                                              : by_subject(a, b);
}

/* Two sources may show the same fault, which is then listed once. */
struct faults fault_log_list(const struct fault_log *log)
{
    struct faults all = { 0 };
    vec_each(const struct fault, fault, &log->ended)
        *vec_push(log->arena, &all) = *fault;
    vec_each(const struct fault, fault, &log->latest)
        *vec_push(log->arena, &all) = *fault;
    vec_sort(&all, by_subject);

    size_t kept = 0;
    vec_each(const struct fault, fault, &all) {
        struct fault *last = kept ? &all.items[kept - 1] : NULL;
        if (last && strcmp(last->worst.subject, fault->worst.subject) == 0 &&
            fault->during.start_s - last->during.end_s < SAME_ROUND_S)
            extend(log->id, last, fault);
        else
            all.items[kept++] = *fault;
    }
    all.count = kept;
    return all;
}

static bool belongs_to(struct window episode, struct window fault, bool joins_overlaps)
{
    if (joins_overlaps)
        return fault.start_s <= episode.end_s;
    return fault.start_s - episode.start_s < SAME_ROUND_S &&
           llabs(fault.end_s - episode.end_s) < SAME_ROUND_S;
}

/* Takes the faults of one episode off the front of `faults`, and returns them as one. */
static struct fault take_episode(const struct fault_log *log, struct faults *faults,
                                 bool joins_overlaps, struct names *subjects)
{
    struct fault whole = faults->items[0];
    for (; faults->count && belongs_to(whole.during, faults->items->during, joins_overlaps);
         faults->items++, faults->count--) {
        extend(log->id, &whole, faults->items);
        if (subjects && *faults->items->worst.subject)
            names_add(log->arena, subjects, faults->items->worst.subject);
    }
    return whole;
}

void fault_log_episodes(const struct fault_log *log, const struct health_limits *limits,
                        enum storage_kind kind, int64_t end_s, struct health_episodes *episodes)
{
    const struct health_check *check = &health_checks[log->id];
    struct faults faults = fault_log_list(log);
    vec_sort(&faults, by_time);
    size_t count = 0;
    for (struct faults rest = faults; rest.count; count++)
        take_episode(log, &rest, false, NULL);

    while (faults.count) {
        struct names subjects = { 0 };
        const struct fault whole = take_episode(log, &faults, count > MANY_EPISODES, &subjects);
        names_sort_unique(&subjects);
        *vec_push(log->arena, episodes) = (struct health_episode){
            .code = health_code(log->id, kind),
            .status = health_grade(limits, log->id, whole.worst.value),
            .during = whole.during,
            .is_open = !whole.good_samples && end_s - whole.during.end_s <= log->longest_gap_s,
            .subjects = subjects,
            .peak = health_counts_subjects(log->id) ? (double)subjects.count : whole.worst.value,
            .unit = health_unit_name(check->unit),
            .peak_s = whole.worst.at_s,
            .evidence = check->describe(
                &(struct health_facts){ log->arena, check, &whole.worst, &subjects, true, kind }),
        };
    }
}
