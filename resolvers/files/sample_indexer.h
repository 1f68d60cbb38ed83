/* sample_indexer.h: makes the index of a stamped log block by block, and can take up one that it
 * made before. For sample_index.c, which knows about files and the cache. */
#pragma once

#include "resolvers/files/sample_index.h"

/* The samples of a file that cannot be read. */
struct unread_samples {
    struct window time; /* from the first to the last */
    struct error why;   /* of the first; its code is 0 if there are none */
};

/* What is known of a log when `blocks` of its blocks have been indexed, apart from their ranges. */
struct index_progress {
    size_t blocks;
    struct window span;    /* of the stamps so far */
    int64_t after_stamp_s; /* a second after the last stamp, or the start of the file's period */
    bool awaits_stamp;     /* a block without a time was left unread since then */
    struct unread_samples unread;
    size_t rejected; /* as in struct input */
    struct rejected_line first_rejected;
};

/* The part of an index that has a fixed size. */
struct index_summary {
    struct index_progress end;

    /* How to go on when the log has grown. Its last block may have grown too, so reading starts
     * again at `restart`, which is at the log's start if its `blocks` is 0. If `end_place` is set
     * and a stamp follows there, no block need be read again. */
    struct index_progress restart;
    struct input_place end_place;

    bool is_partial;     /* it has only the first sample, and the log has more */
    bool has_unfinished; /* the last line has no end */
    bool has_withheld;   /* the last block is left out */
    size_t range_count, target_count;
};

/* Set the members up to `edition`, and leave the rest zero. */
struct sample_indexer {
    const struct config *config;
    const struct sample_format *format;
    enum index_depth depth;
    struct window period; /* the times that the file's name stands for */
    int64_t written_s;    /* its mtime */
    int64_t unsettled_s;  /* a sample from this time on may still be being written */
    uint64_t edition;

    struct arena arena;
    struct index_summary summary;
    struct index_progress earlier_restart; /* the one before `summary.restart` */
    VEC(struct indexed_block) blocks;
    VEC(struct sample_range) ranges;
    VEC(uint32_t) targets;
    struct map target_sets;            /* from each to its first target */
    VEC(struct current_range) current; /* the first `current_count` are the current block's */
    size_t current_count;
    VEC(size_t) open, still_open; /* the ranges that reach the previous block, and this one */
};

void sample_indexer_free(struct sample_indexer *indexer);
#define AUTO_SAMPLE_INDEXER CLEANUP(sample_indexer_free)

/* Indexes `in` from its start. Even on failure, `summary.end.span` has the times that were seen. */
int sample_indexer_read(struct sample_indexer *indexer, struct input *in, struct error *err);

/* Where sample_indexer_extend() starts to read. It is zero if that index cannot be extended. */
struct input_place sample_indexer_next_place(const struct index_summary *summary,
                                             const struct sample_index *index);

/* Indexes what has been added to a log since it had that index. `in` is open at the place that the
 * function above gave, and ends at the offset `end`. */
int sample_indexer_extend(struct sample_indexer *indexer, const struct index_summary *summary,
                          const struct sample_index *index, struct input *in, int64_t end,
                          struct error *err);

/* The samples that cannot be read, in a log that ends where the summary does. */
struct unread_samples index_summary_unread(const struct index_summary *summary,
                                           struct window period);
