#include "connectors/pbs/accounting.h"

#include "common/map.h"
#include "connectors/pbs/accounting_keys.h"
#include "connectors/pbs/id.h"
#include "connectors/pbs/values.h"

#include <ctype.h>
#include <stdio.h>

#define MAX_RECORD_LINES 64   /* over which a value with newlines in it is followed */
#define BATCH_BYTES (8 * MIB) /* of the log, whose entries are compared before they are given */

/* A run may outlast its walltime: it may be suspended, or be given more. */
#define WALLTIME_GRACE_S DAY_S
#define UNLIMITED_RUN_S (INT64_C(31) * DAY_S)

/* What the records so far show of the server's clock. */
struct server_clock {
    int64_t last_s;
    int64_t offset_s; /* from UTC; MISSING while it is the site's */
};

struct line {
    struct slice text;
    size_t number;
};

struct reader {
    struct input *in;
    struct job_sink sink;
    struct server_clock clock;
    bool has_records;
    bool may_go_on; /* a record that stops short may have its rest in lines not yet written */

    struct arena line_arena;
    VEC(struct line) ahead; /* lines that were read to look for such a rest */
    size_t ahead_at;
    size_t line_number;

    struct arena batch_arena;
    struct job_records batch; /* an entry without an id has been dropped */
    struct map ids;           /* to positions in `latest` */
    VEC(size_t) latest;       /* the position in `batch` of each id's last entry */
    size_t batch_bytes;
    struct job_record held; /* the entry of the last line, until the next has been seen */
};

static void reader_free(struct reader *r)
{
    arena_free(&r->line_arena);
    arena_free(&r->batch_arena);
}

/* 03/05/2024 10:00:00;S;123.server;user=ann group=lab ... */
struct frame {
    struct civil stamp;
    char type;
    struct slice id, text;
};

static bool read_stamp(struct slice text, struct civil *stamp)
{
    struct slice month, day, year = slice_word(&text);
    const struct slice time = slice_trim(text);
    char iso[sizeof "2024-03-05 10:00:00"];
    if (!slice_cut(year, "/", &month, &year) || !slice_cut(year, "/", &day, &year) ||
        year.size != 4 || month.size != 2 || day.size != 2 || time.size != 8)
        return false;
    snprintf(iso, sizeof iso, "%.4s-%.2s-%.2s %.8s", year.data, month.data, day.data, time.data);
    return civil_parse(slice_of(iso), stamp);
}

/* pdsh puts "host: " before each line, and grep the name of the file and a colon. */
static bool read_frame(struct slice line, struct frame *frame)
{
    struct slice stamp, type, prefix, rest;
    *frame = (struct frame){ 0 };
    if (!slice_cut(line, ";", &stamp, &line) || !slice_cut(line, ";", &type, &line) ||
        type.size != 1 || !isalpha((unsigned char)*type.data))
        return false;
    if (slice_cut(stamp, ":", &prefix, &rest) && !slice_cut(prefix, " ", NULL, NULL))
        stamp = rest;
    if (!read_stamp(stamp, &frame->stamp) || !slice_cut(line, ";", &frame->id, &frame->text))
        return false;
    frame->type = *type.data;
    frame->text = slice_trim(frame->text);
    return true;
}

/* The instant of a record's stamp. `own_s` is that instant as the record's text gives it, or
 * MISSING. Those that have one show the server's zone, and the pass through the autumn hour. */
static int64_t stamp_time(struct server_clock *clock, struct civil stamp, int64_t own_s)
{
    const int64_t offset_s = pbs_clock_offset_s(stamp, own_s);
    if (offset_s != MISSING) {
        clock->offset_s = offset_s == zone_offset_s(own_s) ? MISSING : offset_s;
        return clock->last_s = civil_to_utc(stamp) - offset_s;
    }
    if (clock->offset_s != MISSING)
        return clock->last_s = civil_to_utc(stamp) - clock->offset_s;
    return clock->last_s =
               civil_to_time(stamp, clock->last_s == MISSING ? MISSING : clock->last_s - MINUTE_S);
}

bool pbs_accounting_clock(struct slice line, int64_t *at_s, int64_t *offset_s)
{
    struct frame frame;
    if (!read_frame(line, &frame) || frame.type != 'E')
        return false;
    *at_s = pbs_epoch_s(pbs_keys_read(frame.text).end);
    *offset_s = pbs_clock_offset_s(frame.stamp, *at_s);
    return *offset_s != MISSING;
}

/* Entries. */

/* 240:00:00 */
static int64_t longest_run_s(struct slice walltime)
{
    int64_t limit_s = 0, fields = 0;
    for (struct slice field; slice_field(&walltime, ':', &field); fields++) {
        if (pbs_count(field) == MISSING || fields > 2)
            return UNLIMITED_RUN_S;
        limit_s = limit_s * 60 + pbs_count(field);
    }
    return limit_s > 0 && limit_s < INT64_C(366) * DAY_S ? limit_s + WALLTIME_GRACE_S
                                                         : UNLIMITED_RUN_S;
}

static void read_run(struct arena *arena, const struct frame *frame, const struct pbs_keys *keys,
                     int64_t stamp_s, struct job_record *entry)
{
    const bool never_ran = slice_is(keys->start, "0") && frame->type != 'S';
    entry->start_s = pbs_epoch_s(keys->start);
    if (never_ran || !entry->user)
        pbs_set_no_nodes(entry);
    else
        pbs_set_nodes(arena, keys->exec_host, entry);

    if (frame->type == 'S') {
        pbs_set_state(entry, "RUNNING", JOB_PHASE_RUNNING);
        entry->start_s = entry->start_s != MISSING ? entry->start_s : stamp_s;
        entry->end_s = entry->start_s + longest_run_s(keys->walltime);
        return;
    }
    const int64_t end_s = pbs_epoch_s(keys->end);
    entry->end_s = MAX(end_s != MISSING ? end_s : stamp_s, entry->start_s);
    pbs_set_exit(arena, keys->exit_status, keys->is_torque, entry);
    if (frame->type == 'R')
        pbs_set_state(entry, "REQUEUED", JOB_PHASE_REQUEUED);
}

/* For Q, S, E and R. An array's S only says that it has begun. */
static void read_keyed(struct reader *r, const struct frame *frame, const struct pbs_keys *keys,
                       struct job_record *entry)
{
    struct arena *arena = &r->batch_arena;
    const char type = frame->type;
    const bool is_array = pbs_id_lacks_tasks(entry->id);
    const struct slice own = type == 'Q' ? keys->qtime : type == 'S' ? keys->start : keys->end;
    const int64_t stamp_s = stamp_time(&r->clock, frame->stamp, pbs_epoch_s(own));
    entry->user = pbs_text(arena, keys->user);
    entry->name = pbs_text(arena, keys->name);
    entry->account = pbs_text(arena, keys->account);
    entry->partition = pbs_text(arena, keys->queue);
    entry->submit_s = pbs_epoch_s(keys->ctime);
    entry->cpu_count = pbs_count(keys->ncpus);
    if (type == 'Q' || (is_array && type == 'S')) {
        pbs_set_state(entry, "PENDING", JOB_PHASE_PENDING);
        entry->submit_s = entry->submit_s != MISSING ? entry->submit_s : stamp_s;
    } else {
        read_run(arena, frame, keys, stamp_s, entry);
    }
    if (is_array)
        pbs_id_set_tasks(arena, keys->array_indices, entry);
    if (is_array || type == 'Q') {
        entry->start_s = MISSING;
        pbs_set_no_nodes(entry);
    }
}

static void read_removal(struct reader *r, const struct frame *frame, struct job_record *entry)
{
    const char type = frame->type;
    pbs_set_state(entry,
                  type == 'D'   ? PBS_DELETED
                  : type == 'A' ? PBS_ABORTED
                                : PBS_MOVED,
                  JOB_PHASE_FAILED);
    pbs_set_no_nodes(entry);
    entry->end_s = stamp_time(&r->clock, frame->stamp, MISSING);
}

/* Most jobs are queued, run and end on one day, and so need only their last entry. */
static bool repeats(const struct job_record *entry, const struct job_record *earlier)
{
    if (!entry->user || !earlier->user || strcmp(entry->user, earlier->user) != 0 ||
        entry->submit_s == MISSING || entry->submit_s != earlier->submit_s)
        return false;
    return earlier->phase == JOB_PHASE_PENDING ||
           (earlier->phase == JOB_PHASE_RUNNING && earlier->start_s == entry->start_s);
}

static void add_held(struct reader *r)
{
    struct arena *arena = &r->batch_arena;
    const struct job_record *entry = &r->held;
    if (!entry->id)
        return;
    const struct slice id =
        slice_of(arena_printf(arena, "%s.%s", entry->id, entry->server ? entry->server : ""));
    const size_t at = map_intern(arena, &r->ids, id, r->latest.count);
    if (at == r->latest.count)
        vec_push(arena, &r->latest);
    else if (job_id_of(entry->id).kind != JOB_ID_RANGE &&
             repeats(entry, &r->batch.items[r->latest.items[at]]))
        r->batch.items[r->latest.items[at]].id = NULL;
    r->latest.items[at] = r->batch.count;
    *vec_push(arena, &r->batch) = *entry;
    r->held.id = NULL;
}

static int give_batch(struct reader *r, struct error *err)
{
    add_held(r);
    vec_each(const struct job_record, entry, &r->batch)
        if (entry->id && r->sink.take(r->sink.context, entry, err) < 0)
            return -1;
    arena_free(&r->batch_arena);
    r->batch = (struct job_records){ 0 };
    r->ids = (struct map){ 0 };
    memset(&r->latest, 0, sizeof r->latest);
    r->batch_bytes = 0;
    return 0;
}

/* Lines. */

static void reject(struct reader *r, bool is_loss, const char *why)
{
    input_reject(r->in, "%s", why);
    if (r->in->rejected == 1)
        r->in->first_rejected.number = r->line_number;
    r->in->has_lost_records |= is_loss;
}

/* A title or a message takes no job with it. */
static bool may_be_record(struct slice line)
{
    return slice_cut(line, ";", NULL, &line) && slice_cut(line, ";", NULL, NULL);
}

static void read_record(struct reader *r, const struct frame *frame)
{
    struct job_record entry = job_record_blank();
    if (!strchr("QSERDAM", frame->type))
        return;
    if (!pbs_id_set(&r->batch_arena, frame->id, &entry)) {
        if (frame->id.size == 0 || !isalpha((unsigned char)*frame->id.data)) /* or a reservation */
            reject(r, true, "the record's job id cannot be read");
        return;
    }
    if (strchr("DAM", frame->type)) {
        read_removal(r, frame, &entry);
    } else {
        const struct pbs_keys keys = pbs_keys_read(frame->text);
        const bool is_torques = frame->type == 'Q' ? slice_starts(frame->text, "queue=")
                                                   : frame->type == 'R' && frame->text.size == 0;
        if (keys.user.size == 0 && !is_torques) {
            reject(r, true, "the record does not start with its user");
            return;
        }
        if (keys.is_ambiguous)
            reject(r, true, "a value in the record imitates its keys, which are left out");
        read_keyed(r, frame, &keys, &entry);
    }
    r->held = entry;
}

/* 1 with the line that is `distance` lines past the next one. It lasts until next_line(). */
static int look_ahead(struct reader *r, size_t distance, struct slice *line, struct error *err)
{
    if (r->ahead_at + distance == r->ahead.count) {
        const int more = input_line(r->in, line, err);
        if (more <= 0)
            return more;
        *vec_push(&r->line_arena, &r->ahead) =
            (struct line){ { slice_dup(&r->line_arena, *line), line->size }, r->in->line };
    }
    *line = r->ahead.items[r->ahead_at + distance].text;
    return 1;
}

static int next_line(struct reader *r, struct slice *line, struct error *err)
{
    if (r->ahead_at < r->ahead.count) {
        r->line_number = r->ahead.items[r->ahead_at].number;
        *line = r->ahead.items[r->ahead_at++].text;
        return 1;
    }
    arena_free(&r->line_arena);
    memset(&r->ahead, 0, sizeof r->ahead);
    r->ahead_at = 0;
    r->line_number = r->in->line + 1;
    return input_line(r->in, line, err);
}

/* A record that stops within a value has either been cut, or has a newline in that value. In the
 * second case a later line holds its rest, and all the lines up to that one are the user's text,
 * however much they look like records. This adds them to the record. */
static int add_rest(struct reader *r, struct pbs_rest rest, struct frame *frame, struct error *err)
{
    struct out text = out_to_memory(&r->line_arena);
    out_bytes(&text, frame->text.data, frame->text.size);
    frame->id.data = slice_dup(&r->line_arena, frame->id);
    frame->text = out_contents(&text);
    for (size_t count = 1, size = 0; count < MAX_RECORD_LINES && size < INPUT_MAX_LINE; count++) {
        struct slice line;
        struct frame next;
        const int more = look_ahead(r, count - 1, &line, err);
        r->may_go_on |= more == 0;
        if (more <= 0)
            return more;
        size += line.size;
        read_frame(line, &next);
        if (!pbs_keys_is_rest(rest, line, next.type, next.text))
            continue;
        for (; count > 0; count--) {
            line = r->ahead.items[r->ahead_at++].text;
            if (read_frame(line, &next))
                reject(r, true, "a value in the record holds what looks like another record");
            out_char(&text, '\n');
            out_bytes(&text, line.data, line.size);
        }
        frame->text = out_contents(&text);
        break;
    }
    return 0;
}

/* The end of a value that nothing was seen to open shows that the line before it was a part of
 * that value, or of its user's own record. */
static int read_line(struct reader *r, struct slice line, struct error *err)
{
    struct frame frame;
    struct pbs_rest rest;
    if (!read_frame(line, &frame)) {
        if (pbs_keys_ends_value(line)) {
            reject(r, true, "the line ends a value, so the record before it is a user's text");
            r->held.id = NULL;
        } else if (!slice_has_only(line, " \t;,")) {
            reject(r, may_be_record(line), "expected MM/DD/YYYY HH:MM:SS;TYPE;ID;TEXT");
        }
        return 0;
    }
    add_held(r);
    if (r->batch_bytes >= BATCH_BYTES && give_batch(r, err) < 0)
        return -1;
    r->has_records = true;
    r->batch_bytes += line.size;
    if (pbs_keys_stop_short(frame.type, frame.text, &rest) && add_rest(r, rest, &frame, err) < 0)
        return -1;
    read_record(r, &frame);
    return 0;
}

int pbs_accounting_read(struct input *in, struct job_sink sink, struct out *state,
                        struct error *err)
{
    CLEANUP(reader_free) struct reader r = { in, sink, { MISSING, MISSING } };
    r.has_records = out_contents(state).size == sizeof r.clock;
    if (r.has_records)
        memcpy(&r.clock, out_contents(state).data, sizeof r.clock);

    struct slice line;
    int more;
    while ((more = next_line(&r, &line, err)) > 0)
        if (read_line(&r, line, err) < 0)
            return -1;
    if (more < 0 || give_batch(&r, err) < 0)
        return -1;
    if (!r.has_records && in->rejected > 0)
        return input_fail_empty(in, "PBS accounting records", err);
    if (slice_trim(in->unfinished).size > 0)
        reject(&r, true, "the last line has no line feed, so it may be cut short");

    state->next = state->buffer;
    out_bytes(state, &r.clock, sizeof r.clock);
    return r.has_records && !r.may_go_on;
}
