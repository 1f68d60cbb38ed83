/* error.h: an errno for the kernel and a sentence for the person.
 *
 * Set it where the facts are known: the source, the line or offset, the cause and, if there is
 * one, the remedy. It is logged once, on top. The codes that reach users are:
 *
 *   ENOENT                    the sources answered, and there is no such job, day or data
 *   EIO                       a source is damaged or unreadable
 *   ETIMEDOUT, EHOSTUNREACH   a source is late or down
 *   EFBIG                     past a stated limit
 *
 * No password or token may appear in the sentence. */
#pragma once

#include "common/slice.h"

#include <errno.h>

struct error {
    int code;
    char text[764];
};

void error_set(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3);

/* Starts the sentence with "file:line: ". */
void error_set_at(struct error *err, int code, const char *file, size_t line, const char *format,
                  ...) PRINTF_LIKE(5);

/* For a failed system call: ends the sentence with errno's text. The code is EIO, unless errno
 * says that something is late, down or too large. */
void error_set_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Puts "context: " before the sentence that `err` already holds. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* A message may name or quote what belongs to somebody other than its reader. Such parts are marked
 * where they are formatted, so that nobody has to find them in the sentence later:
 *
 *     fail(err, EIO, "%s: expected a size, got %s", error_path(path).text, error_quote(word).text)
 *
 * The marks are control bytes, which survive notes, the cache and the wire. Whoever shows a message
 * to a person takes them out with error_unmark(), or hides their content with redact_message(). */
enum {
    MARK_PATH = 0x1c,  /* a path starts */
    MARK_QUOTE = 0x1d, /* quoted input starts */
    MARK_END = 0x1e,
    MARK_LOSS = 0x1f, /* the message is about records that were lost; see notes_loss() */
};

static inline bool error_is_mark(char c)
{
    return c == MARK_PATH || c == MARK_QUOTE || c == MARK_END || c == MARK_LOSS;
}

struct marked {
    char text[520];
};

struct marked error_path(const char *path);
struct marked error_quote(struct slice input); /* in apostrophes; 200 bytes of it at most */
struct marked error_private(const char *text); /* hidden like a quotation, but shown as it is */

/* Removes the marks from `message` in place, and returns it. Accepts NULL. */
char *error_unmark(char *message);

/* Whether the same question may well get an answer in a moment. */
static inline bool error_is_outage(const struct error *err)
{
    return err->code == ETIMEDOUT || err->code == EHOSTUNREACH;
}

/* The same four, as expressions worth -1: `return fail(err, EIO, ...);` */
#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_at(...) (error_set_at(__VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_within(...) (error_prefix(__VA_ARGS__), -1)
