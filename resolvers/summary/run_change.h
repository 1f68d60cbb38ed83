/* run_change.h: what changed from one run, A, to another, B. This touches no source. */
#pragma once

#include "resolvers/summary/run_figures.h"

enum finding_fate {
    FATE_GONE,      /* only A has it */
    FATE_NEW,       /* only B has it */
    FATE_KEPT,      /* both have it */
    FATE_UNCHECKED, /* one has it, and the other could not be checked for it */
    FATES,
};

/* All the findings that have one code. */
struct finding_change {
    const char *code;
    const char *title;
    const char *area;
    enum finding_fate fate;
    bool is_found[2]; /* in A and in B */
    double cost_s[2]; /* NAN if it was not found, or has no price */
};

/* Sentences are as in findings.h. */
struct run_change {
    struct run_figures runs[2];
    const char *verdict; /* of B's I/O time: "faster", "slower", "same" or "unknown" */
    const char *headline;
    double saved_s, speedup;             /* in I/O time; NAN if that is unknown */
    VEC(struct finding_change) findings; /* A's, worst first, and then those that only B has */
    struct names notes;                  /* reasons to read it with care */
};

struct run_change run_change_between(struct arena *arena, const struct run_figures *a,
                                     const struct run_figures *b);
