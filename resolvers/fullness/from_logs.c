#include "resolvers/fullness/from_logs.h"

/* Each measure has a bit for each role. HOLDS_FAULT lies between them. */
unsigned fullness_holds(enum fullness_measure measure, enum target_role role)
{
    static const unsigned shifts[] = { [FULLNESS_BYTES] = 0,
                                       [FULLNESS_INODES] = HOLDS_INODES_SHIFT,
                                       [FULLNESS_POOLS] = 5,
                                       [FULLNESS_DISKS] = 7 };
    return 1U << role << shifts[measure];
}

static struct sample_logs logs_of(const struct fullness_provider *self,
                                  const struct fullness_query *query)
{
    struct sample_logs logs = self->format->logs(query->req, query->fs);
    if (logs.command.count && self->format->inodes_option && query->measure == FULLNESS_INODES) {
        struct names command = { 0 };
        vec_each(const char *const, word, &logs.command)
            names_add(query->req->arena, &command, *word);
        names_add(query->req->arena, &command, self->format->inodes_option);
        logs.command = command;
    }
    logs.wanted = fullness_holds(query->measure, TARGET_METADATA) |
                  fullness_holds(query->measure, TARGET_DATA);
    return logs;
}

struct reader {
    const struct fullness_provider *provider;
    const struct fullness_query *query;
    fullness_fn *visit;
    void *context;
};

static int read_sample(void *context, struct stamped_log *log, const struct log_block *block,
                       struct error *err)
{
    const struct reader *reader = context;
    const struct fullness_provider *provider = reader->provider;
    const struct fullness_query *query = reader->query;
    AUTO_ARENA struct arena scratch = { 0 };
    const bool is_whole = query->measure == FULLNESS_BYTES || query->measure == FULLNESS_INODES;
    struct fullness_sample sample = { block->at_s, MISSING, provider->base.name, .has_states = true,
                                      .parts = provider->is_lustre_only ? PARTS_LUSTRE
                                               : is_whole               ? PARTS_WHOLE
                                                                        : PARTS_TARGETS };
    struct fullness_sample inodes = sample;
    if (log && provider->format->read(query, log, &scratch, &sample,
                                      query->wants_inodes_too ? &inodes : NULL, err) < 0)
        return -1;
    sample.inodes = inodes.targets.count ? &inodes : NULL;
    return reader->visit(reader->context, &sample, err);
}

int fullness_logs_each(const struct fullness_provider *self, const struct fullness_query *query,
                       struct window window, fullness_fn *visit, void *context, struct error *err)
{
    const struct sample_logs logs = logs_of(self, query);
    struct reader reader = { self, query, visit, context };
    return query->wants_only_ends ? sample_logs_ends(&logs, window, read_sample, &reader, err)
                                  : sample_logs_each(&logs, window, read_sample, &reader, err);
}

int fullness_logs_exist(const struct fullness_provider *self, const struct fullness_query *query,
                        enum target_role role, struct window window, struct error *err)
{
    struct sample_logs logs = logs_of(self, query);
    logs.wanted = fullness_holds(query->measure, role);
    return sample_logs_exist(&logs, window, err);
}

struct keeper {
    struct arena *arena;
    struct fullness_sample *kept;
};

static int keep_sample(void *context, const struct fullness_sample *sample,
                       UNUSED struct error *err)
{
    const struct keeper *keeper = context;
    *keeper->kept = (struct fullness_sample){ 0 };
    fullness_sample_copy(keeper->arena, keeper->kept, sample);
    return 0;
}

int fullness_logs_at(const struct fullness_provider *self, const struct fullness_query *query,
                     int64_t at_s, struct fullness_sample *sample, struct error *err)
{
    const struct sample_logs logs = logs_of(self, query);
    struct reader reader = { self, query, keep_sample,
                             &(struct keeper){ query->req->arena, sample } };
    int64_t next_s;
    const int found = sample_logs_at(&logs, at_s, &next_s, read_sample, &reader, err);
    sample->next_s = next_s;
    return found;
}
