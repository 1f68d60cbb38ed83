#include "resolvers/request/lookup.h"

#include "resolvers/request/dependencies.h"

#include <inttypes.h>

/* The source, the kind and the numbers, and then each text after its size with a NUL, or a 0. */
static const char *encode(struct arena *arena, const struct source *source,
                          const struct lookup *lookup)
{
    struct out out = out_to_memory(arena);
    out_printf(&out, "%s %zu ", source->name, lookup->kind);
    for (size_t i = 0; i < COUNT_OF(lookup->numbers); i++)
        out_printf(&out, "%" PRIu64 " ", (uint64_t)lookup->numbers[i]);
    for (size_t i = 0; i < COUNT_OF(lookup->texts); i++) {
        const char *text = lookup->texts[i];
        out_printf(&out, "%zu %s", text ? strlen(text) + 1 : 0, text ? text : "");
    }
    return slice_dup(arena, out_contents(&out));
}

static bool take_number(struct slice *rest, uint64_t *number)
{
    struct slice word;
    return slice_field(rest, ' ', &word) && slice_to_u64(word, number);
}

static bool decode(struct arena *arena, struct slice rest, struct lookup *lookup)
{
    struct slice source;
    uint64_t number;
    if (!slice_field(&rest, ' ', &source) || !take_number(&rest, &number))
        return false;
    *lookup = (struct lookup){ (size_t)number };
    for (size_t i = 0; i < COUNT_OF(lookup->numbers); i++) {
        if (!take_number(&rest, &number))
            return false;
        lookup->numbers[i] = (int64_t)number;
    }
    for (size_t i = 0; i < COUNT_OF(lookup->texts); i++) {
        if (!take_number(&rest, &number) || number > rest.size + 1)
            return false;
        if (number > 0) {
            lookup->texts[i] = slice_dup(arena, slice_head(rest, number - 1));
            rest = slice_from(rest, number - 1);
        }
    }
    return true;
}

/* What one lookup depended on and gave. */
struct outcome {
    struct arena arena;
    struct dependencies deps;
    struct notes notes;
    uint64_t digest;
};

static void outcome_free(struct outcome *outcome)
{
    arena_free(&outcome->arena);
}

/* Lookups share locals of their own: the rest of the request must not use what they have read, as
 * it would not come to depend on that. */
static struct request_slots *locals_of_lookups(struct request *req)
{
    void **locals = request_handle(req, "locals of lookups");
    if (!*locals)
        *locals = arena_new(req->arena, struct request_slots);
    return *locals;
}

/* A loss of records is part of the digest, because the file itself tells of it. */
static int ask(struct request *req, const struct source *source, const struct lookup *lookup,
               void *result, struct outcome *outcome, struct error *err)
{
    const struct request outer = *req;
    outcome->deps = NO_DEPS(&outcome->arena);
    req->deps = &outcome->deps;
    req->notes = (struct notes){ &outcome->arena };
    req->locals = locals_of_lookups(req);
    const int status = source->lookups[lookup->kind](req, lookup, result, &outcome->digest, err);
    outcome->notes = req->notes;
    *req = outer;

    outcome->digest = hash_bytes(SLICE_OF_OBJECT(status), outcome->digest);
    outcome->digest = hash_bytes(slice_of(notes_loss(&outcome->notes)), outcome->digest);
    req->deps->recheck_ms =
        MIN(req->deps->recheck_ms, MIN(outcome->deps.recheck_ms, outcome->deps.expires_ms));
    return status;
}

/* A file that is known to have changed stays, so that the answer is made again. */
static bool is_set_aside(const struct dependency *dependency)
{
    return dependency->kind != DEPENDS_ON_CHANGED;
}

int request_lookup(struct request *req, const struct source *source, const struct lookup *lookup,
                   void *result, struct error *err)
{
    CLEANUP(outcome_free) struct outcome outcome = { 0 };
    const int status = ask(req, source, lookup, result, &outcome, err);
    if (status >= 0) {
        deps_drop(&outcome.deps, is_set_aside);
        outcome.deps.expires_ms = outcome.deps.retry_ms;
        deps_add_lookup(req->deps, source->name, encode(&outcome.arena, source, lookup),
                        outcome.digest);
    }
    deps_merge(req->deps, &outcome.deps);
    notes_merge(&req->notes, &outcome.notes);
    return status;
}

static const struct source *source_with(const char *name, size_t kind)
{
    for (size_t i = 0; sources[i]; i++)
        if (strcmp(sources[i]->name, name) == 0)
            return kind < sources[i]->lookup_count ? sources[i] : NULL;
    return NULL;
}

bool lookup_is_current(struct request *req, const struct dependency *dependency)
{
    struct lookup lookup;
    if (!decode(req->arena, slice_of(dependency->path), &lookup))
        return false;
    const struct source *source = source_with(dependency->source, lookup.kind);
    CLEANUP(outcome_free) struct outcome outcome = { 0 };
    struct error ignored;
    if (!source || ask(req, source, &lookup, NULL, &outcome, &ignored) < 0 ||
        outcome.digest != dependency->digest)
        return false;
    notes_merge(&req->notes, &outcome.notes);
    return true;
}
