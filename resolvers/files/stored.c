#include "resolvers/files/stored.h"

struct ready_bytes {
    const struct source *source;
    struct slice bytes;
};

static int give_nothing(UNUSED struct request *req, UNUSED const void *context,
                        UNUSED struct slice *bytes, UNUSED struct error *err)
{
    return -1;
}

static int give_bytes(struct request *req, const void *context, struct slice *bytes,
                      UNUSED struct error *err)
{
    const struct ready_bytes *ready = context;
    config_of(req->config, ready->source); /* ties the memo to that source's keys alone */
    *bytes = ready->bytes;
    return 0;
}

bool stored_load(struct request *req, struct arena *into, const char *key, struct slice *bytes)
{
    struct error unused;
    return request_memo_in(req, into, key, give_nothing, NULL, bytes, &unused) == 0;
}

void stored_save(struct request *req, const struct source *source, const char *key,
                 struct slice bytes)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct ready_bytes ready = { source, bytes };
    struct error unused;
    request_forget_memo(req, key);
    request_memo_in(req, &scratch, key, give_bytes, &ready, &bytes, &unused);
}

const void *stored_take(struct slice *bytes, size_t count, size_t size)
{
    if (count > bytes->size / size)
        return NULL;
    const void *items = bytes->data;
    *bytes = slice_from(*bytes, count * size);
    return items;
}
