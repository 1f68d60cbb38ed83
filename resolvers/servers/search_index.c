#include "resolvers/servers/search_index.h"

#include "resolvers/files/check.h"

int search_index_finish(struct setting_reader *reader, const struct value *value,
                        struct search_index *index)
{
    struct http_server *server = &index->server;
    if (server_validate(reader, value, server) < 0)
        return -1;
    if (!index->pattern || !*index->pattern)
        return setting_fail(reader, value, "needs an index, such as \"collectd-*\"");
    if (index->page_size < 1)
        return setting_fail(reader, value, "page_size must be at least 1");

    if (server->token || server->token_file || server->api_key || server->api_key_file ||
        strchr(server->url, '@') || server_has_login_header(server))
        return 0;
    const char *user = setting_getenv(reader, "PYTOKIO_ES_USER");
    const char *password = setting_getenv(reader, "PYTOKIO_ES_PASSWORD");
    if (!server->user)
        server->user = user;
    if (!server->password && !server->password_file && server->user &&
        (!user || strcmp(user, server->user) == 0))
        server->password = password;
    return 0;
}

int search_open(struct request *req, const struct search *search, struct es_index *opened,
                struct error *err)
{
    const struct search_index *index = search->index;
    struct http *http = server_open(req, search->source, search->instance, &index->server, err);
    *opened = (struct es_index){ http, index->pattern, index->page_size };
    return http ? 0 : -1;
}

struct search_task {
    const struct search *search;
    struct es_query *query;
    const char *field; /* for days */
    int64_t end_s;     /* for any */
};

static const char *key_of(struct request *req, const struct search_task *task)
{
    const struct search *search = task->search;
    return arena_printf(req->arena, "search %s:%s %s %s", search->source->name,
                        search->instance ? search->instance : "", task->field ? task->field : "any",
                        out_contents(&task->query->conditions).data);
}

static int ask_any(struct request *req, const void *context, struct slice *bytes, struct error *err)
{
    const struct search_task *task = context;
    struct es_index index;
    request_asked_until(req, task->end_s);
    if (search_open(req, task->search, &index, err) < 0)
        return -1;
    int *found = arena_new(req->arena, int);
    *found = es_any(&index, task->query, err);
    *bytes = SLICE_OF_OBJECT(*found);
    return MIN(*found, 0);
}

int search_any(struct request *req, const struct search *search, struct es_query *query,
               int64_t end_s, struct error *err)
{
    const struct search_task task = { search, query, .end_s = end_s };
    const int *found =
        request_memo_array(req, key_of(req, &task), ask_any, &task, sizeof *found, NULL, err);
    return found ? *found : -1;
}

static int ask_days(struct request *req, const void *context, struct slice *bytes,
                    struct error *err)
{
    const struct search_task *task = context;
    struct es_index index;
    struct days days = { 0 };
    request_is_live(req);
    if (search_open(req, task->search, &index, err) < 0 ||
        es_days(&index, task->query, task->field, req->arena, &days, err) < 0)
        return -1;
    *bytes = (struct slice){ days.count ? (const char *)days.items : "",
                             days.count * sizeof *days.items };
    return 0;
}

int search_days(struct request *req, const struct search *search, struct es_query *query,
                const char *field, struct days *days, struct error *err)
{
    const struct search_task task = { search, query, field };
    struct slice bytes;
    if (request_memo_or_last(req, key_of(req, &task), ask_days, &task, &bytes, err) < 0)
        return -1;
    const int32_t *found = (const void *)bytes.data;
    for (size_t i = 0; i < bytes.size / sizeof *found; i++)
        days_add(req->arena, days, found[i]);
    days_sort_unique(days);
    return 0;
}

void search_check(struct checkup *checkup, const struct search *search, struct es_query *query,
                  const char *field)
{
    struct request *req = checkup->req;
    struct es_index index;
    struct error err;
    int64_t newest_s = MISSING;
    request_is_live(req);
    if (search_open(req, search, &index, &err) < 0 ||
        es_newest(&index, query, field, &newest_s, &err) < 0) {
        checkup_report(checkup, search->instance, SOURCE_FAILED, "%s", err.text);
        return;
    }
    const char *origin = http_origin(req->arena, search->index->server.url);
    checkup_age(checkup, search->instance, newest_s, ACTIVITY_LIMIT_S);
    if (newest_s == MISSING)
        checkup_report(checkup, search->instance, SOURCE_WARNING,
                       "%s: %s has no such documents with %s; check index and any prefixes", origin,
                       index.pattern, field);
    else
        checkup_report(checkup, search->instance, SOURCE_OK, "%s: %s has documents up to %s",
                       origin, index.pattern, time_text(newest_s, TIME_ISO).text);
}
