/* tokiofs-demo: writes an invented site in the real formats. */
#include "common/directory.h"
#include "demo/sources.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *name, *doc;
    demo_write_fn *write;
    site_day_fn *write_day; /* if there is no `write` */
} sources[DEMO_SOURCE_COUNT] = {
    [DEMO_DARSHAN] = { "darshan", "Darshan logs", demo_write_darshan },
    [DEMO_SACCT] = { "sacct", "saved sacct output", .write_day = demo_write_sacct_day },
    [DEMO_PBS] = { "pbs", "PBS's accounting log", .write_day = demo_write_pbs_day },
    [DEMO_FLUX] = { "flux", "saved output of flux jobs", .write_day = demo_write_flux_day },
    [DEMO_LSF] = { "lsf", "LSF's lsb.acct", demo_write_lsf },
    [DEMO_JOBSDB] = { "jobsdb", "the jobs database, as SQLite", demo_write_jobsdb },
    [DEMO_XTDB2PROC] = { "xtdb2proc", "the Cray node table", demo_write_xtdb2proc },
    [DEMO_LFS] = { "lfs", "lfs df logs, of space and inodes", demo_write_lfs },
    [DEMO_LCTL] = { "lctl", "lctl dl -t logs", .write_day = demo_write_lctl_day },
    [DEMO_JOBSTATS] = { "jobstats", "Lustre job_stats logs", .write_day = demo_write_jobstats_day },
    [DEMO_DF] = { "df", "df logs, for the NFS home", .write_day = demo_write_df_day },
    [DEMO_MMDF] = { "mmdf", "the space in GPFS's pools", .write_day = demo_write_mmdf_day },
    [DEMO_QUOTAS] = { "quotas", "lfs quota and mmrepquota logs",
                      .write_day = demo_write_quotas_day },
    [DEMO_HDF5] = { "hdf5", "Lustre traffic, as TOKIO Time Series", demo_write_hdf5 },
    [DEMO_MMPERFMON] = { "mmperfmon", "GPFS traffic", demo_write_mmperfmon },
    [DEMO_COLLECTD] = { "collectd", "the burst buffer's last two hours", demo_write_collectd },
    [DEMO_GLOBUS] = { "globus", "GridFTP logs and Elasticsearch pages",
                      .write_day = demo_write_globus_day },
    [DEMO_ESNET] = { "esnet", "ESnet SNMP rates", .write_day = demo_write_esnet_day },
    [DEMO_HPSS] = { "hpss", "HPSS reports, HSI/HTAR and FTP logs",
                    .write_day = demo_write_hpss_day },
    [DEMO_ISDCT] = { "isdct", "Intel DCT dumps", .write_day = demo_write_isdct_day },
    [DEMO_LMT] = { "lmt", "Lustre traffic, as LMT in SQLite", demo_write_lmt },
    [DEMO_H5LMT] = { "h5lmt", "Lustre traffic, as H5LMT", demo_write_h5lmt },
    [DEMO_LMT_DUMP] = { "lmt-dump", "Lustre traffic, as LMT for MariaDB", demo_write_lmt_dump },
    [DEMO_OPENMETRICS] = { "openmetrics", "Lustre traffic, for Prometheus",
                           demo_write_openmetrics },
};

static const struct {
    const char *name;
    enum demo_source records;
} schedulers[SCHEDULER_COUNT] = {
    [SCHEDULER_SLURM] = { "slurm", DEMO_SACCT },
    [SCHEDULER_PBS] = { "pbs", DEMO_PBS },
    [SCHEDULER_FLUX] = { "flux", DEMO_FLUX },
    [SCHEDULER_LSF] = { "lsf", DEMO_LSF },
};

static const char usage[] =
    "Usage: tokiofs-demo [OPTIONS] DIR\n"
    "Writes an invented computing centre into DIR, which must be new or empty.\n"
    "Then: tokiofs mount -c DIR/tokiofs.conf MOUNTPOINT\n"
    "\n"
    "  --seed N           another site, with the same story (1)\n"
    "  --end TIME         when the story ends, as in 2024-03-06 or 2024-03-06T14:30 (now)\n"
    "  --timezone ZONE    the site's time zone (America/Los_Angeles)\n"
    "  --days N           whole days before the one that it ends in (14)\n"
    "  --jobs-per-day N   ordinary jobs, beside those of the story (30)\n"
    "  --osts N           OSTs of the scratch file system (24)\n"
    "  --step SECONDS     of the Lustre time series; it must divide 300 (60)\n"
    "  --scheduler NAME   slurm, pbs, flux or lsf (slurm)\n"
    "  --only SOURCE,...  write these sources and no others\n"
    "  --with SOURCE,...  write these as well\n"
    "  --healthy          plant no trouble\n"
    "  --tiny-logs        give every ordinary job a Darshan log of one record\n"
    "  --help, --version\n"
    "\n"
    "Sources (* only on request; of the schedulers', only that of --scheduler):\n";

struct arguments {
    struct scenario_options options;
    struct demo_choice choice, additions;
    const char *end;
    const char *root;
};

static void print_help(void)
{
    fputs(usage, stdout);
    for (size_t i = 0; i < DEMO_SOURCE_COUNT; i++)
        printf("  %-12s%c %s\n", sources[i].name, i < DEMO_LMT ? ' ' : '*', sources[i].doc);
}

static int add_sources(struct demo_choice *choice, const char *list, struct error *err)
{
    struct slice rest = slice_of(list), name;
    while (slice_field(&rest, ',', &name)) {
        size_t i = 0;
        while (i < DEMO_SOURCE_COUNT && !slice_is(name, sources[i].name))
            i++;
        if (i == DEMO_SOURCE_COUNT)
            return fail(err, EINVAL, "there is no source '%.*s'", SLICE_ARG(name));
        choice->has[i] = true;
    }
    return 0;
}

static int take_number(const char *option, int64_t low, int64_t high, int64_t *to,
                       struct error *err)
{
    if (!slice_to_i64(slice_of(optarg), to) || *to < low || *to > high)
        return fail(err, EINVAL, "--%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
                    option, low, high, optarg);
    return 0;
}

static int take_scheduler(enum scheduler *to, struct error *err)
{
    for (*to = 0; *to < SCHEDULER_COUNT; ++*to)
        if (strcasecmp(optarg, schedulers[*to].name) == 0)
            return 0;
    return fail(err, EINVAL, "--scheduler takes slurm, pbs, flux or lsf, not '%s'", optarg);
}

/* Whichever scheduler's records were asked for, the site's own are written. The jobs database has
 * Slurm's ids. */
static void choose_records(struct demo_choice *choice, enum scheduler scheduler)
{
    bool is_wanted = false;
    for (size_t i = 0; i < SCHEDULER_COUNT; i++) {
        is_wanted |= choice->has[schedulers[i].records];
        choice->has[schedulers[i].records] = false;
    }
    choice->has[schedulers[scheduler].records] = is_wanted;
    choice->has[DEMO_JOBSDB] &= scheduler == SCHEDULER_SLURM;
}

static int take_option(struct arguments *args, const struct option *option, struct error *err)
{
    struct scenario_options *o = &args->options;
    switch (option->val) {
    case 's':
        return take_number(option->name, 0, INT64_MAX, &o->seed, err);
    case 'd':
        return take_number(option->name, 1, 3660, &o->days, err);
    case 'j':
        return take_number(option->name, 0, 1000000, &o->jobs_per_day, err);
    case 'o':
        return take_number(option->name, 4, 2048, &o->osts, err);
    case 't':
        return take_number(option->name, 1, 300, &o->step_s, err);
    case 'S':
        return take_scheduler(&o->scheduler, err);
    case 'O':
        args->choice = (struct demo_choice){ 0 };
        return add_sources(&args->additions, optarg, err);
    case 'W':
        return add_sources(&args->additions, optarg, err);
    case 'e':
        args->end = optarg;
        return 0;
    case 'z':
        o->timezone = optarg;
        return 0;
    case 'H':
        o->is_healthy = true;
        return 0;
    case 'T':
        o->has_tiny_logs = true;
        return 0;
    case 'V':
        puts("tokiofs-demo " TOKIOFS_VERSION);
        exit(0);
    default:
        print_help();
        exit(0);
    }
}

static int resolve_end_time(struct arguments *args, struct error *err)
{
    if (300 % args->options.step_s)
        return fail(err, EINVAL, "--step must divide 300, as 5, 10 and 60 do");
    if (zone_check(args->options.timezone, err) < 0)
        return -1;
    zone_use(args->options.timezone);

    /* A moment ago, because the cache does not trust a file that may still be being written. */
    args->options.end_s = clock_now_s() - 3;
    if (args->end && (!time_parse(slice_of(args->end), MISSING, &args->options.end_s) ||
                      civil_of(args->options.end_s).year < 2000))
        return fail(err, EINVAL, "--end takes a time from 2000 on, like 2024-03-06T14:30, not '%s'",
                    args->end);
    return 0;
}

static int parse_arguments(struct arguments *args, int argc, char **argv, struct error *err)
{
    static const struct option options[] = {
        { "seed", required_argument, .val = 's' },
        { "end", required_argument, .val = 'e' },
        { "timezone", required_argument, .val = 'z' },
        { "days", required_argument, .val = 'd' },
        { "jobs-per-day", required_argument, .val = 'j' },
        { "osts", required_argument, .val = 'o' },
        { "step", required_argument, .val = 't' },
        { "scheduler", required_argument, .val = 'S' },
        { "only", required_argument, .val = 'O' },
        { "with", required_argument, .val = 'W' },
        { "healthy", no_argument, .val = 'H' },
        { "tiny-logs", no_argument, .val = 'T' },
        { "version", no_argument, .val = 'V' },
        { "help", no_argument, .val = 'h' },
        { 0 },
    };
    for (int found, index = 0; (found = getopt_long(argc, argv, ":", options, &index)) != -1;) {
        if (found == '?' || found == ':')
            return fail(err, EINVAL, "'%s' %s", argv[optind - 1],
                        found == ':' ? "needs a value" : "is not an option");
        if (take_option(args, &options[index], err) < 0)
            return -1;
    }
    if (optind != argc - 1 || !argv[optind][0])
        return fail(err, EINVAL, "name one folder to write the site into");
    args->root = argv[optind];
    for (size_t i = 0; i < DEMO_SOURCE_COUNT; i++)
        args->choice.has[i] |= args->additions.has[i];
    choose_records(&args->choice, args->options.scheduler);
    return resolve_end_time(args, err);
}

static bool holds_files(const char *path)
{
    AUTO_DIR DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return true;
    return false;
}

static int write_site(struct arena *arena, const struct arguments *args, struct error *err)
{
    if (holds_files(args->root))
        return fail(err, EEXIST, "%s is not empty; remove it, or name a new folder", args->root);
    const struct site site = { scenario_generate(arena, &args->options), args->root };
    if (demo_write_configs(arena, &site, &args->choice, err) < 0)
        return -1;
    for (size_t i = 0; i < DEMO_SOURCE_COUNT; i++) {
        AUTO_ARENA struct arena scratch = { 0 };
        if (args->choice.has[i] &&
            (sources[i].write ? sources[i].write(&scratch, &site, err)
                              : site_each_day(&site, sources[i].write_day, err)) < 0)
            return -1;
    }
    if (demo_write_story(arena, &site, &args->choice, err) < 0 || site_backdate(&site, err) < 0)
        return -1;
    printf("%s: %zu jobs from %s to %s\n", args->root, site.scenario->jobs.count,
           day_text(site.scenario->first_day).text,
           time_text(site.scenario->window.end_s, TIME_ISO).text);
    return 0;
}

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error err;
    struct arguments arguments = {
        .options = { .seed = 1,
                     .timezone = "America/Los_Angeles",
                     .days = 14,
                     .jobs_per_day = 30,
                     .osts = 24,
                     .step_s = 60 },
    };
    for (size_t i = 0; i < DEMO_LMT; i++)
        arguments.choice.has[i] = true;
    arguments.choice.has[DEMO_HDF5] = demo_has_hdf5;
    arguments.choice.has[DEMO_LMT] = !demo_has_hdf5; /* the same traffic */

    if (parse_arguments(&arguments, argc, argv, &err) < 0) {
        fprintf(stderr, "tokiofs-demo: %s\nTry 'tokiofs-demo --help'.\n", err.text);
        return 2;
    }
    if (write_site(&arena, &arguments, &err) < 0) {
        fprintf(stderr, "tokiofs-demo: %s\n", err.text);
        return 1;
    }
    return 0;
}
