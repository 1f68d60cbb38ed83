/* input.h: text sources, read line by line in bounded memory.
 *
 * gzip, bzip2, xz and zstd are recognised by their first bytes and checked to their end: a damaged
 * or cut stream is EIO, and so is text in UTF-16 or with CR alone between its lines. Lines come
 * without their LF or CRLF, and without a byte-order mark. */
#pragma once

#include "common/error.h"
#include "common/notes.h"
#include "common/slice.h"

#define INPUT_MAX_LINE (16 * MIB) /* a longer line is EFBIG */

struct rejected_line {
    size_t number;
    char reason[400];
};

struct input {
    const char *name;
    size_t line;     /* the number of the line last returned */
    int64_t mtime_s; /* MISSING for text in memory, unless the caller knows better */

    /* A plain file whose last line has no LF may be in mid-write, so that line is withheld and
     * left in `unfinished`. Set `is_complete` for text that is not a growing log. It is already
     * set for compressed files. */
    bool is_complete;
    struct slice unfinished;

    size_t rejected;       /* lines given to input_reject() */
    bool has_lost_records; /* set it if such a line may have been a record, and not a stray title */
    struct rejected_line first_rejected;
    struct input_state *state;
};

/* The start of a line in a file that is not compressed. */
struct input_place {
    int64_t offset;
    size_t line; /* how many come before it */
};

/* What to read of a regular file. */
struct input_part {
    struct input_place start; /* zero for a file that may be compressed */
    int64_t end;              /* the offset at which the file is taken to end */
    size_t buffer_bytes;      /* how much to ask for in one call */
};

/* Takes over `fd`, even on failure. `notes` (or NULL) gets a warning about rejected lines on
 * closing. */
struct input *input_from_fd(int fd, const char *name, struct notes *notes, struct error *err);

/* The same for a part of the file, whose path must be `name`. */
struct input *input_from_part(int fd, const char *name, struct input_part part, struct notes *notes,
                              struct error *err);

/* `bytes`, which may be compressed too, must outlive the input. */
struct input *input_from_memory(struct slice bytes, const char *name, struct notes *notes,
                                struct error *err);

void input_close(struct input **in); /* accepts NULL */
#define AUTO_INPUT CLEANUP(input_close)

/* 1 with the next line, valid until the next call; 0 at the end; -1 on failure. */
int input_line(struct input *in, struct slice *line, struct error *err);

/* The same for whatever bytes come next, unchanged. */
int input_chunk(struct input *in, struct slice *chunk, struct error *err);

/* For parsers that pass over many lines: the bytes that have been fetched and not yet given out,
 * and the taking of `lines` whole lines from their front, which are `size` bytes together. */
struct slice input_peek(const struct input *in);
void input_skip(struct input *in, size_t size, size_t lines);

/* The next three are for an input from input_from_part(). */

/* Where the next line starts. False if reading could not go on from there: the file is compressed,
 * or its last line was taken without an LF. */
bool input_tell(const struct input *in, struct input_place *place);

/* Goes on from `place`, which input_tell() gave for this file, and as far as the offset `end`. */
void input_seek(struct input *in, struct input_place place, int64_t end);

/* Closes the file, so that it needs no descriptor. Each later fetch opens it again. */
void input_release_file(struct input *in);

/* All that is left, NUL-terminated and without a leading byte-order mark. EFBIG past the limit. */
int input_rest(struct input *in, struct arena *arena, int64_t limit_bytes, struct slice *bytes,
               struct error *err);

/* The same for a report that may have been copied from mail or a web page. No-break spaces become
 * spaces, and every line ends in LF alone. */
int input_rest_of_report(struct input *in, struct arena *arena, int64_t limit_bytes,
                         struct slice *text, struct error *err);

/* Counts the current line as one that could not be parsed, and keeps the first reason. */
void input_reject(struct input *in, const char *format, ...) PRINTF_LIKE(2);

/* Warns that the input lacks records, though none of its lines is at fault. */
void input_note_loss(const struct input *in, const char *why);

/* Adds the warning that input_close() would, about `count` lines of the file `name`. */
void input_note_rejected(struct notes *notes, const char *name, size_t count,
                         const struct rejected_line *first);

/* For a reader that has left `unfinished` unread: counts it as a lost record, unless it is blank.
 */
void input_reject_unfinished(struct input *in);

/* The EIO for text that yielded no record: "NAME: holds no WHAT", and the first rejection. */
int input_fail_empty(const struct input *in, const char *what, struct error *err);
