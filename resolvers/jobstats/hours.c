#include "resolvers/jobstats/hours.h"

#include "resolvers/files/stored.h"
#include "resolvers/jobstats/packing.h"

#include <inttypes.h>

/* Within this time of the newest sample, a server's may still be incomplete or yet to come. */
#define LAST_ROUND_S (2 * MINUTE_S)

enum stored_part {
    GROWTH,
    STATE_AT_END,
    STATE_BEFORE_LAST_ROUND,
};

/* What one hour is made from. */
struct plan {
    struct arena *arena;
    int64_t start_s;
    struct block_run run;
    struct positions lead_in;
    uint64_t digest;
};

void hours_forget(struct hours *hours)
{
    delta_tracker_free(&hours->tracker);
    growth_writer_free(&hours->writer);
    if (hours->next)
        memset(hours->is_replayed, 0, hours->next * sizeof *hours->is_replayed);
    hours->next = 0;
}

static const struct log_block *block_at(const struct hours *hours, size_t position)
{
    return &hours->samples->blocks.items[position];
}

/* Changes if anything that the block contributes may have. */
static uint64_t identity_of(const struct hours *hours, size_t position)
{
    const struct log_block *block = block_at(hours, position);
    const uint64_t facts[] = { block->file->index.blocks[block->number].edition, block->number,
                               block->range->target_set };
    return hash_bytes(SLICE_OF_OBJECT(facts), (uint64_t)block->at_s);
}

static struct plan plan_run(const struct hours *hours, struct arena *arena, struct block_run run)
{
    struct plan plan = { arena, hour_start_s(block_at(hours, run.first)->at_s), run };
    log_samples_lead_in(hours->samples, run, arena, &plan.lead_in);
    plan.digest = plan.lead_in.count;
    for (size_t i = 0; i < plan.lead_in.count + (run.end - run.first); i++) {
        const uint64_t identity =
            identity_of(hours, i < plan.lead_in.count ? plan.lead_in.items[i]
                                                      : run.first + i - plan.lead_in.count);
        plan.digest = hash_bytes(SLICE_OF_OBJECT(identity), plan.digest);
    }
    return plan;
}

static const char *key_of(const struct hours *hours, struct arena *arena, int64_t start_s,
                          enum stored_part part)
{
    return arena_printf(arena, "job_stats hour %" PRId64 " part %d of %s", start_s, (int)part,
                        hours->samples->reader->logs->fs);
}

static bool load_part(const struct hours *hours, struct arena *arena, int64_t start_s,
                      enum stored_part part, struct slice *bytes)
{
    return stored_load(hours->samples->reader->logs->req, arena,
                       key_of(hours, arena, start_s, part), bytes);
}

static void save_part(const struct hours *hours, const struct plan *plan, enum stored_part part,
                      struct out *out)
{
    const struct sample_logs *logs = hours->samples->reader->logs;
    stored_save(logs->req, logs->kind->source, key_of(hours, plan->arena, plan->start_s, part),
                out_contents(out));
}

/* Keeping a replay's state. */

/* A state has the identities of the blocks that were replayed lately, newest first; the tracker;
 * and the hour so far. It reaches an hour further back than the plan does, for servers that have
 * yet to log their first sample of this hour. */
static void save_state(struct hours *hours, const struct plan *plan, enum stored_part part)
{
    const size_t oldest = plan->lead_in.count ? plan->lead_in.items[0] : plan->run.first;
    const int64_t since_s = block_at(hours, oldest)->at_s - HOUR_S;
    struct out out = out_to_memory(plan->arena);
    for (size_t i = hours->next; i-- > 0 && block_at(hours, i)->at_s >= since_s;)
        if (hours->is_replayed[i])
            pack_number(&out, identity_of(hours, i) | 1);
    pack_number(&out, 0);
    delta_tracker_save(&hours->tracker, since_s, &out);
    growth_write(&hours->writer, &out);
    save_part(hours, plan, part, &out);
    request_forget_memo(hours->samples->reader->logs->req,
                        key_of(hours, plan->arena, plan->start_s - HOUR_S, part));
}

/* Whether the replay has left out none of the plan's blocks that lie before `next`. */
static bool fits_plan(const bool *is_replayed, size_t next, const struct plan *plan)
{
    vec_each(const size_t, position, &plan->lead_in)
        if (*position < next && !is_replayed[*position])
            return false;
    for (size_t i = plan->run.first; i < next; i++)
        if (!is_replayed[i])
            return false;
    return true;
}

/* Takes up a state if the logs still have all its blocks as they were, and none has come between
 * them. */
static bool load_state(struct hours *hours, const struct plan *plan, int64_t start_s,
                       enum stored_part part)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct slice bytes;
    if (!load_part(hours, &scratch, start_s, part, &bytes))
        return false;
    bool *is_replayed = arena_array(&scratch, bool, plan->run.end);
    size_t next = 0, position = plan->run.end;
    for (uint64_t identity; (identity = unpack_number(&bytes)) != 0;) {
        do {
            if (position-- == 0)
                return false;
        } while ((identity_of(hours, position) | 1) != identity);
        is_replayed[position] = true;
        next = MAX(next, position + 1);
    }
    if (!fits_plan(is_replayed, next, plan))
        return false;

    hours_forget(hours);
    memcpy(hours->is_replayed, is_replayed, next * sizeof *is_replayed);
    hours->next = next;
    delta_tracker_load(&hours->tracker, &bytes);
    if (next <= plan->run.first)
        return true;
    growth_writer_load(&hours->writer, bytes);
    if (hours->writer.samples == next - plan->run.first)
        return true;
    hours_forget(hours); /* the hour was begun at another block */
    return false;
}

/* Replaying. */

struct block_replay {
    struct hours *hours;
    const struct log_block *block;
    bool is_in_hour;
    uint16_t unnamed; /* targets so far */
};

/* `lctl get_param -n` prints the same targets in the same order each time, so those are known by
 * their position. */
static void replay_target(void *context, const struct job_stats_target *target)
{
    struct block_replay *replay = context;
    struct hours *hours = replay->hours;
    if (!sample_logs_match_fs(hours->samples->reader->logs, replay->block->file, target->fs))
        return;
    struct growth_reading reading = { target_number(target), target->is_cut };
    if (reading.target & TARGET_UNNAMED)
        reading.target |= ++replay->unnamed;
    reading.delta = delta_tracker_update(&hours->tracker, target_of_number(reading.target).name,
                                         replay->block->at_s, target);
    if (replay->is_in_hour)
        growth_add_reading(&hours->writer, &reading);
}

static int read_block(void *context, struct stamped_log *log, UNUSED const struct log_block *block,
                      struct error *err)
{
    struct block_replay *replay = context;
    const struct sample_logs *logs = replay->hours->samples->reader->logs;
    const char *backend = config_backend_name(logs->req->config, logs->fs);
    if (job_stats_read(log, &(struct job_stats_query){ backend, false, replay_target, replay },
                       err) < 0)
        return -1;
    if (replay->is_in_hour)
        growth_end_sample(&replay->hours->writer,
                          &(struct bad_lines){ log->in->rejected, log->in->first_rejected });
    return 0;
}

static int replay_block(struct hours *hours, const struct plan *plan, size_t position,
                        struct error *err)
{
    struct block_replay replay = { hours, block_at(hours, position), position >= plan->run.first };
    hours->is_replayed[position] = true;
    hours->next = position + 1;
    return sample_reader_visit(hours->samples->reader, replay.block, read_block, &replay, err);
}

/* Finds the replay to go on with, and replays what it lacks of the lead-in. A new replay takes the
 * lead-in of all wanted hours, so that a target which comes back later does not force another. */
static int lead_in(struct hours *hours, const struct plan *plan, struct error *err)
{
    const struct log_samples *samples = hours->samples;
    if (!hours->is_replayed) {
        hours->is_replayed = arena_array(&samples->reader->arena, bool, samples->blocks.count);
        sample_reader_expect(samples->reader, &samples->blocks);
    }
    growth_writer_free(&hours->writer);
    const bool follows_last = hours->next && hours->next == plan->run.first;
    const bool has_state =
        !follows_last && (load_state(hours, plan, plan->start_s, STATE_AT_END) ||
                          load_state(hours, plan, plan->start_s, STATE_BEFORE_LAST_ROUND) ||
                          load_state(hours, plan, plan->start_s - HOUR_S, STATE_AT_END) ||
                          load_state(hours, plan, plan->start_s - HOUR_S, STATE_BEFORE_LAST_ROUND));
    if (!has_state && !fits_plan(hours->is_replayed, hours->next, plan))
        hours_forget(hours);

    struct positions positions = plan->lead_in;
    const struct block_run rest = { plan->run.first, MAX(plan->run.end, samples->wanted.end) };
    if (hours->next == 0)
        log_samples_lead_in(samples, rest, plan->arena, &positions);
    vec_each(const size_t, position, &positions)
        if (*position >= hours->next && replay_block(hours, plan, *position, err) < 0)
            return -1;
    return 0;
}

/* Positions in a sample mean nothing across the files of many servers. */
static int check_one_writer(const struct hours *hours, const struct plan *plan, struct error *err)
{
    const struct log_file *last = NULL;
    for (size_t i = plan->lead_in.count ? plan->lead_in.items[0] : plan->run.first;
         i < plan->run.end; i++) {
        const struct log_block *block = block_at(hours, i);
        if (*block->range->fs)
            continue;
        if (last && last != block->file && last->start_s == block->file->start_s)
            return fail(err, EIO,
                        "%s and %s do not name their targets; log `lctl get_param` without -n",
                        last->path, block->file->path);
        last = block->file;
    }
    return 0;
}

static int make_hour(struct hours *hours, const struct plan *plan, struct slice *bytes,
                     struct error *err)
{
    if (check_one_writer(hours, plan, err) < 0 || lead_in(hours, plan, err) < 0)
        return -1;
    const struct block_run run = plan->run;
    const bool is_newest = run.end == hours->samples->blocks.count && !hours->samples->has_later;
    size_t last_round = run.end - 1;
    while (last_round > run.first && block_at(hours, last_round - 1)->at_s >
                                         block_at(hours, run.end - 1)->at_s - LAST_ROUND_S)
        last_round--;

    for (size_t i = MAX(hours->next, run.first); i < run.end; i++) {
        if (is_newest && i == last_round)
            save_state(hours, plan, STATE_BEFORE_LAST_ROUND);
        if (replay_block(hours, plan, i, err) < 0)
            return -1;
    }
    if (is_newest)
        save_state(hours, plan, STATE_AT_END);

    struct out out = out_to_memory(plan->arena);
    pack_number(&out, plan->digest);
    growth_write(&hours->writer, &out);
    save_part(hours, plan, GROWTH, &out);
    *bytes = out_contents(&out);
    unpack_number(bytes);
    return 0;
}

static int load_run(struct hours *hours, struct arena *arena, struct hour *hour, struct error *err)
{
    const struct plan plan = plan_run(hours, arena, hour->blocks);
    if (load_part(hours, arena, plan.start_s, GROWTH, &hour->growth) &&
        unpack_number(&hour->growth) == plan.digest)
        return 0;
    if (make_hour(hours, &plan, &hour->growth, err) == 0)
        return 0;
    hours_forget(hours);
    return -1;
}

int hours_load(struct hours *hours, size_t position, struct arena *arena, struct hour *hour,
               struct error *err)
{
    const struct log_samples *samples = hours->samples;
    const int64_t start_s = hour_start_s(block_at(hours, position)->at_s);
    struct block_run whole = { position, position };
    while (whole.first && block_at(hours, whole.first - 1)->at_s >= start_s)
        whole.first--;
    while (whole.end < samples->blocks.count && block_at(hours, whole.end)->at_s < start_s + HOUR_S)
        whole.end++;
    hour->blocks = whole;
    if (load_run(hours, arena, hour, err) == 0)
        return 0;

    /* A sample that cannot be read must not fail a window that can do without it. */
    hour->blocks = (struct block_run){ position, MIN(whole.end, samples->wanted.end) };
    if (error_is_outage(err) || (position == whole.first && hour->blocks.end == whole.end))
        return -1;
    return load_run(hours, arena, hour, err);
}
