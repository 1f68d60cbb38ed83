/* One user's quotas, and what to do about them. */
#include "common/number.h"
#include "fs/route.h"
#include "fs/views/job/paragraph.h"
#include "resolvers/analysis/quota.h"
#include "resolvers/sources/quota/quotas.h"

#define FORECAST_DAYS 365
#define STALE_S (2 * DAY_S)
#define SAME_TIME_S (5 * MINUTE_S)

struct page {
    struct arena *arena;
    struct out *out;
    int64_t now_s;
    struct quotas earlier;
    bool has_growth; /* the samples showed that of some quota */
};

#define phrase(page, ...) arena_printf((page)->arena, __VA_ARGS__)

static const char *amount(const struct page *page, enum quota_measure measure, int64_t figure)
{
    return arena_strdup(page->arena, measure == QUOTA_BYTES ? human_bytes((double)figure).text
                                                            : human_count(figure).text);
}

/* "22.0 GiB of 20.0 GiB (110%); hard limit 40.0 GiB". The first limit is the one that counts. */
static const char *usage_text(const struct page *page, enum quota_measure measure,
                              const struct quota_use *use)
{
    const char *used =
        use->used == MISSING ? "an unknown amount" : amount(page, measure, use->used);
    const int64_t limit = use->soft > 0 ? use->soft : use->hard;
    if (use->soft == MISSING || use->hard == MISSING)
        return phrase(page, "%s; the limits are unknown.", used);
    if (limit == 0)
        return phrase(page, "%s; no limit.", used);
    return phrase(
        page, "%s of %s%s%s.", used, amount(page, measure, limit),
        use->used == MISSING
            ? ", as a server did not answer"
            : phrase(page, " (%.0f%%)", floor(100 * (double)use->used / (double)limit)),
        use->hard > limit ? phrase(page, "; hard limit %s", amount(page, measure, use->hard)) : "");
}

static const char *forecast_text(const struct page *page, const struct quota *quota,
                                 enum quota_measure measure, struct quota_growth growth)
{
    const struct quota_use *use = &quota->of[measure];
    const enum quota_state state = quota_use_state(use);
    const bool is_soft_next = use->soft > 0 && use->soft != use->hard && state == QUOTA_OK;
    const int64_t limit = is_soft_next ? use->soft : use->hard;
    if (limit <= 0 || growth.per_day <= 0 || quota_state_blocks(state))
        return "";
    const int64_t used = is_soft_next ? use->used : quota_use_charged(use);
    const double days = (double)(limit - used) / growth.per_day;
    if (days > FORECAST_DAYS)
        return "";
    if (!growth.is_steady)
        return " The samples are too few or too uneven to say when it will reach a limit.";
    return phrase(page, " At that rate it reaches the %s limit around %s.",
                  is_soft_next ? "soft" : "hard",
                  day_text(day_of(quota->at_s + llround(days * DAY_S))).text);
}

/* The growth of the files is told only if they are near a limit or past one. */
static void write_growth(struct page *page, const struct quota *quota, enum quota_measure measure)
{
    const struct quota_growth growth = quota_growth_of(quota, measure, &page->earlier);
    if (isnan(growth.per_day))
        return;
    page->has_growth = true;
    const char *forecast = forecast_text(page, quota, measure, growth);
    if (measure == QUOTA_FILES && !*forecast &&
        quota_use_state(&quota->of[measure]) < QUOTA_OVER_SOFT)
        return;
    const long days = lround((double)growth.span_s / DAY_S);
    const char *span = days == 1 ? "the last day" : phrase(page, "the last %ld days", days);
    paragraph_write(page->out, "         ",
                    fabs(growth.per_day) < 0.5
                        ? phrase(page, "Next to no growth over %s.", span)
                        : phrase(page, "It %s by %s a day over %s.%s",
                                 growth.per_day > 0 ? "grew" : "shrank",
                                 quota_amount_text(page->arena, measure, fabs(growth.per_day)),
                                 span, forecast));
}

static void write_excess(const struct page *page, const struct quota *quota,
                         enum quota_measure measure)
{
    const struct quota_use *use = &quota->of[measure];
    const enum quota_state state = quota_use_state(use);
    if (state < QUOTA_OVER_SOFT)
        return;
    const char *refused = measure == QUOTA_BYTES ? "Writes" : "New files";
    const char *effect =
        quota_state_blocks(state) ? phrase(page, "%s fail with \"Disk quota exceeded\".", refused)
        : use->grace_s == MISSING
            ? phrase(page, "%s will fail once its grace runs out.", refused)
            : phrase(page, "That blocks nothing yet. %s will fail from about %.16s.", refused,
                     time_text(quota->at_s + MIN(use->grace_s, INT32_MAX), TIME_LOCAL).text);
    paragraph_write(
        page->out, quota_state_blocks(state) ? "  Full:  " : "  Over:  ",
        phrase(page, "It was %s. %s", quota_excess_text(page->arena, quota, measure), effect));
    paragraph_write(page->out, "  To do: ", quota_remedy_text(page->arena, quota, measure));
}

static const char *age_text(const struct page *page, int64_t at_s)
{
    const int64_t age_s = page->now_s - at_s;
    if (age_s < 2 * MINUTE_S)
        return "just now";
    if (age_s < 2 * HOUR_S)
        return phrase(page, "%d minutes ago", (int)(age_s / MINUTE_S));
    if (age_s < STALE_S)
        return phrase(page, "%d hours ago", (int)(age_s / HOUR_S));
    return phrase(page, "%s days ago, so it may be out of date", human_count(age_s / DAY_S).text);
}

static void write_time(const struct page *page, const char *lead, int64_t at_s)
{
    paragraph_write(
        page->out, lead,
        phrase(page, "%.16s, %s.", time_text(at_s, TIME_LOCAL).text, age_text(page, at_s)));
}

/* Only a quota that is much older than the newest has a time of its own. */
static void write_quota(struct page *page, const struct quota *quota, int64_t newest_s)
{
    static const char *const leads[QUOTA_MEASURE_COUNT] = { "  Space: ", "  Files: " };
    out_printf(page->out, "\n%s: %s\n", plain_text(page->arena, quota->fs),
               quota_owner_text(page->arena, quota));
    for (enum quota_measure measure = 0; measure < QUOTA_MEASURE_COUNT; measure++) {
        paragraph_write(page->out, leads[measure], usage_text(page, measure, &quota->of[measure]));
        write_growth(page, quota, measure);
        write_excess(page, quota, measure);
    }
    if (quota->at_s < newest_s - SAME_TIME_S)
        write_time(page, "  As of: ", quota->at_s);
}

/* The file systems that have a quota in a state from `least` to `most`, or NULL. */
static const char *filesystems_in(const struct page *page, const struct quotas *rows,
                                  enum quota_state least, enum quota_state most)
{
    struct names names = { 0 };
    vec_each(const struct quota, row, rows)
        if (quota_state(row) >= least && quota_state(row) <= most &&
            !names_contain(&names, row->fs))
            names_add(page->arena, &names, row->fs);
    return names.count ? names_join(page->arena, &names, ", ") : NULL;
}

static const char *headline(const struct page *page, const struct quota_answer *answer)
{
    const struct quotas *rows = &answer->rows;
    const char *blocked = filesystems_in(page, rows, QUOTA_GRACE_EXPIRED, QUOTA_AT_HARD);
    const char *over = filesystems_in(page, rows, QUOTA_OVER_SOFT, QUOTA_OVER_SOFT);
    const char *unknown = filesystems_in(page, rows, QUOTA_UNKNOWN, QUOTA_UNKNOWN);
    struct names clauses = { 0 };
    if (blocked)
        names_add(page->arena, &clauses, phrase(page, "at a limit on %s", blocked));
    if (over)
        names_add(page->arena, &clauses, phrase(page, "past a soft limit on %s", over));
    if (unknown)
        names_add(page->arena, &clauses, phrase(page, "not fully known on %s", unknown));
    if (clauses.count)
        return names_join(page->arena, &clauses, "; ");
    if (rows->count == 0)
        return "none is in the latest samples";
    return answer->failure || answer->has_lost_records ? "those below are within their limits"
                                                       : "all are within their limits";
}

static bool has_any_group(const struct quota_owners *owners)
{
    vec_each(const struct quota_owner, owner, owners)
        if (owner->kind == QUOTA_GROUP)
            return true;
    return false;
}

/* An error's own text could name anyone. */
static void write_gaps(const struct page *page, const struct quota_answer *answer, bool has_groups,
                       const struct quota_owners *owners)
{
    const struct names *failed = &answer->failed_filesystems;
    if (answer->failure)
        paragraph_write(
            page->out, "Incomplete: ",
            phrase(page,
                   "A log of quotas%s%s could not be read, so some may be missing here, "
                   "or old. status/errors.log has the cause.",
                   failed->count ? " of " : "", names_join(page->arena, failed, ", ")));
    else if (answer->has_lost_records)
        paragraph_write(page->out, "Incomplete: ",
                        "Some lines of the latest samples could not be read, so a quota may be "
                        "missing here, or old.");
    if (!has_groups)
        paragraph_write(page->out, "Incomplete: ",
                        "The user database failed, so the quotas of groups may be missing.");
    else if (answer->has_group_quotas && !has_any_group(owners))
        paragraph_write(
            page->out, "Incomplete: ",
            "This machine does not know the user's groups, so their quotas are left out.");
}

static int quota_text(struct view *view, struct out *out, struct error *err)
{
    const char *user = view_arg(view, "user");
    struct page page = { view->arena, out, view->req->now_s };
    bool has_groups;
    const struct quota_owners owners = quota_owners_of(view->req, user, &has_groups);
    const struct quota_answer answer = quotas_latest(view->req, &owners, &page.earlier);
    if (answer.rows.count == 0 && answer.failure) {
        *err = *answer.failure;
        return -1;
    }
    request_is_live(view->req); /* for the ages, and the user's groups */
    int64_t newest_s = MISSING;
    vec_each(const struct quota, quota, &answer.rows)
        newest_s = MAX(newest_s, quota->at_s);

    paragraph_write(out, "", phrase(&page, "Quotas of %s: %s.", user, headline(&page, &answer)));
    if (answer.rows.count)
        write_time(&page, "As of ", newest_s);
    write_gaps(&page, &answer, has_groups, &owners);
    vec_each(const struct quota, quota, &answer.rows)
        write_quota(&page, quota, newest_s);
    if (answer.rows.count && !page.has_growth)
        out_str(out, "\nThere are too few samples to show growth.\n");
    return 0;
}

static int has_quotas(struct view *view, UNUSED struct error *err)
{
    return quotas_are_configured(view->req->config);
}

const struct route user_quota_routes[] = {
    { "users/{user}/quota.txt", "their quotas and their groups', with growth and what to do",
      .exists = has_quotas, .text = quota_text },
    { 0 },
};
