#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 2, 0))) static void append_list(struct error *err, const char *format,
                                                              va_list arguments)
{
    const size_t used = strlen(err->text);
    vsnprintf(err->text + used, sizeof err->text - used, format, arguments);
}

PRINTF_LIKE(2) static void append(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_list(err, format, arguments);
    va_end(arguments);
}

/* Each sentence is built aside, since an argument may be the old sentence. */
void error_set(struct error *err, int code, const char *format, ...)
{
    struct error fresh = { .code = code };
    va_list arguments;
    va_start(arguments, format);
    append_list(&fresh, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void error_set_at(struct error *err, int code, const char *file, size_t line, const char *format,
                  ...)
{
    struct error fresh = { .code = code };
    append(&fresh, "%s:%zu: ", file, line);
    va_list arguments;
    va_start(arguments, format);
    append_list(&fresh, format, arguments);
    va_end(arguments);
    *err = fresh;
}

static int code_for(int number)
{
    switch (number) {
    case ETIMEDOUT:
        return ETIMEDOUT;
    case ECONNREFUSED:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETUNREACH:
    case ENOTCONN:  /* a dead FUSE mount */
    case ESHUTDOWN: /* an evicted Lustre client */
        return EHOSTUNREACH;
    case EFBIG:
    case ENOMEM:
        return EFBIG;
    default:
        return EIO;
    }
}

void error_set_errno(struct error *err, const char *format, ...)
{
    const int number = errno;
    struct error fresh = { .code = code_for(number) };
    va_list arguments;
    va_start(arguments, format);
    append_list(&fresh, format, arguments);
    va_end(arguments);

    char reason[128];
    append(&fresh, ": %s", strerror_r(number, reason, sizeof reason));
    *err = fresh;
    errno = number;
}

void error_prefix(struct error *err, const char *format, ...)
{
    struct error fresh = { .code = err->code };
    va_list arguments;
    va_start(arguments, format);
    append_list(&fresh, format, arguments);
    va_end(arguments);
    append(&fresh, ": %s", err->text);
    *err = fresh;
}

/* Marks within `text` are dropped, so that it cannot end its own marking. */
static struct marked mark(char start, struct slice text, const char *apostrophe)
{
    struct marked marked;
    char *to = stpcpy(marked.text, apostrophe);
    const char *const limit = marked.text + sizeof marked.text - sizeof "e'";
    *to++ = start;
    for (size_t i = 0; i < text.size && text.data[i] && to < limit; i++)
        if (!error_is_mark(text.data[i]))
            *to++ = text.data[i];
    *to++ = MARK_END;
    stpcpy(to, apostrophe);
    return marked;
}

struct marked error_path(const char *path)
{
    return mark(MARK_PATH, slice_of(path), "");
}

struct marked error_quote(struct slice input)
{
    input.size = MIN(input.size, 200);
    return mark(MARK_QUOTE, input, "'");
}

struct marked error_private(const char *text)
{
    return mark(MARK_QUOTE, slice_of(text), "");
}

char *error_unmark(char *message)
{
    char *to = message;
    for (const char *from = message; from && *from; from++)
        if (!error_is_mark(*from))
            *to++ = *from;
    if (to)
        *to = '\0';
    return message;
}
