#include "resolvers/analysis/health/checks.h"

#include "common/number.h"

#include <math.h>

#define NEVER NAN
#define MAX_NAMED 6 /* in a sentence; the finding itself has them all */

const char *health_unit_name(enum health_unit unit)
{
    static const char *const names[] = { "pct", "days", "targets", "servers", "ratio" };
    return names[unit];
}

bool health_check_applies(enum health_check_id id, enum storage_kind kind)
{
    static const struct {
        enum storage_kind first, last;
    } kinds[] = {
        [FOR_ALL] = { STORAGE_WHOLE, STORAGE_LUSTRE },
        [FOR_TARGETS] = { STORAGE_TARGETS, STORAGE_LUSTRE },
        [FOR_LUSTRE] = { STORAGE_LUSTRE, STORAGE_LUSTRE },
        [FOR_OTHERS] = { STORAGE_WHOLE, STORAGE_TARGETS },
    };
    const enum health_scope scope = health_checks[id].scope;
    return kind >= kinds[scope].first && kind <= kinds[scope].last;
}

const char *health_code(enum health_check_id id, enum storage_kind kind)
{
    const struct health_check *check = &health_checks[id];
    return kind == STORAGE_TARGETS && check->general_code ? check->general_code : check->code;
}

bool health_counts_subjects(enum health_check_id id)
{
    return health_checks[id].unit == HEALTH_TARGETS || health_checks[id].unit == HEALTH_SERVERS;
}

/* The value, with its sign chosen so that more is always worse. */
static double severity_of(enum health_check_id id, double value)
{
    return health_checks[id].unit == HEALTH_DAYS ? -value : value;
}

bool health_is_worse(enum health_check_id id, double value, double other)
{
    return severity_of(id, value) > severity_of(id, other);
}

enum health_status health_grade(const struct health_limits *limits, enum health_check_id id,
                                double value)
{
    const struct health_threshold *threshold = &limits->thresholds[id];
    if (severity_of(id, value) >= severity_of(id, threshold->crit))
        return HEALTH_CRIT;
    return severity_of(id, value) >= severity_of(id, threshold->warn) ? HEALTH_WARN : HEALTH_OK;
}

static const char *is(const struct health_facts *c)
{
    return c->is_past ? "was" : "is";
}

static const char *are(const struct health_facts *c)
{
    return c->is_past ? "were" : "are";
}

/* "OST0001, OST0002 and 40 more" */
static const char *some_subjects(const struct health_facts *c)
{
    const struct names named = { c->subjects->items, MIN(c->subjects->count, MAX_NAMED) };
    const char *list = names_join(c->arena, &named, ", ");
    const size_t more = c->subjects->count - named.count;
    return more ? arena_printf(c->arena, "%s and %zu more", list, more) : list;
}

/* A sentence that lists all the subjects past the limit, or "" if there was only one. */
static const char *other_subjects(const struct health_facts *c)
{
    if (c->subjects->count < 2)
        return "";
    return arena_printf(c->arena, " In all, %zu %s past the limit: %s.", c->subjects->count, are(c),
                        some_subjects(c));
}

/* A name that starts a sentence. BeeGFS only numbers its targets, and "1 is full" is no help. */
static const char *opening(const struct health_facts *c, const char *name)
{
    uint64_t number;
    return slice_to_u64(slice_of(name), &number) && c->kind != STORAGE_WHOLE
               ? arena_printf(c->arena, "Target %s", name)
               : name;
}

static const char *describe_state(const struct health_facts *c)
{
    if (c->subjects->count == 0 && c->kind == STORAGE_WHOLE)
        return arena_printf(c->arena, "No part of it %s %s.", is(c), c->check->word);
    if (c->subjects->count == 0)
        return arena_printf(c->arena, "No target %s %s.", is(c), c->check->word);
    if (c->subjects->count == 1)
        return arena_printf(c->arena, "%s %s %s.", opening(c, some_subjects(c)), is(c),
                            c->check->word);
    return arena_printf(c->arena, "%zu targets %s %s: %s.", c->subjects->count, are(c),
                        c->check->word, some_subjects(c));
}

static const char *describe_failover(const struct health_facts *c)
{
    if (c->subjects->count == 0)
        return arena_printf(c->arena, "No server %s holding more OSTs than usual.", is(c));
    return arena_printf(
        c->arena, "Server %s %s holding %.0f OSTs, where %.0f %s usual.%s", c->worst->subject,
        is(c), c->worst->left, c->worst->reference, c->worst->reference == 1 ? "is" : "are",
        c->subjects->count == 1 ? ""
                                : arena_printf(c->arena, " In all, %zu %s overloaded: %s.",
                                               c->subjects->count, are(c), some_subjects(c)));
}

static const char *describe_mdt_failover(const struct health_facts *c)
{
    if (c->subjects->count == 0)
        return arena_printf(c->arena, "Every MDT %s on its usual server.", is(c));
    return arena_printf(c->arena, "%s %s %s.%s", c->worst->subject, is(c), c->worst->detail,
                        c->subjects->count == 1
                            ? ""
                            : arena_printf(c->arena, " In all, %zu %s failed over: %s.",
                                           c->subjects->count, are(c), some_subjects(c)));
}

/* "0.25 ms", "900 ms", "12000 ms" */
static const char *latency_text(struct arena *arena, double seconds)
{
    return arena_printf(arena, seconds < 0.1 ? "%.3g ms" : "%.0f ms", seconds * 1000);
}

static const char *describe_slow(const struct health_facts *c)
{
    const struct health_observation *seen = c->worst;
    if (seen->value <= 1)
        return arena_printf(c->arena, "No target %s much slower than its peers.", is(c));
    return arena_printf(c->arena, "%s took %s for each %s, %.0f times the %s of its peers.%s",
                        opening(c, seen->subject), latency_text(c->arena, seen->left), seen->detail,
                        seen->value, latency_text(c->arena, seen->reference), other_subjects(c));
}

static const char *describe_fs_full(const struct health_facts *c)
{
    return arena_printf(c->arena, "The file system %s %.1f%% full, with %s left.", is(c),
                        c->worst->value, human_bytes(c->worst->left).text);
}

static const char *describe_target_full(const struct health_facts *c)
{
    return arena_printf(c->arena, "The fullest %s, %s, %s %.1f%% full, with %s left.%s",
                        in_words_of(c->arena, c->kind, c->check->word), c->worst->subject, is(c),
                        c->worst->value, human_bytes(c->worst->left).text, other_subjects(c));
}

static const char *describe_inodes(const struct health_facts *c)
{
    const int64_t left = c->worst->left < 0x1p63 ? (int64_t)c->worst->left : INT64_MAX;
    return arena_printf(c->arena, "%s %s used %.1f%% of its inodes, with %s left.%s",
                        opening(c, c->worst->subject), c->is_past ? "had" : "has", c->worst->value,
                        human_count(left).text, other_subjects(c));
}

static const char *describe_imbalance(const struct health_facts *c)
{
    return arena_printf(c->arena, "%s %s %.1f points fuller than the file system's %.1f%%.%s",
                        opening(c, c->worst->subject), is(c), c->worst->value, c->worst->reference,
                        other_subjects(c));
}

/* "7 days", "24 hours", "10 minutes": rounded, as the spans are only roughly kept. */
static const char *span_text(struct arena *arena, double seconds)
{
    if (seconds >= 2 * DAY_S)
        return arena_printf(arena, "%.0f days", seconds / DAY_S);
    if (seconds >= 2 * HOUR_S)
        return arena_printf(arena, "%.0f hours", seconds / HOUR_S);
    if (seconds >= 2 * MINUTE_S)
        return arena_printf(arena, "%.0f minutes", seconds / MINUTE_S);
    return arena_printf(arena, "%.0f seconds", seconds);
}

static const char *days_left_text(const struct health_facts *c)
{
    const double days = c->worst->value;
    return arena_printf(c->arena, "at that rate the %s left %s %s",
                        human_bytes(c->worst->left).text, c->is_past ? "would last" : "will last",
                        days > 366 ? "over a year" : span_text(c->arena, days * DAY_S));
}

static const char *describe_ost_time_until_full(const struct health_facts *c)
{
    if (isinf(c->worst->value))
        return arena_printf(c->arena, in_words_of(c->arena, c->kind, "No OST %s filling steadily."),
                            is(c));
    return arena_printf(c->arena, "%s %s growing by %s a day; %s.%s", opening(c, c->worst->subject),
                        is(c), human_bytes(c->worst->reference).text, days_left_text(c),
                        other_subjects(c));
}

static const char *describe_time_until_full(const struct health_facts *c)
{
    const struct health_observation *seen = c->worst;
    const char *span = span_text(c->arena, (double)seen->span_s);
    if (isinf(seen->value))
        return arena_printf(c->arena, "Use did not grow over %s.", span);
    return arena_printf(c->arena, "Use grew by %s a day over %s; %s.",
                        human_bytes(seen->reference).text, span, days_left_text(c));
}

static const char *describe_load(const struct health_facts *c)
{
    return arena_printf(c->arena, "The busiest %s server, %s, averaged %.0f%% CPU over %s.%s",
                        c->check->word, c->worst->subject, c->worst->value,
                        span_text(c->arena, (double)c->worst->span_s), other_subjects(c));
}

static const char *describe_missing(const struct health_facts *c)
{
    const char *span = span_text(c->arena, (double)c->worst->span_s);
    if (c->worst->value == 0)
        return arena_printf(c->arena, "The time series lack no samples over %s.", span);
    return arena_printf(c->arena, "The time series lack %.1f%% of their samples over %s.",
                        c->worst->value, span);
}

#define NO_STATES "only `lfs df` shows the state of a target"
#define NO_SIZES "the data give no size"

/* clang-format off */
const struct health_check health_checks[HEALTH_CHECKS] = {
    [CHECK_UNAVAILABLE] = {
        "target_unavailable", HEALTH_TARGETS, HEALTH_SPACE, { 1, 1 },
        describe_state, "not answering", NO_STATES,
        "I/O to it hangs or fails. Check its server and the network: `lfs check servers`, "
        "`lctl ping`.",
        .general_remedy = "I/O to it hangs or fails. Check its servers and the network, and that it "
        "is mounted where its space is measured." },
    [CHECK_INACTIVE] = {
        "target_inactive", HEALTH_TARGETS, HEALTH_SPACE, { 1, 1 },
        describe_state, "inactive", NO_STATES,
        "Files on it cannot be read. Bring it back or, if it is retired, list it in "
        "health.ignore_targets.", .scope = FOR_LUSTRE },
    [CHECK_READ_ONLY] = {
        "target_read_only", HEALTH_TARGETS, HEALTH_SPACE, { 1, 1 },
        describe_state, "read-only", NO_STATES,
        "Writes to it fail. Look for disk errors in its server's kernel log before remounting it.",
        .scope = FOR_LUSTRE },
    [CHECK_NO_SPACE] = {
        "target_no_space", HEALTH_TARGETS, HEALTH_SPACE, { 1, 1 },
        describe_state, "out of space or inodes", NO_STATES,
        "Writes to it may fail with ENOSPC. Delete or migrate files on it now." },
    [CHECK_ABSENT] = {
        "target_absent", HEALTH_TARGETS, HEALTH_SPACE, { 1, NEVER },
        describe_state, "no longer listed", NO_STATES,
        "Check that its server is up and that `lfs df -v` shows it. If so, the collector is "
        "losing it.", .scope = FOR_TARGETS,
        .general_remedy = "Check that its server is up. If it is, the monitoring is losing it." },
    [CHECK_DEGRADED] = {
        "target_degraded", HEALTH_TARGETS, HEALTH_SPACE, { 1, NEVER },
        describe_state, "degraded", NO_STATES,
        "Expect it to be slow. See that its RAID set is rebuilding, and that the flag is cleared "
        "afterwards.", .scope = FOR_LUSTRE },
    [CHECK_NO_CREATE] = {
        "target_no_create", HEALTH_TARGETS, HEALTH_SPACE, { 1, NEVER },
        describe_state, "closed to new files", NO_STATES,
        "Unless it is being drained, look at its no_create (or no_precreate) setting on its "
        "server.", .scope = FOR_LUSTRE },
    [CHECK_FAILOVER] = {
        "failover", HEALTH_SERVERS, HEALTH_MAP, { 1, NEVER },
        describe_failover, NULL, "`lctl dl` ran without -t, so servers are not shown",
        "Its partner has probably failed. Repair that and fail back; failovers.csv lists the "
        "OSTs.", .scope = FOR_LUSTRE },
    [CHECK_MDT_FAILOVER] = {
        "mdt_failover", HEALTH_TARGETS, HEALTH_MAP, { 1, NEVER },
        describe_mdt_failover, NULL, "`lctl dl` ran without -t, so servers are not shown",
        "Its usual server has probably failed. Repair that and fail back.", .scope = FOR_LUSTRE },
    [CHECK_SLOW] = {
        "slow_target", HEALTH_RATIO, HEALTH_JOB_STATS, { 10, 100 },
        describe_slow, NULL, NULL,
        "Every job with a file on it waits. Look for a failing disk, a rebuild or network errors on "
        "its server, and in targets/<target>/top_jobs.csv for a job that overloads it.",
        .general_remedy = "Every job with data on it waits. Look for a failing disk, a rebuild or "
        "network errors on its server.", .needs_rare_data = true },

    [CHECK_FS_FULL] = {
        "fs_full", HEALTH_PCT, HEALTH_SPACE, { 85, 95 },
        describe_fs_full, NULL, NO_SIZES,
        "Purge or archive old data, or tighten quotas." },
    [CHECK_POOL_FULL] = {
        "pool_full", HEALTH_PCT, HEALTH_SPACE, { 90, 95 },
        describe_target_full, "pool", "no source gives its pools",
        "Writes to a full pool fail, however much room the others have, and if it holds the "
        "metadata no file can be created. Migrate or delete data in it, or enlarge it; pools.csv "
        "shows how it filled.", .scope = FOR_OTHERS, .needs_rare_data = true },
    [CHECK_OST_FULL] = {
        "ost_full", HEALTH_PCT, HEALTH_SPACE, { 90, 95 },
        describe_target_full, "OST", NO_SIZES,
        "An OST slows as it fills, and then fails writes. Find its large files with "
        "`lfs find --ost`, and move them with `lfs_migrate`.", .scope = FOR_TARGETS,
        "target_full", "Writes to it fail once it is full. Move data to the emptier targets, or "
        "delete some." },
    [CHECK_IMBALANCE] = {
        "ost_imbalance", HEALTH_PCT, HEALTH_SPACE, { 20, NEVER },
        describe_imbalance, NULL, NO_SIZES,
        "The usual cause is a few huge files with one stripe. Restripe them with `lfs migrate -c`.",
        .scope = FOR_TARGETS,
        "target_imbalance", "It will be full long before the others. Rebalance the data, and look "
        "for a few huge files." },
    [CHECK_TIME_UNTIL_FULL] = {
        "time_until_full", HEALTH_DAYS, HEALTH_SPACE, { 14, 3 },
        describe_time_until_full, NULL, "there is no sample from a day or more earlier",
        "Find the heavy writers in top_jobs.csv, or bring the next purge forward.",
        .is_overall = true,
        .general_remedy = "Find out whose data are growing, or bring the next purge forward." },
    [CHECK_OST_TIME_UNTIL_FULL] = {
        "ost_time_until_full", HEALTH_DAYS, HEALTH_SPACE, { 7, 2 },
        describe_ost_time_until_full, NULL, "there is no sample from a day or more earlier",
        "Writes to it will fail although other OSTs have room. Find the writer in "
        "targets/<target>/top_jobs.csv, and spread its files with `lfs migrate -c`.",
        .scope = FOR_TARGETS,
        "target_time_until_full", "Writes to it will fail although other targets have room. Find "
        "the writer, and rebalance the data." },
    [CHECK_MDT_FULL] = {
        "mdt_full", HEALTH_PCT, HEALTH_SPACE, { 85, 95 },
        describe_target_full, "MDT", "the data do not give the size of an MDT",
        "A full MDT can create no files. Look for a changelog that nobody reads, and for "
        "Data-on-MDT files.", .scope = FOR_TARGETS,
        "metadata_full", "No file can be created on a full metadata target. Purge or tar up small "
        "files, or enlarge it." },
    [CHECK_MDT_INODES] = {
        "mdt_inodes", HEALTH_PCT, HEALTH_INODES, { 85, 95 },
        describe_inodes, NULL, "the data do not count the inodes of an MDT",
        "Without inodes no file can be created. Purge or tar up small files, and set inode "
        "quotas.", .scope = FOR_LUSTRE },
    [CHECK_OST_INODES] = {
        "ost_inodes", HEALTH_PCT, HEALTH_INODES, { 85, 95 },
        describe_inodes, NULL, "the data do not count the inodes of an OST",
        "Each stripe of a file takes an inode. Purge small files, or lower their stripe count.",
        .scope = FOR_LUSTRE },
    [CHECK_INODES] = {
        "inodes_full", HEALTH_PCT, HEALTH_INODES, { 85, 95 },
        describe_inodes, NULL, "the data give no limit of inodes",
        "Without inodes no file can be created. Purge or tar up small files, or raise the limit.",
        .scope = FOR_OTHERS },

    [CHECK_MDS_BUSY] = {
        "mds_busy", HEALTH_PCT, HEALTH_SERIES, { 80, 95 },
        describe_load, "metadata", "the series have too little of the metadata servers' CPU load",
        "Opens and listings slow down for everyone. metadata.csv shows which operations, and "
        "top_jobs.csv whose.",
        .general_remedy = "Opens and listings slow down for everyone. Look for a job that opens or "
        "lists many files.", .needs_rare_data = true },
    [CHECK_OSS_BUSY] = {
        "oss_busy", HEALTH_PCT, HEALTH_SERIES, { 90, NEVER },
        describe_load, "data", "the series have too little of the data servers' CPU load",
        "See targets.csv and top_jobs.csv for the traffic. If there is little, look for a rebuild "
        "or a scrub.",
        .general_remedy = "See targets.csv for the traffic. If there is little, look for a rebuild "
        "or a scrub.", .needs_rare_data = true },
    [CHECK_SILENT] = {
        "target_silent", HEALTH_TARGETS, HEALTH_SERIES, { 1, NEVER },
        describe_state, "sending no samples while others do",
        "the series have too little traffic data",
        "Check that its server is up, and the monitoring agent on it.", .needs_rare_data = true },
    [CHECK_MISSING] = {
        "missing_samples", HEALTH_PCT, HEALTH_SERIES, { 10, NEVER },
        describe_missing, NULL, "the series have too little traffic data",
        "Traffic totals are too low by about as much. Check the collector; hourly.csv shows when "
        "it lost them.",
        .is_overall = true, .needs_rare_data = true },
};
/* clang-format on */
