/* Saves what servers and commands gave, in the forms that their sources read back. */
#include "resolvers/files/sample_index.h"
#include "resolvers/files/sample_logs.h"
#include "resolvers/files/snapshot_writer.h"

static int by_fs_and_start(const void *left, const void *right)
{
    const struct recorded_span *a = left, *b = right;
    const int order = strcmp(a->fs, b->fs);
    return order ? order : COMPARE(a->window.start_s, b->window.start_s);
}

struct recorded_spans snapshot_spans(struct snapshot *snapshot, const char *provider)
{
    struct recorded_spans spans = { 0 }, joined = { 0 };
    vec_each(const struct recorded_span, span, &snapshot->recorder->spans)
        if (strcmp(span->provider, provider) == 0 && span->window.start_s < span->window.end_s)
            *vec_push(snapshot->req->arena, &spans) = *span;
    vec_sort(&spans, by_fs_and_start);

    struct recorded_span *last = NULL;
    vec_each(const struct recorded_span, span, &spans) {
        if (last && strcmp(last->fs, span->fs) == 0 && span->window.start_s <= last->window.end_s)
            last->window.end_s = MAX(last->window.end_s, span->window.end_s);
        else
            *(last = vec_push(snapshot->req->arena, &joined)) = *span;
    }
    return joined;
}

/* At most one day of one file system. */
struct piece {
    const struct saved_replies *form;
    const char *fs;
    struct window window;
};

static int print_piece(struct request *req, const void *context, struct out *out, struct error *err)
{
    const struct piece *piece = context;
    return piece->form->print(req, piece->fs, piece->window, out, err);
}

static int write_piece(struct snapshot *snapshot, const struct piece *piece, const char *place,
                       struct error *err)
{
    if (piece->form->print)
        return snapshot_fill(snapshot, place, print_piece, piece, err);
    const char *path = snapshot_path(snapshot, place, err);
    const int is_saved =
        path ? piece->form->write(snapshot, piece->fs, piece->window, path, err) : -1;
    if (is_saved > 0)
        snapshot_count(snapshot, path);
    return is_saved;
}

static int save_piece(struct snapshot *snapshot, const struct piece *piece, struct error *err)
{
    const struct saved_replies *form = piece->form;
    const char *folder = piece->fs ? snapshot_text(snapshot, "%s/%s", form->folder,
                                                   snapshot_component(snapshot, piece->fs))
                                   : form->folder;
    const char *place =
        snapshot_text(snapshot, "%s/%s%s", folder,
                      time_text(piece->window.start_s, TIME_EPOCH).text, form->suffix);
    const int is_saved = write_piece(snapshot, piece, place, err);
    if (is_saved <= 0)
        return is_saved ? snapshot_do_without(snapshot, err) : 0;
    snapshot_add_template(snapshot, form->key, piece->fs,
                          snapshot_text(snapshot, "%s/*%s", folder, form->suffix));
    if (*form->people)
        snapshot_names_people(snapshot,
                              snapshot_text(snapshot, "%s/: %s", form->folder, form->people));
    return 0;
}

int snapshot_save_window(struct snapshot *snapshot, const struct saved_replies *form,
                         const char *fs, struct window window, struct error *err)
{
    for (int32_t day = day_of(window.start_s); day <= day_of(window.end_s - 1); day++) {
        const struct piece piece = { form, fs, window_common(window, day_window(day)) };
        if (save_piece(snapshot, &piece, err) < 0)
            return -1;
    }
    return 0;
}

int snapshot_save_spans(struct snapshot *snapshot, const struct saved_replies *form,
                        const char *provider, struct error *err)
{
    const struct recorded_spans spans = snapshot_spans(snapshot, provider);
    vec_each(const struct recorded_span, span, &spans)
        if (snapshot_save_window(snapshot, form, span->fs, span->window, err) < 0)
            return -1;
    return 0;
}

int snapshot_save_command(struct snapshot *snapshot, const struct sample_logs *logs,
                          const char *option, const char *key, struct error *err)
{
    if (!snapshot->has_present || logs->command.count == 0)
        return 0;
    struct names argv = { 0 };
    vec_each(const char *const, word, &logs->command)
        names_add(snapshot->req->arena, &argv, *word);
    if (option)
        names_add(snapshot->req->arena, &argv, option);
    const struct log_file *output = sample_index_command(snapshot->req, logs->kind, &argv, err);
    if (!output)
        return snapshot_do_without(snapshot, err);
    const char *stem = snapshot_text(snapshot, "present/%s", logs->kind->source->name);
    snapshot_add_template(snapshot, key, NULL, snapshot_text(snapshot, "%s*.txt", stem));
    return snapshot_put(snapshot, snapshot_text(snapshot, "%s%s.txt", stem, option ? option : ""),
                        output->text, err);
}
