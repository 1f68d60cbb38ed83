#include "fs/workers/worker.h"

#include "cache/entry.h"
#include "cache/index.h"
#include "common/number.h"
#include "fs/workers/wire.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define IDLE_CHECK_MS 2000

/* This is global because the out-of-memory handler takes no argument. A process is one worker. */
static struct worker {
    int socket;
    const struct config *config;
    struct shared_state *shared;
    struct worker_slot *slot;
    struct question question;
    struct reply reply;
} self;

static int fail_hung(const char *source_id, const char *place, struct error *err)
{
    return fail(err, ETIMEDOUT,
                "%s: %s gave no answer within %s; see to its server or file system, or raise "
                "source_timeout",
                source_id, error_path(place).text,
                human_duration((double)self.config->source_timeout_ms / 1000).text);
}

static bool has_hung(uint64_t source_id)
{
    for (size_t i = 0; i < MAX_HUNG_SOURCES; i++)
        if (self.question.hung_sources[i] == source_id)
            return true;
    return false;
}

/* Only a share of the workers may wait for one source. A worker records the source before it counts
 * the others, so two cannot both take the last place. Both may back off, and are then retried. */
static int claim_source(uint64_t source_id, const char *name, const char *place, struct error *err)
{
    if (has_hung(source_id))
        return fail_hung(name, place, err);
    self.slot->source_id = source_id;
    int64_t others = 0;
    bool is_stuck = false;
    for (size_t i = 0; i < MIN(self.shared->slots_in_use, WORKER_SLOTS); i++) {
        const struct worker_slot *slot = &self.shared->slots[i];
        if (slot != self.slot && slot->source_id == source_id && !slot->is_working) {
            others++;
            is_stuck |= slot->is_stuck;
        }
    }
    if (!is_stuck && others < source_share(self.config)) {
        snprintf(self.slot->source_key, sizeof self.slot->source_key, "%s", name);
        return 0;
    }
    self.slot->source_id = 0;
    if (!is_stuck)
        self.reply.busy_source = source_id;
    return fail_hung(name, place, err);
}

static int enter_source(UNUSED void *context, const char *name, const char *place,
                        struct error *err)
{
    if (self.reply.busy_source)
        return fail(err, ETIMEDOUT, "put off"); /* nobody will read this answer */
    const uint64_t source_id = hash_bytes(slice_of(name), 0) | 1;
    if (source_id != self.slot->source_id && claim_source(source_id, name, place, err) < 0)
        return -1;
    const size_t size = strnlen(place, sizeof self.slot->place - 1);
    if (strncmp(self.slot->place, place, size) != 0 || self.slot->place[size])
        self.slot->moves++;
    *(char *)mempcpy(self.slot->place, place, size) = '\0';
    self.slot->steps++;
    return 0;
}

static void exit_out_of_memory(void)
{
    static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_exiting))
        pause(); /* another thread is about to end us */
    reply_clear(&self.reply);
    self.reply.is_last = true;
    error_set(&self.reply.status.err, EFBIG,
              "%s%sneeds more than the %s of memory that a worker may use; ask for less, or raise "
              "worker_memory",
              self.slot->source_id ? error_path(self.slot->place).text : "",
              self.slot->source_id ? ": " : "",
              human_bytes((double)self.config->worker_memory_bytes).text);
    reply_add_text(&self.reply, "");
    wire_send_reply(self.socket, &self.reply, -1);
    _exit(1);
}

static void set_up_process(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "tokiofs-worker");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(077);
    arena_on_exhaustion(exit_out_of_memory);
#ifndef TOKIOFS_SANITIZE /* ASan's shadow alone is terabytes, and its malloc is its own */
    const rlim_t cap = (rlim_t)self.config->worker_memory_bytes;
    setrlimit(RLIMIT_DATA, &(struct rlimit){ cap, cap });
    /* Each request frees all it took; handing that back every time would double its cost. */
    mallopt(M_TRIM_THRESHOLD, 8 * MIB);
    mallopt(M_MMAP_THRESHOLD, 2 * MIB);
#endif
}

static int serve_one(const struct answer_context *context)
{
    AUTO_ARENA struct arena arena = { 0 };
    reply_clear(&self.reply);
    const struct answer answer = answer_question(&arena, context, self.question.kind,
                                                 self.question.path, self.question.held);
    AUTO_CLOSE int fd = answer.fd;
    self.slot->source_id = 0;

    self.reply.status = answer.status;
    reply_add_text(&self.reply, answer.target ? answer.target : "");
    for (size_t i = 0; i < answer.notes.count; i++)
        reply_add_text(&self.reply, answer.notes.items[i]);
    return wire_send_reply(self.socket, &self.reply, fd);
}

/* An index that has been removed holds its disk until every worker has closed it. */
static bool await_question(struct cache *cache)
{
    struct pollfd socket = { self.socket, POLLIN };
    while (index_close_removed(cache) && poll(&socket, 1, IDLE_CHECK_MS) == 0)
        continue;
    return wire_receive_question(self.socket, &self.question) > 0;
}

static _Noreturn void die(struct error *err)
{
    fprintf(stderr, "tokiofs: worker: %s\n", error_unmark(err->text));
    _exit(1);
}

void worker_serve(int socket, const struct config *config, struct shared_state *shared, size_t slot)
{
    self.socket = socket;
    self.config = config;
    self.shared = shared;
    self.slot = &shared->slots[slot];
    set_up_process();

    struct error err;
    struct cache *cache = cache_open(config->cache_dir, config->cache_size_bytes, &err);
    if (!cache)
        die(&err);
    drafts_remove_abandoned(cache);
    const struct answer_context context = { config, cache, shared, enter_source };
    while (await_question(cache) && serve_one(&context) == 0)
        continue;
    cache_close(&cache);
    exit(0);
}

void worker_main(const char *slot_text)
{
    struct arena arena = { 0 };
    struct config_origin origin;
    struct error err = { EINVAL, "only the daemon can start one" };
    uint64_t slot;
    if (!slice_to_u64(slice_of(slot_text), &slot) || slot >= WORKER_SLOTS ||
        fcntl(WORKER_SOCKET_FD, F_SETFD, FD_CLOEXEC) < 0 ||
        wire_unpack_origin(&arena, WORKER_CONFIG_FD, &origin, &err) < 0)
        die(&err);
    struct shared_state *shared = shared_state_attach(WORKER_SHARED_FD, &err);
    const struct config *config = shared ? config_load(&origin, &err) : NULL;
    if (!config)
        die(&err);
    arena_free(&arena);
    close(WORKER_SHARED_FD);
    close(WORKER_CONFIG_FD);
    config_use(config);
    worker_serve(WORKER_SOCKET_FD, config, shared, slot);
}
