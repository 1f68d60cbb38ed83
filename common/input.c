#include "common/input.h"

#include "common/decoder.h"
#include "common/number.h"
#include "common/out.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define UTF8_MARK "\xef\xbb\xbf"

struct input_state {
    struct arena arena; /* holds the input itself */
    struct raw_file file;
    struct decoder *decoder;
    struct notes *notes;

    char *buffer;
    size_t capacity;
    struct slice unread; /* within the buffer */
    int64_t fetched;     /* the offset of the end of `unread` */
    bool has_ended;
};

static const struct input_part whole_stream = { .end = MISSING, .buffer_bytes = 64 * KIB };

static struct input *input_new(int fd, struct input_part part, struct slice bytes, const char *name,
                               struct notes *notes, struct error *err)
{
    struct arena arena = { 0 };
    struct input *in = arena_new(&arena, struct input);
    struct input_state *state = arena_new(&arena, struct input_state);
    *in = (struct input){ arena_strdup(&arena, name), part.start.line, MISSING, .state = state };
    *state = (struct input_state){ .file = { fd, part.start.offset, part.end },
                                   .notes = notes,
                                   .capacity = part.buffer_bytes,
                                   .fetched = part.start.offset };
    state->buffer = arena_alloc_raw(&arena, state->capacity, 1);
    state->unread.data = state->buffer;
    state->arena = arena;

    state->decoder = decoder_open(&state->arena, &state->file, bytes, in->name, err);
    if (state->decoder)
        in->is_complete = decoder_is_compressed(state->decoder);
    else
        input_close(&in);
    return in;
}

struct input *input_from_fd(int fd, const char *name, struct notes *notes, struct error *err)
{
    struct input *in = input_new(fd, whole_stream, (struct slice){ 0 }, name, notes, err);
    struct stat st;
    if (in && fstat(fd, &st) == 0)
        in->mtime_s = st.st_mtime;
    return in;
}

struct input *input_from_part(int fd, const char *name, struct input_part part, struct notes *notes,
                              struct error *err)
{
    return input_new(fd, part, (struct slice){ 0 }, name, notes, err);
}

struct input *input_from_memory(struct slice bytes, const char *name, struct notes *notes,
                                struct error *err)
{
    return input_new(-1, whole_stream, bytes, name, notes, err);
}

static void note_rejected(struct notes *notes, const char *name, size_t count,
                          const struct rejected_line *first, bool has_lost_records)
{
    if (count)
        notes_add(notes, "%s:%zu: %s; %sskipped %zu line%s in all", name, first->number,
                  first->reason, has_lost_records ? (char[]){ MARK_LOSS, 0 } : "", count,
                  count == 1 ? "" : "s");
}

void input_note_rejected(struct notes *notes, const char *name, size_t count,
                         const struct rejected_line *first)
{
    note_rejected(notes, name, count, first, false);
}

void input_note_loss(const struct input *in, const char *why)
{
    notes_add(in->state->notes, "%s: %c%s", in->name, MARK_LOSS, why);
}

void input_close(struct input **in)
{
    if (!*in)
        return;
    struct input_state *state = (*in)->state;
    note_rejected(state->notes, (*in)->name, (*in)->rejected, &(*in)->first_rejected,
                  (*in)->has_lost_records);
    close_fd(&state->file.fd);
    arena_free(&state->arena);
    *in = NULL;
}

/* Adds to the unread bytes: 1 if there were more, 0 at the end. */
static int read_more(struct input_state *state, struct error *err)
{
    if (state->has_ended)
        return 0;
    const size_t kept = state->unread.size;
    memmove(state->buffer, state->unread.data, kept);
    if (kept == state->capacity) {
        state->capacity *= 2;
        state->buffer = arena_grow(&state->arena, state->buffer, kept, state->capacity);
    }
    const ssize_t count =
        decoder_read(state->decoder, state->buffer + kept, state->capacity - kept, err);
    state->unread = (struct slice){ state->buffer, kept + (size_t)MAX(count, 0) };
    state->fetched += MAX(count, 0);
    state->has_ended = count == 0;
    return count < 0 ? -1 : count > 0;
}

static int refuse_utf16(const struct input *in, struct slice start, struct error *err)
{
    if (slice_starts(start, "\xff\xfe") || slice_starts(start, "\xfe\xff"))
        return fail(err, EIO, "%s: is UTF-16 text; convert it with `iconv -f UTF-16 -t UTF-8`",
                    in->name);
    return 0;
}

/* `text` is all of the input. */
static int refuse_cr_lines(const struct input *in, struct slice text, struct error *err)
{
    text = slice_trim(text);
    if (text.size && !memchr(text.data, '\n', text.size) && memchr(text.data, '\r', text.size))
        return fail(err, EIO, "%s: its lines end in CR alone; convert it with `tr '\\r' '\\n'`",
                    in->name);
    return 0;
}

/* Hands out the first `size` unread bytes as a line. Logs are made by appending, so any line may
 * start with a byte-order mark. */
static int take_line(struct input *in, size_t size, struct slice *line)
{
    *line = slice_head(in->state->unread, size);
    in->state->unread = slice_from(in->state->unread, size + 1);
    while (line->size && line->data[line->size - 1] == '\r')
        line->size--;
    if (line->size && line->data[0] == UTF8_MARK[0])
        slice_eat(line, UTF8_MARK);
    in->line++;
    return 1;
}

int input_line(struct input *in, struct slice *line, struct error *err)
{
    struct input_state *state = in->state;
    for (size_t searched = 0;;) {
        if (in->line == 0 && refuse_utf16(in, state->unread, err) < 0)
            return -1;
        const char *end =
            memchr(state->unread.data + searched, '\n', state->unread.size - searched);
        if (end)
            return take_line(in, (size_t)(end - state->unread.data), line);
        searched = state->unread.size;
        if (searched >= INPUT_MAX_LINE)
            return fail_at(err, EFBIG, in->name, in->line + 1, "the line is longer than %s",
                           human_bytes(INPUT_MAX_LINE).text);

        const int has_more = read_more(state, err);
        if (has_more < 0 ||
            (!has_more && in->line == 0 && refuse_cr_lines(in, state->unread, err) < 0))
            return -1;
        if (!has_more && searched && in->is_complete)
            return take_line(in, searched, line);
        if (!has_more) {
            in->unfinished = state->unread;
            return 0;
        }
    }
}

int input_chunk(struct input *in, struct slice *chunk, struct error *err)
{
    struct input_state *state = in->state;
    const int has_more = state->unread.size ? 1 : read_more(state, err);
    *chunk = state->unread;
    state->unread.size = 0;
    return has_more;
}

struct slice input_peek(const struct input *in)
{
    return in->state->unread;
}

void input_skip(struct input *in, size_t size, size_t lines)
{
    in->state->unread = slice_from(in->state->unread, size);
    in->line += lines;
}

bool input_tell(const struct input *in, struct input_place *place)
{
    const struct input_state *state = in->state;
    *place = (struct input_place){ state->fetched - (int64_t)state->unread.size, in->line };
    return state->file.end != MISSING && !in->is_complete;
}

void input_seek(struct input *in, struct input_place place, int64_t end)
{
    struct input_state *state = in->state;
    const int64_t ahead = place.offset - (state->fetched - (int64_t)state->unread.size);
    if (ahead >= 0 && place.offset <= state->fetched) {
        state->unread = slice_from(state->unread, (size_t)ahead);
    } else {
        decoder_seek(state->decoder, place.offset);
        state->fetched = place.offset;
        state->unread.size = 0;
    }
    state->file.end = end;
    state->has_ended = in->is_complete = false;
    in->unfinished.size = 0;
    in->line = place.line;
}

void input_release_file(struct input *in)
{
    struct raw_file *file = &in->state->file;
    struct stat st;
    if (file->fd < 0 || fstat(file->fd, &st) < 0)
        return;
    file->inode = st.st_ino;
    file->is_released = true;
    close_fd(&file->fd);
}

int input_rest(struct input *in, struct arena *arena, int64_t limit_bytes, struct slice *bytes,
               struct error *err)
{
    struct out all = out_to_memory(arena);
    struct slice chunk;
    int has_more;
    while ((has_more = input_chunk(in, &chunk, err)) > 0) {
        if ((int64_t)chunk.size > limit_bytes - (all.next - all.buffer))
            return fail(err, EFBIG, "%s: holds more than the limit of %s", in->name,
                        human_bytes((double)limit_bytes).text);
        out_bytes(&all, chunk.data, chunk.size);
    }
    *bytes = out_contents(&all);
    slice_eat(bytes, UTF8_MARK);
    return has_more < 0 ? -1 : refuse_utf16(in, *bytes, err);
}

int input_rest_of_report(struct input *in, struct arena *arena, int64_t limit_bytes,
                         struct slice *text, struct error *err)
{
    struct slice rest;
    if (input_rest(in, arena, limit_bytes, &rest, err) < 0)
        return -1;
    struct out out = out_to_memory(arena);
    while (rest.size) {
        if (slice_eat(&rest, NO_BREAK_SPACE)) {
            out_char(&out, ' ');
        } else if (slice_eat(&rest, "\r\n") || slice_eat(&rest, "\r")) {
            out_char(&out, '\n');
        } else {
            out_char(&out, *rest.data);
            rest = slice_from(rest, 1);
        }
    }
    *text = out_contents(&out);
    return 0;
}

void input_reject(struct input *in, const char *format, ...)
{
    if (in->rejected++)
        return;
    in->first_rejected.number = in->line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->first_rejected.reason, sizeof in->first_rejected.reason, format, arguments);
    va_end(arguments);
}

void input_reject_unfinished(struct input *in)
{
    if (slice_trim(in->unfinished).size == 0)
        return;
    in->line++;
    input_reject(in, "the last line has no line feed, so it may be cut short");
    in->has_lost_records = true;
}

int input_fail_empty(const struct input *in, const char *what, struct error *err)
{
    if (in->rejected == 0)
        return fail(err, EIO, "%s: holds no %s", in->name, what);
    return fail(err, EIO, "%s: holds no %s (line %zu: %s)", in->name, what,
                in->first_rejected.number, in->first_rejected.reason);
}
