/* discovery.h: how `tokiofs init` finds a source. Each table here ends with { 0 }. */
#pragma once

#include "common/out.h"
#include "common/target.h"
#include "connectors/job_record.h"
#include "connectors/stamped_log.h"
#include "resolvers/config/survey.h"

/* A file that is being recognised. */
struct specimen {
    struct survey *survey;
    const struct file_format *format;
    struct arena *scratch; /* lasts as long as the look at this file */
    const char *path;
    struct slice head; /* its first megabytes, unpacked; those of a member, if it is a tarball */
    bool is_whole;     /* the head is all of it */

    /* What `examine` may learn. Strings must be in the survey's arena. */
    const char *backend; /* of the one file system that it describes */
    int targets;         /* how many OSTs that has */
    bool needs_fs;       /* unlike others of its format, it must be put under a file system */
    struct window span;  /* of its data, to within a time zone; empty if that is unknown */
    bool span_has_zone;  /* the span is exact, and a file with a date holds just that day */
    int rank;            /* of two files for one day, the lower is tried first */
};

/* The head as an input that lasts as long as `scratch`. */
struct input *specimen_input(struct specimen *specimen, struct error *err);

void specimen_saw_time(struct specimen *specimen, int64_t at_s); /* widens the span */

/* For a target of Lustre. `mount` may be NULL. */
void specimen_saw_target(struct specimen *specimen, const char *backend, const char *mount,
                         struct target target);

enum keyed_by {
    BY_NOTHING,
    BY_FILESYSTEM,
    BY_SYSTEM, /* where there are several */
    BY_SITE,
};

/* A kind of file, and the config key that takes it. */
struct file_format {
    const char *key;
    const char *doc; /* a sentence for the config */

    /* A regular expression for the first 64 KiB, in which ^ and $ match at each line. */
    const char *sign;

    /* Confirms the sign with the real parser, and tells the survey what it learns. Returns 1, or 0
     * for a file of another kind, or -1 for one that cannot be read. A log of samples has
     * `read_sample` instead, which does the same for the current block, and saved job records have
     * `read_jobs`, as in struct dump_format. With none of the three, the sign alone decides. */
    int (*examine)(struct specimen *specimen, struct error *err);
    int (*read_sample)(struct specimen *specimen, struct stamped_log *log, struct error *err);
    int (*read_jobs)(struct input *in, struct job_sink sink, struct out *state, struct error *err);

    enum keyed_by keyed_by;
    const char *storage;      /* for BY_FILESYSTEM: the likely type, as survey_storage() gives it */
    const char *name_in_path; /* for BY_FILESYSTEM: an expression whose group finds a name */

    /* Where each server may have a file: an expression whose group finds it in a template. */
    const char *server_in_path;

    enum {
        TAKES_TEMPLATES,
        TAKES_TREES,  /* folders, below which the source searches */
        TAKES_PATH,   /* one file */
        TAKES_SQLITE, /* {"sqlite": FILE} */
    } takes;
    bool reads_all_templates; /* and not only the first that has files for a day */
    bool reads_tarballs;
    bool is_filed_by_end; /* a file with a date has the jobs that ended on that day */
    int folder_levels;    /* the key takes the folder that lies this far above a loose file */

    const char *yields_to; /* the key to use instead, if its files hold the same data */
};

/* A key that names a command. The command is looked for and never run. */
struct program {
    const char *key;
    const char *doc;
    const char *name;      /* in the PATH */
    const char *arguments; /* or NULL */
    const char *storage;   /* a type that must be mounted, or NULL */

    /* For a scheduler's command, which may be only an imitation of another's: variables ($NAME) and
     * files that show the scheduler to be in use, with spaces between. */
    const char *proofs;
    struct suggestion also; /* a further key that it needs */
};

/* What a site gains from a source, the most useful first. */
enum benefit {
    BENEFIT_OTHER,
    BENEFIT_JOB_IO,
    BENEFIT_JOBS,
    BENEFIT_SPACE,
    BENEFIT_JOB_LOAD,
    BENEFIT_TRAFFIC,
    BENEFIT_QUOTAS,
    BENEFIT_COUNT,
};

struct discovery {
    const struct file_format *formats;
    const struct program *programs;
    const struct pair *left_out; /* the keys for files or commands that have no row, and why */

    /* Each may be NULL. They run in this order, and the last once the file systems have names. */
    void (*look_at_machine)(struct survey *survey);
    int (*ask_servers)(struct survey *survey, struct error *err);
    void (*conclude)(struct survey *survey);

    enum benefit benefit;
    const char *how_to_get;     /* a sentence for a site that lacks the benefit, or NULL */
    const char *advice_storage; /* a type without which that sentence is of no use, or NULL */
};

#define FORMATS(...) ((const struct file_format[]){ __VA_ARGS__, { 0 } })
#define PROGRAMS(...) ((const struct program[]){ __VA_ARGS__, { 0 } })
#define LEFT_OUT(...) ((const struct pair[]){ __VA_ARGS__, { 0 } })

/* For signs: the start of a line, and perhaps the host's name that pdsh puts there. */
#define LINE_START "^(?:[\\w.-]+: )?[ \\t]*"
#define SQLITE_SIGN "\\ASQLite format 3\\x00"
