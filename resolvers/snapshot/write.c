/* The order of the work, and the making of files. */
#include "common/files.h"
#include "resolvers/request/accounts.h"
#include "resolvers/snapshot/parts.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>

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
    if (snapshot->gaps && !names_contain(snapshot->gaps, cause->text))
        names_add(snapshot->req->arena, snapshot->gaps, snapshot_text(snapshot, "%s", cause->text));
    return snapshot->gaps ? 0 : -1;
}

void snapshot_names_people(struct snapshot *snapshot, const char *clause)
{
    if (!names_contain(&snapshot->people, clause))
        names_add(snapshot->req->arena, &snapshot->people, clause);
}

/* Even an empty table keeps another machine's accounts from being taken for these users. */
static void save_user_names(struct snapshot *snapshot)
{
    const struct accounts met = accounts_met(snapshot->req->arena);
    struct value *names = snapshot_member(snapshot, &snapshot->config, "user_names", VALUE_OBJECT);
    vec_each(const struct account, account, &met)
        snapshot_set(snapshot, names, snapshot_text(snapshot, "%" PRId64, account->uid),
                     account->name);
    if (met.count > 1)
        snapshot_names_people(snapshot,
                              SNAPSHOT_CONFIG ": the user names of the uids that were met");
}

int snapshot_write(struct snapshot *snapshot, struct error *err)
{
    if (snapshot_save_logs(snapshot, err) < 0 || snapshot_save_jobs(snapshot, err) < 0 ||
        snapshot_save_files(snapshot, err) < 0 || snapshot_save_servers(snapshot, err) < 0)
        return -1;
    save_user_names(snapshot);

    struct out config = out_to_memory(snapshot->req->arena);
    snapshot_print_config(snapshot, &config);
    return snapshot_put(snapshot, SNAPSHOT_CONFIG, out_contents(&config), err);
}
