/* programs.h: the programs that the centre's users run. */
#pragma once

#include "common/base.h"

enum fs_id {
    FS_SCRATCH, /* Lustre, where most of the troubles are */
    FS_WORK,    /* Lustre */
    FS_PROJECT, /* GPFS */
    FS_BURST,   /* flash */
    FS_COUNT,
};

#define LUSTRE_FS_COUNT 2

enum io_api {
    API_POSIX,
    API_STDIO,
    API_COLLECTIVE,  /* MPI-IO */
    API_INDEPENDENT, /* MPI-IO */
};

#define ALL_STRIPES (-1)
#define MAX_BURSTS 8

/* A launch reads its input, and then computes and writes by turns. Amounts are for one rank. */
struct program {
    const char *name, *command;
    const char *role; /* in story.json; for a daily job, the trouble that affects it once */
    int user;
    enum fs_id fs;
    int days_back, minute; /* when it starts */
    int nodes, ranks;

    enum io_api api;
    int stripes; /* of the one shared file; 0 gives each rank an unstriped file */
    int64_t request_bytes, read_bytes, write_bytes;
    int mib_per_s;
    int compute_s, bursts;
    int opens, stats;
    double meta_s, straggler_s;
    bool is_random;

    int launches, tasks; /* 0 means one, and no array */
    bool is_traced, has_no_log, uses_bzip2;
};

struct programs {
    const struct program *items;
    size_t count;
};

extern const struct programs daily_programs;    /* at the same hour of most days */
extern const struct programs one_off_programs;  /* once each */
extern const struct programs ordinary_programs; /* by anyone at any time, with next to no I/O */
extern const struct program ost_filler_program; /* fills one OST, night after night */
extern const struct program running_program;    /* has not ended when the scenario ends */
