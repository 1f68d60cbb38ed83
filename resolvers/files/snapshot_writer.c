#include "resolvers/files/snapshot_writer.h"

#include "common/files.h"

#include <ctype.h>
#include <fcntl.h>

/* Configs. */

const struct value *value_member(const struct value *object, const char *key)
{
    const struct value *last = NULL;
    for (size_t i = 0; object && i < object->members.count; i++)
        if (slice_is_nocase(slice_of(object->members.items[i].key), key))
            last = &object->members.items[i];
    return last && last->kind != VALUE_NULL ? last : NULL;
}

const struct value *snapshot_site_value(const struct snapshot *snapshot, const char *key)
{
    struct request *req = snapshot->req;
    const struct config_origin *origin = &req->config->origin;
    void **root = request_local(req, "config file");
    struct error ignored; /* it has been parsed before */
    if (!*root && origin->path)
        value_parse(req->arena, origin->text, origin->path,
                    *root = arena_new(req->arena, struct value), &ignored);
    return value_member(*root, key);
}

struct value *snapshot_member(struct snapshot *snapshot, struct value *parent, const char *key,
                              enum value_kind kind)
{
    vec_each(struct value, member, &parent->members)
        if (key && strcmp(member->key, key) == 0)
            return member;
    struct value *member = vec_push(snapshot->req->arena, &parent->members);
    *member = (struct value){ kind, key };
    return member;
}

void snapshot_set(struct snapshot *snapshot, struct value *parent, const char *key,
                  const char *text)
{
    snapshot_member(snapshot, parent, key, VALUE_SCALAR)->text = text;
}

void snapshot_add_template(struct snapshot *snapshot, const char *key, const char *name,
                           const char *pattern)
{
    struct value *list = snapshot_member(snapshot, &snapshot->config, key, VALUE_LIST);
    vec_each(const struct value, item, &list->members) {
        const struct value *leaf = item->members.count ? item->members.items : item;
        if (slice_equal(slice_of(leaf->key), slice_of(name)) && strcmp(leaf->text, pattern) == 0)
            return;
    }
    if (name)
        list = snapshot_member(snapshot, list, NULL, VALUE_OBJECT);
    snapshot_set(snapshot, list, name, pattern);
}

/* Files. */

const char *snapshot_component(struct snapshot *snapshot, const char *name)
{
    struct out out = out_to_memory(snapshot->req->arena);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        out_printf(&out, isalnum(*c) || *c == '-' || *c == '_' ? "%c" : "+%02x", *c);
    return *name ? out_contents(&out).data : "+";
}

const char *snapshot_path(struct snapshot *snapshot, const char *place, struct error *err)
{
    const char *path = snapshot_text(snapshot, "%s/%s", snapshot->folder, place);
    if (strstr(place, "/../")) {
        error_set(err, EINVAL, "%s would lie outside the snapshot; write its template without ..",
                  place);
        return NULL;
    }
    return make_folders_for(path, 0700, err) < 0 ? NULL : path;
}

void snapshot_count(struct snapshot *snapshot, const char *path)
{
    struct stat st;
    if (stat(path, &st) == 0) {
        snapshot->file_count++;
        snapshot->bytes += st.st_size;
    }
}

static int create(struct snapshot *snapshot, const char *place, const char **path,
                  struct error *err)
{
    if (!(*path = snapshot_path(snapshot, place, err)))
        return -1;
    const int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? fail_errno(err, "cannot write %s", *path) : fd;
}

int snapshot_copy(struct snapshot *snapshot, int fd, const char *source, const char *place,
                  struct error *err)
{
    const char *path;
    struct stat st;
    AUTO_CLOSE int copy = create(snapshot, place, &path, err);
    if (copy < 0)
        return -1;
    if (fstat(fd, &st) < 0 || copy_bytes(fd, copy, st.st_size) < 0 ||
        futimens(copy, (struct timespec[]){ st.st_atim, st.st_mtim }) < 0)
        return fail_errno(err, "cannot copy %s", source);
    snapshot_count(snapshot, path);
    return 0;
}

/* In a request of its own, so that the memory of a long window's replies does not pile up. */
int snapshot_fill(struct snapshot *snapshot, const char *place, snapshot_filler *fill,
                  const void *context, struct error *err)
{
    const char *path;
    AUTO_CLOSE int fd = create(snapshot, place, &path, err);
    if (fd < 0)
        return -1;
    AUTO_ARENA struct arena arena = { 0 };
    struct out out = out_to_fd(&arena, fd, INT64_MAX);
    const int is_filled =
        fill(request_new(&arena, snapshot->req->config, snapshot->req->cache), context, &out, err);
    if (is_filled <= 0)
        unlink(path);
    else if (out_flush(&out, err) < 0)
        return fail_within(err, "%s", place);
    snapshot_count(snapshot, path);
    return is_filled;
}

static int fill_with_bytes(UNUSED struct request *req, const void *context, struct out *out,
                           UNUSED struct error *err)
{
    const struct slice *bytes = context;
    if (bytes->size)
        out_bytes(out, bytes->data, bytes->size);
    return 1;
}

int snapshot_put(struct snapshot *snapshot, const char *place, struct slice bytes,
                 struct error *err)
{
    return snapshot_fill(snapshot, place, fill_with_bytes, &bytes, err) < 0 ? -1 : 0;
}

int snapshot_do_without(struct snapshot *snapshot, const struct error *cause)
{
    recorder_add_gap(snapshot->gaps, cause->text);
    return snapshot->gaps ? 0 : -1;
}

void snapshot_names_people(struct snapshot *snapshot, const char *clause)
{
    if (!names_contain(&snapshot->people, clause))
        names_add(snapshot->req->arena, &snapshot->people, clause);
}
