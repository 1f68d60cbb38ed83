#include "connectors/darshan/unpack.h"

#include "common/input.h"
#include "common/number.h"
#include "common/out.h"
#include "connectors/darshan/region.h"

enum {
    SIGNATURE_BYTES = 8,
    FIRST_READ_BYTES = 64 << 10,
    LAST_READ_BYTES = 1 << 20, /* bzip2 yields nothing until it has a block of up to 900 kB */
};

bool darshan_is_compressed(struct slice head)
{
    if (darshan_has_magic(head))
        return false;
    struct error cut_short;
    AUTO_INPUT struct input *in =
        input_from_memory(slice_head(head, SIGNATURE_BYTES), "", NULL, &cut_short);
    return !in || in->is_complete;
}

int darshan_check_unpacked_size(const char *name, int64_t file_bytes, uint64_t unpacked_bytes,
                                struct error *err)
{
    const int64_t most = DARSHAN_MAX_UNPACKED_BYTES;
    const int64_t limit =
        MIN(DARSHAN_FREE_BYTES + DARSHAN_MAX_UNPACK_RATIO * MIN(file_bytes, most), most);
    if (file_bytes <= limit && unpacked_bytes <= (uint64_t)limit)
        return 0;
    return fail(err, EFBIG,
                "%s: unpacks past the limit of %s for a compressed log of its size; unpack it",
                name, human_bytes((double)limit).text);
}

static int unpack_part(struct arena *arena, struct slice packed, const char *name, size_t size,
                       struct slice *start, struct error *err)
{
    AUTO_INPUT struct input *in = input_from_memory(packed, name, NULL, err);
    struct out out = out_to_memory(arena);
    struct slice chunk;
    int has_more = in ? 1 : -1;
    while (has_more > 0 && out_contents(&out).size <= size &&
           (has_more = input_chunk(in, &chunk, err)) > 0)
        out_bytes(&out, chunk.data, chunk.size);
    *start = slice_head(out_contents(&out), size);
    return has_more;
}

/* From memory, because a stream can go on for any length and yield nothing. */
int darshan_unpack_start(struct arena *arena, int fd, int64_t file_bytes, const char *name,
                         size_t size, struct slice *start, struct error *err)
{
    *start = (struct slice){ 0 };
    for (int64_t wanted = FIRST_READ_BYTES; wanted <= LAST_READ_BYTES; wanted *= 4) {
        const size_t count = (size_t)MIN(wanted, file_bytes);
        char *packed = arena_alloc_raw(arena, count, 1);
        if (read_all_at(fd, packed, count, 0) < 0)
            return fail_errno(err, "%s: cannot read", name);
        const int has_more =
            unpack_part(arena, (struct slice){ packed, count }, name, size, start, err);
        if (has_more > 0 || file_bytes <= wanted)
            return has_more;
    }
    return fail(err, EIO, "%s: is damaged or padded within its first %s", name,
                human_bytes(LAST_READ_BYTES).text);
}

static int append(struct darshan_file **file, size_t *capacity, struct slice chunk)
{
    const size_t size = *file ? (*file)->head.size : 0;
    if (!*file || size + chunk.size > *capacity) {
        *capacity = size + size / 4 + chunk.size;
        struct darshan_file *larger = realloc(*file, sizeof **file + *capacity);
        if (!larger)
            return -1;
        *file = larger;
    }
    **file = (struct darshan_file){ .fd = -1, .head = { (*file)->storage, size + chunk.size } };
    memcpy((*file)->storage + size, chunk.data, chunk.size);
    return 0;
}

static int unpack_all(struct input *in, int64_t file_bytes, struct darshan_file **file,
                      struct error *err)
{
    size_t capacity = 0, size = 0;
    struct slice chunk = slice_of("");
    int has_more;
    do {
        size += chunk.size;
        if (darshan_check_unpacked_size(in->name, file_bytes, size, err) < 0)
            return -1;
        if (append(file, &capacity, chunk) < 0)
            return fail(err, EFBIG, "%s: out of memory", in->name);
    } while ((has_more = input_chunk(in, &chunk, err)) > 0);
    return has_more;
}

struct darshan_file *darshan_unpack(int fd, int64_t file_bytes, const char *name, struct error *err)
{
    AUTO_INPUT struct input *in = input_from_fd(fd, name, NULL, err);
    struct darshan_file *file = NULL;
    if (in && unpack_all(in, file_bytes, &file, err) == 0)
        return file;
    free(file);
    return NULL;
}
