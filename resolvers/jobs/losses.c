#include "resolvers/jobs/losses.h"

#include "resolvers/jobs/saved.h"

#include <inttypes.h>

static void note_saved_loss(struct request *req, struct job_loss asked)
{
    vec_each(const struct job_loss, loss, job_saved_losses(req->config)) {
        const bool is_within = asked.window.start_s <= loss->window.start_s &&
                               loss->window.end_s <= asked.window.end_s;
        if (strcmp(loss->provider, asked.provider) == 0 && loss->number == asked.number &&
            is_within)
            request_note(req, "%s: %csome records could not be read when the snapshot was made",
                         loss->provider, MARK_LOSS);
    }
}

/* Sets the request's notes aside, so that those of one question can be told from earlier ones. */
static struct notes begin_question(struct request *req)
{
    const struct notes earlier = req->notes;
    req->notes = (struct notes){ earlier.arena };
    return earlier;
}

static void end_question(struct request *req, struct notes earlier, struct job_loss asked)
{
    struct recorder *recorder = req->recorder;
    note_saved_loss(req, asked);
    if (recorder && notes_loss(&req->notes) && recorder_add_key(recorder, SLICE_OF_OBJECT(asked))) {
        if (!recorder->job_losses)
            recorder->job_losses = arena_new(recorder->arena, struct job_losses);
        asked.provider = arena_strdup(recorder->arena, asked.provider);
        *vec_push(recorder->arena, recorder->job_losses) = asked;
    }
    notes_merge(&earlier, &req->notes);
    req->notes = earlier;
}

int job_provider_find(const struct job_provider *self, struct request *req,
                      const struct job_query *query, struct job_records *records, struct error *err)
{
    const struct notes earlier = begin_question(req);
    const int status = self->find(self, req, query, records, err);
    end_question(req, earlier, (struct job_loss){ self->base.name, query->parts.number });
    vec_each(struct job_record, record, records)
        record->logged_as = self->logged_as;
    return status;
}

int job_provider_give_runs(const struct job_provider *self, struct request *req,
                           const struct job_selection *selection, struct job_sink sink,
                           struct error *err)
{
    const struct notes earlier = begin_question(req);
    const int status = self->runs(self, req, selection, sink, err);
    end_question(req, earlier, (struct job_loss){ self->base.name, MISSING, selection->window });
    return status;
}

static bool read_loss(struct slice text, struct job_loss *loss)
{
    struct slice start, end;
    if (!slice_cut(text, "..", &start, &end))
        return slice_to_i64(text, &loss->number);
    return slice_to_i64(start, &loss->window.start_s) && slice_to_i64(end, &loss->window.end_s);
}

int setting_job_losses(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_OBJECT, "a list for each provider of jobs") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        struct names texts = { 0 };
        if (setting_member(reader, member, setting_names, &texts) < 0)
            return -1;
        vec_each(const char *const, text, &texts) {
            struct job_loss *loss = vec_push(reader->arena, (struct job_losses *)to);
            *loss = (struct job_loss){ member->key, MISSING };
            if (!read_loss(slice_of(*text), loss))
                return setting_fail(reader, member, "expected a job or START..END, got '%s'",
                                    *text);
        }
    }
    return 0;
}

void job_losses_save(struct snapshot *snapshot)
{
    const struct job_losses *losses = snapshot->recorder->job_losses;
    for (size_t i = 0; losses && i < losses->count; i++) {
        const struct job_loss *loss = &losses->items[i];
        struct value *all =
            snapshot_member(snapshot, &snapshot->config, JOB_LOSSES_KEY, VALUE_OBJECT);
        snapshot_set(
            snapshot,
            snapshot_member(snapshot, all, provider_saved_name(loss->provider), VALUE_LIST), NULL,
            loss->number != MISSING ? snapshot_text(snapshot, "%" PRId64, loss->number)
                                    : snapshot_text(snapshot, "%" PRId64 "..%" PRId64,
                                                    loss->window.start_s, loss->window.end_s));
    }
}
