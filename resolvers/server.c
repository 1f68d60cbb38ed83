#include "resolvers/server.h"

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

struct client {
    struct client *next;
    struct request *req;
    const struct source *source;
    const char *instance;
    const struct http_server *server;
    const char *origin;
    struct http *http;
};

/* Those of the requests in hand. They are not in request_local(), whose slots start empty within
 * each memo: a window of a thousand pieces would hold a thousand connections. */
static _Thread_local struct client *clients;

static void forget(void *client)
{
    struct client **link = &clients;
    while (*link != client)
        link = &(*link)->next;
    *link = (*link)->next;
}

static int enter(void *context, struct error *err)
{
    const struct client *client = context;
    return request_enter(client->req, client->source, client->instance, client->origin, err);
}

struct http *server_open(struct request *req, const struct source *source, const char *instance,
                         const struct http_server *server, struct error *err)
{
    for (const struct client *known = clients; known; known = known->next)
        if (known->req == req && known->server == server && known->source == source &&
            slice_equal(slice_of(known->instance), slice_of(instance)))
            return known->http;

    struct client *client = arena_new(req->arena, struct client);
    *client = (struct client){ clients, req, source, arena_strdup(req->arena, instance), server };
    client->origin = http_origin(req->arena, server->url);

    /* The secret files are as able to hang as the server. */
    if (enter(client, err) < 0)
        return NULL;
    client->http = http_open(req->arena, server, config_patience_ms(req->config), err);
    if (!client->http)
        return NULL;
    http_before_each(client->http, enter, client);
    clients = client;
    arena_defer(req->arena, forget, client);
    return client->http;
}
