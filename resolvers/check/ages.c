/* Sources whose newest data is old. Those that stopped together make one finding. */
#include "common/number.h"
#include "resolvers/check/audit.h"
#include "resolvers/series/provider.h"
#include "resolvers/series/series.h"

#define TOGETHER_S (INT64_C(2) * DAY_S)

struct ages VEC_OF(const struct data_age *);

static const char *label_of(struct arena *arena, const struct data_age *age)
{
    return age->instance ? arena_printf(arena, "%s %s", age->name, age->instance) : age->name;
}

static bool is_archived(struct audit *audit, const struct names *archived,
                        const struct data_age *age)
{
    return names_contain(archived, "all") || names_contain(archived, age->source->name) ||
           names_contain(archived, age->name) ||
           names_contain(archived, label_of(audit->arena, age));
}

static bool is_old(const struct audit *audit, const struct data_age *age)
{
    return age->newest_s < audit->req->now_s - age->limit_s;
}

static int newest_first(const void *left, const void *right)
{
    const struct data_age *a = *(const struct data_age *const *)left;
    const struct data_age *b = *(const struct data_age *const *)right;
    return a->newest_s != b->newest_s ? COMPARE(b->newest_s, a->newest_s) : COMPARE(a, b);
}

/* A source all of whose instances are in the group goes by its bare name. */
static struct names labels_of(struct audit *audit, const struct ages *group)
{
    struct names labels = { 0 };
    vec_each(const struct data_age *const, age, group) {
        size_t all = 0, old = 0;
        vec_each(const struct data_age, other, &audit->checkup->ages)
            all += strcmp(other->name, (*age)->name) == 0;
        vec_each(const struct data_age *const, other, group)
            old += strcmp((*other)->name, (*age)->name) == 0;
        names_add(audit->arena, &labels, old < all ? label_of(audit->arena, *age) : (*age)->name);
    }
    names_sort_unique(&labels);
    return labels;
}

static const char *when_text(struct audit *audit, int64_t at_s)
{
    const int64_t age_s = audit->req->now_s - at_s;
    if (age_s < NIGHTLY_LIMIT_S)
        return arena_printf(audit->arena, "%s, %s ago", time_text(at_s, TIME_ISO).text,
                            human_duration((double)age_s).text);
    return arena_printf(audit->arena, "%s, %s days ago", day_text(day_of(at_s)).text,
                        human_count(age_s / DAY_S).text);
}

static void report_group(struct audit *audit, const struct ages *group, bool is_whole_site)
{
    const struct data_age *first = group->items[0];
    const struct names labels = labels_of(audit, group);
    struct advice advice = { .key = "archived", "If it is no longer written" };
    if (labels.count == 1) {
        advice.source = first->source;
        advice.instance = group->count == 1 ? first->instance : NULL;
    } else {
        advice.condition =
            is_whole_site ? "If the site is an archive" : "If they are no longer written";
    }
    if (is_whole_site && labels.count > 1)
        audit_append(audit, "archived", "all");
    else
        vec_each(const char *const, label, &labels)
            audit_append(audit, "archived", *label);

    audit_advise(audit, advice,
                 "old data: there is nothing in %s after %s. Answers about later times lack it. "
                 "See that it is still collected, and that the config has its present paths",
                 audit_list(audit, &labels), when_text(audit, first->newest_s));
}

/* Also takes the complaints that follow about the same instance, and leaves `*age` at the last. */
static void report_complaint(struct audit *audit, const struct data_age **age)
{
    const struct data_age *first = *age,
                          *end = audit->checkup->ages.items + audit->checkup->ages.count;
    const char *label = label_of(audit->arena, first);
    struct names complaints = { 0 };
    for (const struct data_age *next = first;
         next < end && next->complaint && strcmp(label_of(audit->arena, next), label) == 0;
         next++) {
        names_add(audit->arena, &complaints, next->complaint);
        *age = next;
    }
    const char *text = names_join(audit->arena, &complaints, "; ");
    audit_append(audit, "archived", label);
    audit_advise(
        audit,
        (struct advice){ first->source, first->instance, "archived", "If it is no longer written" },
        "%s%s Answers about the present lack this source", text,
        slice_ends(slice_of(text), "?") ? "" : ".");
}

/* An archiver goes on writing a file each day after its collector has died, with every cell
 * missing. */
static void check_cells(struct audit *audit, struct data_age *age)
{
    static const enum series_id ids[] = { SERIES_READ_RATES, SERIES_WRITE_RATES };
    struct request *req = audit->req;
    if (strcmp(age->name, "hdf5") != 0 || !age->instance || is_old(audit, age))
        return;
    const struct series_query query = {
        age->instance,
        { req->now_s - age->limit_s, MIN(age->newest_s, req->now_s) + 1 },
        .provider = (const struct series_provider *)age->source->providers[0],
    };
    struct series_track tracks[COUNT_OF(ids)];
    struct error ignored;
    if (series_is_offered(req, &query, ids[0], &ignored) > 0 &&
        series_last(req, &query, ids, COUNT_OF(ids), tracks, &ignored) == 0)
        age->complaint =
            arena_printf(audit->arena, "old data: every cell of the traffic since %s is missing",
                         time_text(query.window.start_s, TIME_ISO).text);
}

static bool is_about(const struct source_finding *finding, const struct data_age *age)
{
    return finding->source == age->source &&
           (!finding->instance || slice_is(slice_of(age->instance), finding->instance)) &&
           (!finding->age_name || strcmp(finding->age_name, age->name) == 0);
}

/* A source's own line is not ok if all the data that it speaks of is old. */
static void mark_old_sources(struct audit *audit, const struct names *archived)
{
    vec_each(struct source_finding, finding, &audit->checkup->findings) {
        size_t all = 0, old = 0;
        vec_each(const struct data_age, age, &audit->checkup->ages)
            if (is_about(finding, age)) {
                all++;
                old += (age->complaint || is_old(audit, age)) && !is_archived(audit, archived, age);
            }
        if (finding->state == SOURCE_OK && old > 0 && old == all) {
            finding->state = SOURCE_WARNING;
            finding->detail = arena_printf(audit->arena, "%s (old; see below)", finding->detail);
        }
    }
}

void check_ages(struct audit *audit, const struct names *archived)
{
    struct checkup *checkup = audit->checkup;
    struct ages old = { 0 };
    bool has_fresh = false;
    vec_each(struct data_age, age, &checkup->ages)
        check_cells(audit, age);
    mark_old_sources(audit, archived);
    vec_each(const struct data_age, age, &checkup->ages) {
        checkup->source = age->source;
        if (is_archived(audit, archived, age)) {
            if (age->complaint)
                checkup_report(checkup, age->instance, SOURCE_OK, "it is archived");
        } else if (age->complaint) {
            report_complaint(audit, &age);
        } else if (is_old(audit, age)) {
            *vec_push(audit->arena, &old) = age;
        } else {
            has_fresh = true;
        }
    }
    vec_sort(&old, newest_first);
    for (size_t first = 0, end = 0; first < old.count; first = end) {
        while (end < old.count &&
               (!has_fresh || old.items[end]->newest_s >= old.items[first]->newest_s - TOGETHER_S))
            end++;
        report_group(audit, &(struct ages){ old.items + first, end - first }, !has_fresh);
    }
}
