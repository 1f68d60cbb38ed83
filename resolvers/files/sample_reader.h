/* sample_reader.h: the log files needed for one question, and the reading of chosen blocks from
 * them. */
#pragma once

#include "resolvers/files/sample_logs.h"

struct log_blocks VEC_OF(struct log_block);

struct sample_reader {
    const struct sample_logs *logs;
    struct arena arena;
    VEC(const struct log_file *) files;
    struct log_stream *streams; /* one for each file, after sample_reader_expect() */
    size_t open_streams;
    size_t busiest; /* how many are likely to be open at once */
};

void sample_reader_free(struct sample_reader *reader);
#define AUTO_SAMPLE_READER CLEANUP(sample_reader_free)

/* Selects the templates under the file system's name if there are any, and otherwise all. */
struct template_query sample_reader_query(const struct sample_logs *logs);

int sample_reader_add(struct sample_reader *reader, const struct dated_files *files,
                      enum index_depth depth, struct error *err);

/* Adds the files that may have blocks in `window`. */
int sample_reader_add_window(struct sample_reader *reader, struct window window,
                             enum index_depth depth, struct error *err);

/* Adds what the live command prints. */
int sample_reader_add_command(struct sample_reader *reader, struct error *err);

/* Fails if a damaged file may have had blocks in `window`, and warns of any other. */
int sample_reader_check(const struct sample_reader *reader, struct window window,
                        struct error *err);

/* The wanted blocks of `window` by time, and then in the order written; in the reader's arena. */
struct log_blocks sample_reader_blocks(struct sample_reader *reader, struct window window);

/* 1 with the last block before `end_s`, however old. Adds the files that it searches. */
int sample_reader_last(struct sample_reader *reader, int64_t end_s, struct log_block *last,
                       struct error *err);

/* Says which blocks may be visited, so that no more of a file is read than those need. They came
 * from sample_reader_blocks(), and no file may be added afterwards. */
void sample_reader_expect(struct sample_reader *reader, const struct log_blocks *blocks);

/* Visits one of those. A file stays open until its last expected block, since a compressed one can
 * only be read from its start. */
int sample_reader_visit(struct sample_reader *reader, const struct log_block *block,
                        log_block_fn *visit, void *context, struct error *err);
