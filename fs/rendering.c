/* Gives a file's content: from the cache if its dependencies are unchanged, or else rendered. */
#include "cache/entry.h"
#include "cache/trim.h"
#include "common/number.h"
#include "fs/route_call.h"
#include "resolvers/request/dependencies.h"

#include <inttypes.h>

static const char *key_of(const struct view *view)
{
    return arena_printf(view->arena, "%016" PRIx64 " file %s", view->req->config->digest,
                        view->path);
}

static struct file_version version_of(const struct entry *entry, const struct dependencies *deps)
{
    return (struct file_version){ entry->size, deps->mtime_s, entry->crc, .is_known = true };
}

/* A cache entry's label is this struct, followed by the encoded dependencies. */
struct label_head {
    uint64_t owner;
};

static bool is_version(struct file_version a, struct file_version b)
{
    return file_version_has_same_bytes(a, b) && a.mtime_s == b.mtime_s;
}

/* A caller that holds a version already has its content and its warnings, so those are skipped. */
static bool find_cached(struct route_call *call, struct entry *entry, struct file_version held,
                        struct answer *answer)
{
    struct view *view = &call->view;
    struct request *req = view->req;
    struct label_head head;
    struct dependencies deps;
    struct names notes = { 0 };
    if (view->route->is_volatile || !entry_find(req->cache, view->arena, key_of(view), entry) ||
        !deps_decode(view->arena, slice_from(entry->label, sizeof head), &deps, &notes))
        return false;
    memcpy(&head, entry->label.data, sizeof head);
    const struct file_version version = version_of(entry, &deps);
    if (entry->size > req->config->max_file_bytes ||
        (held.is_known && !is_version(held, version)) || !deps_is_current(req, &deps) ||
        (!held.is_known && !entry_verify(entry)))
        return false;

    entry_touch(entry);
    view->owner = (uid_t)head.owner;
    req->deps->expires_ms = MIN(req->deps->expires_ms, deps.expires_ms);
    for (size_t i = 0; i < notes.count && !held.is_known; i++)
        request_note(req, "%s", notes.items[i]);
    answer->status.version = version;
    return true;
}

static void store_in_cache(struct route_call *call, struct draft *draft, struct entry entry)
{
    const struct view *view = &call->view;
    struct out label = out_to_memory(view->arena);
    out_bytes(&label, &(struct label_head){ view->owner }, sizeof(struct label_head));
    deps_encode(view->req, view->req->deps, &label);
    entry.label = out_contents(&label);
    if (!draft_keep(view->req->cache, draft, key_of(view), &entry))
        request_note(view->req, "not kept, as the cache %s is full or cannot be written",
                     view->req->cache->dir);
}

bool route_call_recheck(struct route_call *call, struct file_version held, struct answer *answer)
{
    AUTO_ENTRY struct entry entry = NO_ENTRY;
    return find_cached(call, &entry, held, answer);
}

static const char *loss_of(const struct view *view)
{
    return view->route->notes_loss ? notes_loss(&view->req->notes) : NULL;
}

static int write_table(struct route_call *call, struct out *out, struct error *err)
{
    const struct route *route = call->view.route;
    struct csv csv = { out, call->match.time_style };
    if (route->columns && !route->writes_header) {
        csv_names(&csv, route->columns);
        csv.last_cell = route->notes_loss ? "notes" : NULL;
        csv_end_row(&csv);
    }
    const char *loss = loss_of(&call->view);
    if (route->notes_loss)
        csv.last_cell = loss ? loss : "";
    if (route->table(&call->view, &csv, err) < 0)
        return -1;
    if (csv.is_ragged || csv.cells)
        return fail(err, EIO, "a fault in tokiofs made rows of unequal width; please report it");
    if (loss && csv.rows <= 1)
        return fail(err, EIO, "it would have no rows, but its source is %s", loss);
    return 0;
}

static int write_document(struct view *view, struct out *out, struct error *err)
{
    struct json json = { out };
    json_object(&json, NULL);
    if (view->route->document(view, &json, err) < 0)
        return -1;
    if (json.depth != 1)
        return fail(err, EIO, "a fault in tokiofs left a bracket open; please report it");
    if (loss_of(view))
        json_text(&json, "notes", loss_of(view));
    json_end(&json);
    return 0;
}

static int write_text(struct view *view, struct out *out, struct error *err)
{
    if (view->route->text(view, out, err) < 0)
        return -1;
    if (loss_of(view))
        out_printf(out, "This file is %s\n", loss_of(view));
    return 0;
}

static int build(struct view *view, struct draft *draft, struct entry *entry, struct error *err)
{
    const int64_t limit = view->req->config->max_file_bytes;
    if (view->route->build(view, draft->path, err) < 0 || draft_measure(draft, entry, err) < 0)
        return -1;
    if (entry->size > limit)
        return fail(err, EFBIG, "the file would pass the limit of %s; raise max_file_size",
                    human_bytes((double)limit).text);
    return 0;
}

static int write_content(struct route_call *call, struct draft *draft, struct entry *entry,
                         struct error *err)
{
    struct view *view = &call->view;
    if (view->route->build)
        return build(view, draft, entry, err);

    draft_drop_path(draft);
    const bool knew_of_loss = loss_of(view);
    struct out out = out_to_fd(view->arena, draft->fd, view->req->config->max_file_bytes);
    const int result = view->route->table      ? write_table(call, &out, err)
                       : view->route->document ? write_document(view, &out, err)
                                               : write_text(view, &out, err);
    if (result < 0 || out_flush(&out, err) < 0)
        return -1;
    if (view->route->table && !knew_of_loss && loss_of(view)) { /* every row must say so */
        if (ftruncate(draft->fd, 0) < 0 || lseek(draft->fd, 0, SEEK_SET) < 0)
            return fail_errno(err, "cannot write to the cache");
        return write_content(call, draft, entry, err);
    }
    entry->size = out.flushed;
    entry->crc = out.crc;
    return 0;
}

/* Changes the code to TRY_AGAIN if another attempt may succeed. Returns -1. */
static int mark_retryable(struct request *req, struct draft *draft, bool *avoid_cache,
                          struct error *err)
{
    if (err->code == EIO && draft->is_in_cache && draft_is_out_of_space(draft)) {
        draft_close(draft);
        drafts_remove_abandoned(req->cache);
        cache_trim(req->cache, 0);
        *avoid_cache = true;
        err->code = TRY_AGAIN;
    } else if (err->code == EIO && deps_check(req, req->deps, NULL) != DEPS_SAME) {
        err->code = TRY_AGAIN; /* a source may have been read while it was being written */
    }
    return -1;
}

/* Returns 1 if no source changed during the render. A busy log may never stop growing, but what was
 * read of it is still right, so from the second attempt on, growth gives 0 and not a failure. */
static int check_unchanged(struct request *req, unsigned attempt, struct error *err)
{
    const char *changed = "a source";
    const enum deps_state state = deps_check(req, req->deps, &changed);
    if (state == DEPS_SAME || (state == DEPS_GREW && attempt > 1))
        return state == DEPS_SAME;
    return fail(err, TRY_AGAIN, "%s kept changing while it was read; try again",
                error_path(changed).text);
}

int route_call_render(struct route_call *call, unsigned attempt, bool *avoid_cache,
                      struct answer *answer, struct error *err)
{
    struct view *view = &call->view;
    struct request *req = view->req;
    AUTO_ENTRY struct entry cached = NO_ENTRY;
    if (find_cached(call, &cached, (struct file_version){ 0 }, answer)) {
        answer->status.was_in_cache = true;
        answer->fd = take_fd(&cached.fd);
        return 0;
    }

    AUTO_DRAFT struct draft draft = NO_DRAFT;
    struct entry entry = NO_ENTRY;
    const bool is_volatile = view->route->is_volatile;
    if (route_call_find_owner(call, err) < 0 || route_call_check_exists(call, err) < 0 ||
        draft_begin(req->cache, view->arena, *avoid_cache, &draft, err) < 0 ||
        write_content(call, &draft, &entry, err) < 0)
        return mark_retryable(req, &draft, avoid_cache, err);
    const int is_unchanged = is_volatile ? 0 : check_unchanged(req, attempt, err);
    if (is_unchanged < 0)
        return -1;

    if (req->deps->mtime_s == MISSING || is_volatile)
        req->deps->mtime_s = req->now_s;
    if (is_volatile)
        req->deps->expires_ms = 0;
    if (is_unchanged && !req->deps->is_uncacheable && !req->cache->index_was_damaged)
        store_in_cache(call, &draft, entry);
    answer->status.was_rendered = !is_volatile;
    answer->status.version = version_of(&entry, req->deps);
    answer->fd = take_fd(&draft.fd);
    return 0;
}
