#include "resolvers/analysis/ost_correlation.h"

#include "resolvers/analysis/statistics.h"

#include <math.h>

/* With thousands of files nearly every OST is "significant", and with a handful any r can happen.
 * So a verdict needs all of these. */
#define FALSE_ALARM_RATE 0.01 /* for the whole table, by Bonferroni's correction */
#define MIN_CORRELATION 0.2
#define MIN_SPEED_RATIO 1.5 /* between its files and the others */
#define MIN_FILES 2         /* a single slow file may be its rank's fault */
#define MAX_SIZE_RATIO 4.0  /* small files are slow wherever they are */
#define MIN_LOST_S 0.5      /* for each file; less is jitter, or a cache */

#define MAX_ROUNDS 64  /* each round looks for one more slow OST in a run */
#define CONSTANT 1e-20 /* a variance that is rounding error, relative to the squared mean */

/* The regression sums for one OST, over one run or many. A run's speeds are scaled to a variance of
 * 1, and all sums are taken about that run's means. */
struct sums {
    double freedom; /* files, less one for each run */
    double speed_squares, share_squares, products;
    double on_speed, off_speed; /* fitted, over the run's mean; weighted by share_squares */
    double files, file_bytes, file_time_s;
    double others, other_bytes, other_time_s;
    double bytes;
    int64_t runs;
};

struct ost_evidence {
    const char *filesystem;
    uint16_t index;
    struct sums pooled;
    struct sums latest; /* of the last run that used it */

    /* Of the runs in which it looks slow, the one with the least p-value. */
    const char *witness;
    struct sums witness_sums;
    double witness_log_p;
};

const char *ost_verdict_key(enum ost_verdict verdict)
{
    return verdict == OST_SLOW ? "slow" : verdict == OST_FAST ? "fast" : "ok";
}

static double correlation_of(const struct sums *sums)
{
    return fmax(-1, fmin(1, sums->products / sqrt(sums->speed_squares * sums->share_squares)));
}

static double log_p_of(const struct sums *sums)
{
    return statistics_log_p(correlation_of(sums), sums->freedom - 1);
}

static double relative_speed_of(const struct sums *sums)
{
    return sums->off_speed > 0 ? fmax(sums->on_speed, 0) / sums->off_speed : (double)NAN;
}

/* The verdict by the size of the effect, before chance is ruled out. */
static enum ost_verdict apparent_verdict(const struct sums *sums)
{
    if (sums->files < MIN_FILES || sums->others < MIN_FILES)
        return OST_OK;
    const double r = correlation_of(sums), speed = relative_speed_of(sums);
    const double size = (sums->file_bytes / sums->files) / (sums->other_bytes / sums->others);
    const double time_s = sums->file_time_s / sums->files;
    const double lost_s = time_s - size * sums->other_time_s / sums->others;
    if (size > MAX_SIZE_RATIO || size < 1 / MAX_SIZE_RATIO)
        return OST_OK;
    if (r <= -MIN_CORRELATION && speed <= 1 / MIN_SPEED_RATIO && lost_s >= MIN_LOST_S)
        return OST_SLOW;
    if (r >= MIN_CORRELATION && speed >= MIN_SPEED_RATIO && lost_s <= -MIN_LOST_S)
        return OST_FAST;
    return OST_OK;
}

/* One run. */

struct run {
    double files, bytes, time_s;
    double mean, deviation; /* of the files' speeds */
};

/* One OST within a run, before its shares are centred. */
struct raw_sums {
    uint16_t index;
    double shares, share_squares, products;
    double files, file_bytes, file_time_s, bytes;
};
struct raw_sums_list VEC_OF(struct raw_sums);

static bool is_usable(const struct ost_observation *file)
{
    return file->ost_count > 0 && file->bytes > 0 && file->time_s > 0 && isfinite(file->time_s) &&
           isfinite(file->bytes / file->time_s);
}

static struct run measure_run(const struct ost_observation *files, size_t count)
{
    struct run run = { 0 };
    double squares = 0;
    for (const struct ost_observation *file = files; file < files + count; file++) {
        if (!is_usable(file))
            continue;
        const double speed = file->bytes / file->time_s, step = speed - run.mean;
        run.files++;
        run.bytes += file->bytes;
        run.time_s += file->time_s;
        run.mean += step / run.files;
        squares += step * (speed - run.mean);
    }
    run.deviation = run.files > 0 ? sqrt(squares / run.files) : 0;
    return run;
}

static void add_file(struct raw_sums *raw, const struct run *run,
                     const struct ost_observation *file)
{
    const double share = 1 / (double)file->ost_count;
    raw->shares += share;
    raw->share_squares += share * share;
    raw->products += share * (file->bytes / file->time_s - run->mean) / run->deviation;
    raw->files++;
    raw->file_bytes += file->bytes;
    raw->file_time_s += file->time_s;
    raw->bytes += share * file->bytes;
}

static struct raw_sums_list sum_by_ost(struct arena *arena, const struct run *run,
                                       const struct ost_observation *files, size_t count)
{
    struct raw_sums_list by_ost = { 0 };
    struct id_map by_index = { 0 };
    for (const struct ost_observation *file = files; file < files + count; file++) {
        const size_t osts = is_usable(file) ? file->ost_count : 0;
        for (size_t i = 0; i < osts; i++) {
            const size_t at = id_map_intern(arena, &by_index, file->osts[i], by_ost.count);
            struct raw_sums *raw = at < by_ost.count ? &by_ost.items[at] : vec_push(arena, &by_ost);
            raw->index = file->osts[i];
            add_file(raw, run, file);
        }
    }
    return by_ost;
}

/* Centres the sums on the run's means. Returns false if every file has the same share. */
static bool centre(const struct raw_sums *raw, const struct run *run, struct sums *sums)
{
    const double mean_share = raw->shares / run->files;
    const double share_squares = raw->share_squares - raw->shares * mean_share;
    if (share_squares <= 1e-9 * raw->share_squares)
        return false;

    /* The regression line, read at no share and at the share that its files have. */
    const double slope = raw->products / share_squares * run->deviation / run->mean;
    const double off_speed = 1 - slope * mean_share;
    const double on_speed = off_speed + slope * raw->shares / raw->files;
    *sums = (struct sums){
        .freedom = run->files - 1,
        .speed_squares = run->files,
        .share_squares = share_squares,
        .products = raw->products,
        .on_speed = on_speed * share_squares,
        .off_speed = off_speed * share_squares,
        .files = raw->files,
        .file_bytes = raw->file_bytes,
        .file_time_s = raw->file_time_s,
        .others = run->files - raw->files,
        .other_bytes = run->bytes - raw->file_bytes,
        .other_time_s = run->time_s - raw->file_time_s,
        .bytes = raw->bytes,
        .runs = 1,
    };
    return true;
}

struct test {
    uint16_t index;
    struct sums sums;
};
struct tests VEC_OF(struct test);

static struct tests test_run(struct arena *arena, const struct ost_observation *files, size_t count)
{
    struct tests tests = { 0 };
    const struct run run = measure_run(files, count);
    const double spread = run.files >= OST_CORRELATION_MIN_FILES ? run.deviation / run.mean : 0;
    if (!isfinite(spread) || spread * spread <= CONSTANT)
        return tests;

    const struct raw_sums_list by_ost = sum_by_ost(arena, &run, files, count);
    struct sums sums;
    vec_each(const struct raw_sums, raw, &by_ost)
        if (centre(raw, &run, &sums))
            *vec_push(arena, &tests) = (struct test){ raw->index, sums };
    return tests;
}

/* Many runs. */

static void add_sums(struct sums *into, const struct sums *from)
{
    into->freedom += from->freedom;
    into->speed_squares += from->speed_squares;
    into->share_squares += from->share_squares;
    into->products += from->products;
    into->on_speed += from->on_speed;
    into->off_speed += from->off_speed;
    into->files += from->files;
    into->file_bytes += from->file_bytes;
    into->file_time_s += from->file_time_s;
    into->others += from->others;
    into->other_bytes += from->other_bytes;
    into->other_time_s += from->other_time_s;
    into->bytes += from->bytes;
    into->runs += from->runs;
}

static struct ost_evidence *evidence_for(struct ost_correlation *all, const char *filesystem,
                                         uint16_t index)
{
    size_t fs = 0;
    while (fs < all->filesystems.count && strcmp(all->filesystems.items[fs], filesystem) != 0)
        fs++;
    if (fs == all->filesystems.count)
        names_add(all->arena, &all->filesystems, arena_strdup(all->arena, filesystem));

    const size_t at = id_map_intern(all->arena, &all->by_ost, fs << 16 | index, all->osts.count);
    if (at == all->osts.count)
        *vec_push(all->arena, &all->osts) =
            (struct ost_evidence){ all->filesystems.items[fs], index };
    return &all->osts.items[at];
}

/* One run, during the search for its slow OSTs. */
struct slow_search {
    struct ost_correlation *all;
    const char *filesystem, *run;
    struct ost_observation *files; /* a copy; a file on an OST found slow gets 0 bytes */
    size_t count;
};

static void mark_slow(const struct slow_search *search, uint16_t index, double log_p)
{
    struct ost_evidence *evidence = evidence_for(search->all, search->filesystem, index);
    if (log_p < evidence->witness_log_p) {
        evidence->witness = arena_strdup(search->all->arena, search->run);
        evidence->witness_sums = evidence->latest;
        evidence->witness_log_p = log_p;
    }
    for (size_t i = 0; i < search->count; i++)
        for (size_t j = 0; j < search->files[i].ost_count; j++)
            if (search->files[i].osts[j] == index)
                search->files[i].bytes = 0;
}

/* A striped file is as slow as its slowest OST, which makes its other OSTs look slow too. So only
 * the worst OST is marked as slow, with any that cannot be told from it, and the rest are tested
 * again without its files. Returns false if there was none to mark. */
static bool mark_worst(const struct slow_search *search, const struct tests *tests)
{
    const struct sums *worst = NULL;
    vec_each(const struct test, test, tests)
        if (apparent_verdict(&test->sums) == OST_SLOW &&
            (!worst || correlation_of(&test->sums) < correlation_of(worst)))
            worst = &test->sums;
    if (!worst || log_p_of(worst) >= log(FALSE_ALARM_RATE))
        return false;

    vec_each(const struct test, test, tests)
        if (apparent_verdict(&test->sums) == OST_SLOW &&
            correlation_of(&test->sums) <= correlation_of(worst))
            mark_slow(search, test->index, log_p_of(worst));
    return true;
}

void ost_correlation_add(struct ost_correlation *all, const char *filesystem, const char *run,
                         const struct ost_observation *files, size_t count)
{
    if (count < OST_CORRELATION_MIN_FILES)
        return;
    AUTO_ARENA struct arena scratch = { 0 };
    struct tests tests = test_run(&scratch, files, count);
    vec_each(const struct test, test, &tests) {
        struct ost_evidence *evidence = evidence_for(all, filesystem, test->index);
        add_sums(&evidence->pooled, &test->sums);
        evidence->latest = test->sums;
        all->tests++;
    }

    const struct slow_search search = { all, filesystem, run,
                                        arena_copy(&scratch, files, count * sizeof *files), count };
    for (int round = 0; round < MAX_ROUNDS && mark_worst(&search, &tests); round++)
        tests = test_run(&scratch, search.files, count);
}

/* Pooled runs cannot be tested again without some files, so they mark at most one OST as slow. */
static bool is_worst_pooled(const struct ost_correlation *all, const struct ost_evidence *evidence)
{
    vec_each(const struct ost_evidence, other, &all->osts)
        if (other->filesystem == evidence->filesystem &&
            apparent_verdict(&other->pooled) == OST_SLOW &&
            correlation_of(&other->pooled) < correlation_of(&evidence->pooled))
            return false;
    return true;
}

/* An OST that was slow for an hour may show in one run, and be lost among those of a day. So each
 * run is a test of its own, and if one run alone shows the OST to be slow (its `witness`), that
 * run's figures are reported. */
static struct ost_finding finding_of(const struct ost_correlation *all,
                                     const struct ost_evidence *evidence)
{
    const double log_threshold = log(FALSE_ALARM_RATE / (double)all->tests);
    const bool has_witness = evidence->witness_log_p < log_threshold;
    const struct sums *sums = has_witness ? &evidence->witness_sums : &evidence->pooled;
    const double log_p = log_p_of(sums);
    enum ost_verdict pooled = log_p < log_threshold ? apparent_verdict(sums) : OST_OK;
    if (pooled == OST_SLOW && !is_worst_pooled(all, evidence))
        pooled = OST_OK;
    return (struct ost_finding){
        .filesystem = evidence->filesystem,
        .index = evidence->index,
        .verdict = has_witness ? OST_SLOW : pooled,
        .correlation = correlation_of(sums),
        .log_p = log_p,
        .relative_speed = relative_speed_of(sums),
        .bytes = sums->bytes,
        .files = (int64_t)sums->files,
        .runs = sums->runs,
        .witness = has_witness ? evidence->witness : NULL,
        .file_time_s = sums->file_time_s / sums->files,
        .other_time_s = sums->others > 0 ? sums->other_time_s / sums->others : (double)NAN,
    };
}

static int worst_first(const void *left, const void *right)
{
    const struct ost_finding *a = left, *b = right;
    int order = COMPARE(b->verdict == OST_SLOW, a->verdict == OST_SLOW);
    order = order ? order : COMPARE(a->correlation, b->correlation);
    order = order ? order : strcmp(a->filesystem, b->filesystem);
    return order ? order : COMPARE(a->index, b->index);
}

struct ost_findings ost_correlation_finish(const struct ost_correlation *all)
{
    struct ost_findings findings = { 0 };
    vec_each(const struct ost_evidence, evidence, &all->osts)
        *vec_push(all->arena, &findings) = finding_of(all, evidence);
    vec_sort(&findings, worst_first);
    return findings;
}
