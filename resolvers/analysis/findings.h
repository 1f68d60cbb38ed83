/* findings.h: what a diagnosis says.
 *
 * Every sentence is complete, on one line and safe for a terminal: names from a source have been
 * through plain_text(). HTML must still escape it. None names another user, job or user's path.
 * A finding's `files` and `log` are raw names, and are the job's own. */
#pragma once

#include "common/calendar.h"
#include "common/number.h"

#include <math.h>

/* Estimates are rounded, since their last digits mean nothing. */
static inline double estimate_rounded(double value)
{
    return fabs(value) >= 1 ? round(value * 100) / 100 : round(value * 1e6) / 1e6;
}

/* An estimate is too rough for fractions of a second to mean anything. */
static inline struct human human_roughly(double seconds)
{
    return human_duration(seconds >= 10 ? round(seconds) : seconds);
}

/* One number or name behind a finding, for programs. The key ends with the unit. */
struct finding_figure {
    const char *key;
    double value;
    const char *text; /* if not NULL, this is the figure and `value` is not */
};

struct finding {
    const char *code;       /* "small_requests"; stable, and listed in docs/diagnosis.md */
    const char *area;       /* "application" or "system" */
    const char *severity;   /* "major" or "minor" by its cost; "possible" without one */
    const char *title;      /* "Small writes" */
    const char *filesystem; /* or NULL */
    double cost_s;          /* an estimate, or NAN. Those of two findings may overlap */
    double cost_pct;        /* of the run time, or NAN */
    double at_most_s;       /* without a cost, the most that it can be; else NAN */
    const char *after;      /* the code of a finding that must be mended first, or NULL */
    const char *evidence;
    const char *remedy;
    const char *command; /* a line to copy that goes with the remedy, or NULL */
    VEC(struct finding_figure) figures;

    struct names files; /* the few in which it cost the most, dearest first, as the log has them */
    const char *log;    /* the name of the log that has the first, if there are several; or NULL */
};

/* Something that could not be checked, or a reason to doubt what was. */
struct remark {
    const char *code; /* "contention", "partial"; stable */
    const char *text;
};
struct remarks VEC_OF(struct remark);

/* An event of the file system that the job met. Like the file that lists it, it names nobody. */
struct met_event {
    const char *code, *filesystem;
    struct window during; /* the start is MISSING if it is unknown */
    const char *file;     /* the events.csv that has it */
    const char *text;
};

/* This run's I/O rate against those of earlier runs like it. */
struct comparison {
    int64_t runs;        /* earlier ones; 0 if there is no comparison, and the rest is unset */
    const char *verdict; /* "slower", "usual" or "faster" */
    const char *text;
    double mib_per_s, median_mib_per_s;
};

/* The part of the I/O in which interpreters and the dynamic loader read code. */
struct imports {
    double files; /* one that several logs have is counted in each */
    double bytes, io_s;
};

struct diagnosis {
    const char *jobid;
    const char *program; /* the job's name, else its first program's, or NULL */
    const char *state;   /* the scheduler's, or NULL */
    const char *basis;   /* the source of its figures: "darshan", "job_stats" or "none" */

    /* MISSING or NAN where unknown. */
    int64_t start_s, end_s;
    int64_t logs;      /* that were read; never MISSING */
    int64_t processes; /* the most that ran at once */
    int64_t read_bytes, write_bytes;
    double run_s;
    double io_s; /* how long the slowest process spent in I/O */
    double io_pct;
    double mib_per_s; /* the bytes over that time; all three are as io_time.h says */
    struct imports imports;

    /* "causes_found", "no_cause_found", "little_io", "not_started" or "unknown". */
    const char *verdict;
    const char *headline; /* the verdict in a sentence or two */
    const char *overview; /* what the job moved and how long that took, or NULL */

    VEC(struct finding) findings; /* worst first */
    struct comparison comparison;
    VEC(struct met_event) events; /* by start */

    /* What became of the other checks. */
    struct names passed;      /* the codes of what is absent */
    struct remarks cheap;     /* present, but not worth mending; each text is a sentence */
    struct remarks explained; /* present, but a part of something else; each text is a clause */
    struct remarks not_applicable, unchecked; /* with clauses too */
    struct remarks caveats;
};
