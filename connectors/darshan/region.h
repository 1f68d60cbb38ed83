/* region.h: the content of one region of a log, inflated as it is asked for. Only the reader itself
 * includes this. */
#pragma once

#include "connectors/darshan/log.h"

#include <endian.h>

struct darshan_file {
    int fd;            /* -1 if there is only `head` */
    struct slice head; /* the file's first bytes, which for most logs are all of them */
    struct darshan_extent names;
    uint64_t declared_size; /* where the last region ends */
    int64_t packed_bytes;   /* the size of a compressed file of which `head` is the start, or 0 */
    char storage[];
};

/* Start from zeroes. */
struct region {
    struct slice content; /* inflated and not yet consumed; the reader may consume from it */
    struct inflater *inflater;
};

/* `title` names the region in errors. */
int region_open(struct region *region, const struct darshan_log *log, struct darshan_extent extent,
                const char *title, struct error *err);
void region_close(struct region *region);
#define AUTO_REGION CLEANUP(region_close)

int region_inflate(struct region *region, size_t size, struct error *err);

/* 1 once `content` has `size` bytes or more, 0 if the region ends before that. May move it. */
static inline int region_want(struct region *region, size_t size, struct error *err)
{
    return region->content.size >= size ? 1 : region_inflate(region, size, err);
}

/* Starts the sentence with the log's name and the region's title. */
void region_error(const struct region *region, struct error *err, int code, const char *format, ...)
    PRINTF_LIKE(4);
#define region_fail(...) (region_error(__VA_ARGS__), -1)

/* Consumes `size` bytes, which are valid until the next call. It is EIO if they are not there. */
static inline const char *region_take(struct region *region, size_t size, struct error *err)
{
    const int there = region_want(region, size, err);
    if (there == 0)
        region_error(region, err, EIO, "ends in the middle of a record");
    if (there <= 0)
        return NULL;
    const char *bytes = region->content.data;
    region->content = (struct slice){ bytes + size, region->content.size - size };
    return bytes;
}

/* Reads numbers in turn from bytes that are known to be there. Nothing in a log is aligned. */
struct cursor {
    const char *at;
    bool is_big_endian;
};

static inline const char *cursor_skip(struct cursor *cur, size_t size)
{
    cur->at += size;
    return cur->at - size;
}

static inline uint32_t cursor_u32(struct cursor *cur)
{
    uint32_t word;
    memcpy(&word, cursor_skip(cur, sizeof word), sizeof word);
    return cur->is_big_endian ? be32toh(word) : le32toh(word);
}

static inline union darshan_value cursor_value(struct cursor *cur)
{
    uint64_t word;
    memcpy(&word, cursor_skip(cur, sizeof word), sizeof word);
    return (union darshan_value){ .u = cur->is_big_endian ? be64toh(word) : le64toh(word) };
}
