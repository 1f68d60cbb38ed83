/* Tries the config that was printed, and says what works and what to add. */
#include "fs/init/init.h"

#include "common/out.h"
#include "resolvers/check/check.h"

#include <stdio.h>
#include <sys/time.h>

/* For each source. A check may index a million logs, which the next command would do again. */
#define CHECK_LIMIT_S 10
#define CHECK_PROCESSOR_S 2

static const struct {
    const char *gain;
    const char *example;
} benefits[BENEFIT_COUNT] = {
    [BENEFIT_JOB_IO] = { "each job's I/O and a diagnosis of it", "cat jobs/JOB/diagnosis.txt" },
    [BENEFIT_JOBS] = { "every job, with its owner, account and nodes", "ls days" },
    [BENEFIT_SPACE] = { "how full each file system is, and its health", "health" },
    [BENEFIT_JOB_LOAD] = { "which jobs load the servers", "cat fs/FS/DAY/top.txt" },
    [BENEFIT_TRAFFIC] = { "the servers' traffic over time", "ls fs/FS/DAY" },
    [BENEFIT_QUOTAS] = { "who is at a quota", "cat users/USER/quota.txt" },
};

struct trial {
    const struct config *config;
    const char *cache_dir;
    const struct source *source;
};

static void print_row(const char *state, const char *name, const char *detail)
{
    AUTO_ARENA struct arena arena = { 0 };
    fprintf(stderr, "  %-9s %-22s %s\n", state, plain_text(&arena, name),
            plain_text(&arena, error_unmark(arena_strdup(&arena, detail))));
}

static void print_finding(const struct source_finding *finding)
{
    static const char *const states[] = {
        [SOURCE_OK] = "ok", [SOURCE_WARNING] = "warning", [SOURCE_FAILED] = "failed"
    };
    AUTO_ARENA struct arena arena = { 0 };
    print_row(states[finding->state],
              arena_printf(&arena, "%s %s", finding->source->name,
                           finding->instance ? finding->instance : ""),
              finding->detail);
}

/* `req` is NULL if there is no cache, and that has been said. */
static struct checkup start_checkup(struct arena *arena, const struct trial *trial)
{
    struct error err;
    setitimer(ITIMER_PROF, &(struct itimerval){ .it_value = { CHECK_PROCESSOR_S } }, NULL);
    struct cache *cache = cache_open(trial->cache_dir, trial->config->cache_size_bytes, &err);
    if (!cache)
        print_row("not tried", trial->source ? trial->source->name : "config", err.text);
    return (struct checkup){ cache ? request_new(arena, trial->config, cache) : NULL,
                             trial->source };
}

/* Succeeds if some part of the source works. */
static int check_one_source(void *context)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct checkup checkup = start_checkup(&arena, context);
    if (checkup.req)
        checkup.source->check(&checkup);
    int status = EXIT_FAILURE;
    vec_each(const struct source_finding, finding, &checkup.findings) {
        print_finding(finding);
        status = finding->state != SOURCE_FAILED ? EXIT_SUCCESS : status;
    }
    return status;
}

/* Prints only what shows when the sources are joined, such as old data or a missing key. */
static int check_sources_together(void *context)
{
    static const struct source config_row = { .name = "config" };
    AUTO_ARENA struct arena arena = { 0 };
    struct checkup checkup = start_checkup(&arena, context);
    if (!checkup.req)
        return EXIT_FAILURE;
    for (size_t i = 0; (checkup.source = sources[i]); i++)
        if (sources[i]->check)
            sources[i]->check(&checkup);
    checkup.findings.count = 0;
    checkup.source = &config_row;
    check_site(&checkup);
    vec_each(const struct source_finding, finding, &checkup.findings)
        print_finding(finding);
    return EXIT_SUCCESS;
}

/* Returns whether the source works, or may. */
static bool try_source(struct init *init, struct guard *guard, struct trial *trial)
{
    const struct source *source = trial->source;
    bool has_files = false, has_live = false;
    vec_each(const struct suggestion, entry, &init->survey.suggestions) {
        if (entry->is_off || !source->settings || !setting_find(source->settings, entry->key))
            continue;
        if (entry->is_live && !has_live && source->discovery)
            print_row("not tried", source->name, "it was only found; `tokiofs check` will try it");
        has_live |= entry->is_live;
        has_files |= !entry->is_live;
    }
    if (!has_files || !source->check)
        return has_live;

    guard_enter(init->guard, "");
    const enum guard_outcome outcome = guard_run(guard, CHECK_LIMIT_S, check_one_source, trial);
    if (outcome == GUARD_LATE)
        print_row("not tried", source->name,
                  "it is slow to read; `tokiofs check` will wait longer");
    if (outcome == GUARD_CRASHED)
        print_row("failed", source->name, "its newest file crashes the reader");
    return outcome == GUARD_DONE || outcome == GUARD_LATE || has_live;
}

static bool has_storage(const struct survey *survey, const char *storage)
{
    vec_each(const struct surveyed_fs, fs, &survey->filesystems)
        if (slice_is(slice_of(fs->storage), storage))
            return true;
    return false;
}

static void print_advice(const struct survey *survey, const bool has[BENEFIT_COUNT])
{
    for (enum benefit benefit = BENEFIT_OTHER + 1; benefit < BENEFIT_COUNT; benefit++) {
        discoveries_each(discovery) {
            if (has[benefit] || discovery->benefit != benefit || !discovery->how_to_get ||
                (discovery->advice_storage && !has_storage(survey, discovery->advice_storage)))
                continue;
            fprintf(stderr, "\nThe source that would add most is %s. It shows %s.\n%s\n",
                    (*source)->name, benefits[benefit].gain, discovery->how_to_get);
            return;
        }
    }
    fputs("\nNo further source would add much.\n", stderr);
}

static void print_benefits(const bool has[BENEFIT_COUNT])
{
    const char *heading =
        "\nSave the config as ~/.config/tokiofs/tokiofs.conf or /etc/tokiofs.conf. It shows:\n";
    for (enum benefit benefit = BENEFIT_OTHER + 1; benefit < BENEFIT_COUNT; benefit++) {
        if (!has[benefit])
            continue;
        fprintf(stderr, "%s  %-46s tokiofs %s\n", heading, benefits[benefit].gain,
                benefits[benefit].example);
        heading = "";
    }
}

static struct config *load(struct survey *survey, bool is_for_trial, struct error *err)
{
    return config_load(
        &(struct config_origin){ "/tokiofs.conf", config_text(survey, is_for_trial), "/" }, err);
}

int print_verdict(struct init *init)
{
    struct survey *survey = &init->survey;
    struct error err;
    CLEANUP(config_free) struct config *printed = load(survey, false, &err);
    CLEANUP(config_free) struct config *config = printed ? load(survey, true, &err) : NULL;
    struct guard *guard = config ? guard_new(survey->arena, &err) : NULL;
    if (!guard) {
        print_row("failed", "config", err.text);
        return EXIT_FAILURE;
    }
    config_use(config);

    bool has[BENEFIT_COUNT] = { 0 }, has_any = false;
    fputs("\nWhat works now:\n", stderr);
    for (size_t i = 0; sources[i]; i++) {
        if (try_source(init, guard, &(struct trial){ config, init->cache_dir, sources[i] }) &&
            sources[i]->discovery)
            has_any = has[sources[i]->discovery->benefit] = true;
    }
    guard_enter(init->guard, "");
    if (!has_any)
        fputs(
            "  Nothing yet. If you have logs elsewhere, name their folders: tokiofs init DIR...\n",
            stderr);
    else if (guard_run(guard, CHECK_LIMIT_S, check_sources_together,
                       &(struct trial){ config, init->cache_dir }) != GUARD_DONE)
        print_row("not tried", "config",
                  "`tokiofs check` will compare the sources with each other");
    print_benefits(has);
    print_advice(survey, has);
    return EXIT_SUCCESS;
}
