#include "resolvers/servers/http.h"

int setting_url(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_text(reader, value, to) < 0)
        return -1;
    if (!http_origin(reader->arena, value->text))
        return setting_fail(reader, value,
                            "expected a URL like https://HOST:PORT/PATH (within a password, "
                            "write @ as %%40 and / as %%2F)");
    return 0;
}

int setting_server(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct setting table[] = { SERVER_SETTINGS(0), { 0 } };
    struct http_server *server = to;
    if (value->kind == VALUE_SCALAR)
        return setting_url(reader, value, &server->url);
    if (setting_object(reader, value, table, server) < 0)
        return -1;
    return server_validate(reader, value, server);
}

int server_validate(struct setting_reader *reader, const struct value *value,
                    const struct http_server *server)
{
    const bool has_password = server->password || server->password_file;
    const bool has_token = server->token || server->token_file;
    const bool has_key = server->api_key || server->api_key_file;
    if (!server->url)
        return setting_fail(reader, value, "needs a url");
    if ((server->password && server->password_file) || (server->token && server->token_file) ||
        (server->api_key && server->api_key_file))
        return setting_fail(reader, value, "give a secret or its file, not both");
    if ((server->user || has_password) + has_token + has_key > 1)
        return setting_fail(reader, value, "give one login: user and password, token or api_key");
    if (has_password && !server->user && !strchr(server->url, '@'))
        return setting_fail(reader, value, "a password needs a user");
    return 0;
}

struct server_entry {
    struct request *req;
    const struct source *source;
    const char *instance;
    const char *origin;
};

static int enter(void *context, struct error *err)
{
    const struct server_entry *entry = context;
    return request_enter(entry->req, entry->source, entry->instance, entry->origin, err);
}

struct http *server_open(struct request *req, const struct source *source, const char *instance,
                         const struct http_server *server, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    void **slot = request_handle(req, arena_printf(&scratch, "server %p %s", (const void *)server,
                                                   instance ? instance : ""));
    if (*slot)
        return *slot;

    struct server_entry *entry = arena_new(req->arena, struct server_entry);
    *entry = (struct server_entry){ req, source, arena_strdup(req->arena, instance),
                                    http_origin(req->arena, server->url) };

    /* Reading a file with a password or token can hang, just as the server can. */
    if (enter(entry, err) < 0)
        return NULL;
    struct http *http = http_open(req->arena, server, config_io_timeout_ms(req->config), err);
    if (http)
        http_before_each(http, enter, entry);
    *slot = http;
    return http;
}
