/* A file's content: from the cache if all that it rests on is unchanged, or else made afresh. */
#include "cache/entry.h"
#include "common/number.h"
#include "fs/visit.h"
#include "resolvers/request/dependencies.h"

#include <inttypes.h>
#include <sys/statvfs.h>

static const char *key_of(const struct view *view)
{
    return arena_printf(view->arena, "%016" PRIx64 " file %s", view->req->config->digest,
                        view->path);
}

static struct file_version version_of(const struct entry *entry, const struct dependencies *deps)
{
    return (struct file_version){ entry->size, deps->mtime_s, entry->crc, .is_known = true };
}

/* An entry's label is this, and then its basis. */
struct label_head {
    uint64_t identity;
    uint64_t owner;
};

static int identify(struct visit *visit, struct error *err)
{
    struct view *view = &visit->view;
    if (!view->route->identify)
        return 0;
    visit->identity = hash_bytes(SLICE_OF_OBJECT(view->window), 0);
    if (visit_find_owner(visit, err) < 0 || view->route->identify(view, &visit->identity, err) < 0)
        return -1;
    visit->identity = hash_bytes(SLICE_OF_OBJECT(view->owner), visit->identity);
    return 0;
}

static bool is_version(struct file_version a, struct file_version b)
{
    return file_version_has_same_bytes(a, b) && a.mtime_s == b.mtime_s;
}

/* Whoever holds the edition has its content and has heard its warnings. */
static bool recall(struct visit *visit, struct entry *entry, struct file_version held,
                   struct answer *answer)
{
    struct view *view = &visit->view;
    struct request *req = view->req;
    struct label_head head;
    struct dependencies deps;
    struct names notes = { 0 };
    if (view->route->is_volatile || !entry_find(req->cache, view->arena, key_of(view), entry) ||
        !deps_decode(view->arena, slice_from(entry->label, sizeof head), &deps, &notes))
        return false;
    memcpy(&head, entry->label.data, sizeof head);
    const struct file_version version = version_of(entry, &deps);
    if (head.identity != visit->identity || (held.is_known && !is_version(held, version)) ||
        !deps_is_current(req, &deps) || (!held.is_known && !entry_verify(entry)))
        return false;

    entry_touch(entry);
    view->owner = (uid_t)head.owner;
    req->deps->expires_ms = MIN(req->deps->expires_ms, deps.expires_ms);
    for (size_t i = 0; i < notes.count && !held.is_known; i++)
        request_note(req, "%s", notes.items[i]);
    answer->status.version = version;
    return true;
}

static void keep(struct visit *visit, struct draft *draft, struct entry entry)
{
    const struct view *view = &visit->view;
    struct dependencies deps = *view->req->deps;
    if (view->route->identify) {
        deps.dependencies.count = 0;
        deps.expires_ms = deps.doubt_ms;
    }
    struct out label = out_to_memory(view->arena);
    out_bytes(&label, &(struct label_head){ visit->identity, view->owner },
              sizeof(struct label_head));
    deps_encode(&deps, &view->req->notes.lines, &label);
    entry.label = out_contents(&label);
    draft_keep(view->req->cache, draft, key_of(view), &entry);
}

bool visit_recheck(struct visit *visit, struct file_version held, struct answer *answer)
{
    AUTO_ENTRY struct entry entry = NO_ENTRY;
    struct error ignored;
    return identify(visit, &ignored) == 0 && recall(visit, &entry, held, answer);
}

static int write_table(struct visit *visit, struct out *out, struct error *err)
{
    const struct route *route = visit->view.route;
    struct csv csv = { out, visit->match.time_style };
    if (route->columns) {
        csv_names(&csv, route->columns);
        csv_end_row(&csv);
    }
    if (route->table(&visit->view, &csv, err) < 0)
        return -1;
    if (csv.is_ragged || csv.cells)
        return fail(err, EIO, "a fault in tokiofs made rows of unequal width; please report it");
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
    json_end(&json);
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

static int fill(struct visit *visit, struct draft *draft, struct entry *entry, struct error *err)
{
    struct view *view = &visit->view;
    if (view->route->build)
        return build(view, draft, entry, err);

    struct out out = out_to_fd(view->arena, draft->fd, view->req->config->max_file_bytes);
    const int result = view->route->table      ? write_table(visit, &out, err)
                       : view->route->document ? write_document(view, &out, err)
                                               : view->route->text(view, &out, err);
    if (result < 0 || out_flush(&out, err) < 0)
        return -1;
    entry->size = out.flushed;
    entry->crc = out.crc;
    return 0;
}

/* Libraries tell of a full disk in their own ways, so ask the disk. A quota shows only in
 * a write. */
static bool has_no_room(const struct draft *draft)
{
    struct statvfs disk;
    const off_t end = lseek(draft->fd, 0, SEEK_END);
    if (pwrite(draft->fd, "", 1, end + 64 * KIB) != 1)
        return true;
    return fstatvfs(draft->fd, &disk) == 0 && disk.f_bavail * disk.f_frsize < (uint64_t)MIB;
}

/* Decides whether a failure is worth another attempt. */
static int after_failure(struct request *req, struct draft *draft, bool *avoid_cache,
                         struct error *err)
{
    if (err->code == EIO && draft->is_in_cache && has_no_room(draft)) {
        draft_close(draft);
        cache_trim(req->cache, 0);
        *avoid_cache = true;
        err->code = TRY_AGAIN;
    } else if (err->code == EIO && deps_check(req, req->deps, NULL) != DEPS_SAME) {
        err->code = TRY_AGAIN; /* it may have been caught in mid-write */
    }
    return -1;
}

/* A busy log may never hold still, but what was read of one that only grows is whole and right. */
static int check_stillness(struct request *req, unsigned attempt, struct error *err)
{
    const char *culprit = "a source";
    const enum deps_state state = deps_check(req, req->deps, &culprit);
    if (state == DEPS_SAME || (state == DEPS_GREW && attempt > 1))
        return state == DEPS_SAME;
    return fail(err, TRY_AGAIN, "%s kept changing while it was read; try again",
                error_path(culprit).text);
}

int visit_render(struct visit *visit, unsigned attempt, bool *avoid_cache, struct answer *answer,
                 struct error *err)
{
    struct view *view = &visit->view;
    struct request *req = view->req;
    if (identify(visit, err) < 0)
        return -1;
    AUTO_ENTRY struct entry kept = NO_ENTRY;
    if (recall(visit, &kept, (struct file_version){ 0 }, answer)) {
        answer->status.was_in_cache = true;
        answer->fd = take_fd(&kept.fd);
        return 0;
    }

    AUTO_DRAFT struct draft draft = NO_DRAFT;
    struct entry entry = NO_ENTRY;
    const bool is_volatile = view->route->is_volatile;
    if (visit_find_owner(visit, err) < 0 || visit_confirm(visit, err) < 0 ||
        draft_begin(req->cache, view->arena, *avoid_cache, &draft, err) < 0 ||
        fill(visit, &draft, &entry, err) < 0)
        return after_failure(req, &draft, avoid_cache, err);
    const int held_still = is_volatile ? 0 : check_stillness(req, attempt, err);
    if (held_still < 0)
        return -1;

    if (req->deps->mtime_s == MISSING || is_volatile)
        req->deps->mtime_s = req->now_s;
    if (is_volatile)
        req->deps->expires_ms = 0;
    if (held_still && !req->deps->is_uncacheable && !req->cache->index_was_damaged)
        keep(visit, &draft, entry);
    answer->status.was_rendered = !is_volatile;
    answer->status.version = version_of(&entry, req->deps);
    answer->fd = take_fd(&draft.fd);
    return 0;
}
