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

static bool has_header(const struct http_headers *headers, const char *name)
{
    vec_each(const struct http_header, header, headers)
        if (strcasecmp(header->name, name) == 0)
            return true;
    return false;
}

/* No message quotes a value, nor a bad name, which may be a whole header line. */
static int add_headers(struct setting_reader *reader, const struct value *value, bool are_files,
                       struct http_headers *headers)
{
    if (value->kind != VALUE_OBJECT)
        return setting_fail(reader, value, "expected an object like {\"X-Scope-OrgID\": ...}");
    vec_each(const struct value, member, &value->members) {
        struct http_header header = { member->key };
        if (member->kind == VALUE_NULL || member->key[0] == '_')
            continue;
        if (!http_is_header_name(header.name))
            return setting_fail(reader, value,
                                "a header's name is one word without a colon, and not one that "
                                "tokiofs sets itself, such as Content-Type");
        if (has_header(headers, header.name))
            return setting_fail(reader, member, "the header %s is given twice", header.name);
        if (setting_member(reader, member, are_files ? setting_path : setting_text,
                           are_files ? &header.file : &header.value) < 0)
            return -1;
        *vec_push(reader->arena, headers) = header;
    }
    return 0;
}

int setting_headers(struct setting_reader *reader, const struct value *value, void *to)
{
    return add_headers(reader, value, false, to);
}

int setting_header_files(struct setting_reader *reader, const struct value *value, void *to)
{
    return add_headers(reader, value, true, to);
}

bool server_has_login_header(const struct http_server *server)
{
    return has_header(&server->headers, "Authorization");
}

int setting_server(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct setting table[] = { SERVER_SETTINGS(0), { 0 } };
    return server_read(reader, value, table, to, to);
}

int server_read(struct setting_reader *reader, const struct value *value,
                const struct setting *table, void *object, struct http_server *server)
{
    if (value->kind == VALUE_SCALAR)
        return setting_defaults(reader, table, object) < 0
                   ? -1
                   : setting_url(reader, value, &server->url);
    if (setting_object(reader, value, table, object) < 0)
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
    if (server_has_login_header(server) &&
        (server->user || has_password || has_token || has_key || strchr(server->url, '@')))
        return setting_fail(reader, value, "give a login or an Authorization header, not both");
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
