#include "resolvers/darshan/file_digest.h"

/* As unsigned, a count that is unknown is the greatest. */
static uint64_t weight_of(const struct darshan_used_file *file)
{
    return (uint64_t)darshan_add(file->traffic.top_read_bytes, file->traffic.top_write_bytes);
}

static bool is_heavier(const struct darshan_used_file *a, const struct darshan_used_file *b)
{
    return weight_of(a) > weight_of(b);
}

static bool is_slower(const struct darshan_used_file *a, const struct darshan_used_file *b)
{
    return a->traffic.top_time_s > b->traffic.top_time_s;
}

/* Keeps the `most` files that come first by `precedes`. Of equals, the earlier stays ahead. */
static void offer(struct arena *arena, struct digest_files *kept, size_t most,
                  const struct darshan_used_file *file,
                  bool (*precedes)(const struct darshan_used_file *,
                                   const struct darshan_used_file *))
{
    if (kept->count < most)
        *vec_push(arena, kept) = *file;
    else if (!precedes(file, &kept->items[most - 1]))
        return;
    size_t at = kept->count - 1;
    for (; at > 0 && precedes(file, &kept->items[at - 1]); at--)
        kept->items[at] = kept->items[at - 1];
    kept->items[at] = *file;
}

static void choose_files(struct arena *arena, const struct darshan_files *all,
                         struct file_digest *digest)
{
    for (size_t i = 0; i < all->files.count; i++)
        offer(arena, &digest->heaviest, DIGEST_HEAVIEST, all->files.items[i], is_heavier);
    double longest_s = 0;
    vec_each(const struct darshan_used_file, file, &digest->heaviest)
        longest_s = fmax(longest_s, file->traffic.top_time_s);
    for (size_t i = 0; i < all->files.count; i++) {
        if (all->files.items[i]->traffic.top_time_s > 2 * longest_s) {
            digest->slower_count++;
            offer(arena, &digest->slower, DIGEST_SLOWER, all->files.items[i], is_slower);
        }
    }
}

static struct digest_filesystem count_files(const struct darshan_files *all,
                                            const struct darshan_filesystem *filesystem)
{
    struct digest_filesystem counted = { *filesystem };
    for (size_t i = 0; i < all->files.count; i++) {
        const struct darshan_used_file *file = all->files.items[i];
        counted.files_read += file->filesystem == filesystem && file->traffic.top_read_bytes;
        counted.files_written += file->filesystem == filesystem && file->traffic.top_write_bytes;
    }
    return counted;
}

int darshan_file_digest(const struct darshan_job *job, struct file_digest *digest,
                        struct error *err)
{
    struct arena *arena = job->req->arena;
    struct darshan_files all;
    if (darshan_job_files(job, &all, err) < 0)
        return -1;
    *digest = (struct file_digest){ all.files.count, all.filesystems.count };
    choose_files(arena, &all, digest);
    for (size_t i = 0; i < MIN(all.filesystems.count, DIGEST_FILESYSTEMS); i++) {
        const struct darshan_filesystem *filesystem = all.filesystems.items[i];
        digest->is_partial |=
            (filesystem->traffic.caveats & DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL)) != 0;
        *vec_push(arena, &digest->filesystems) = count_files(&all, filesystem);
    }
    return 0;
}
