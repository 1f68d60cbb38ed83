#include "connectors/sql/options.h"

static const char *const groups[] = { "client", "client-server", "client-mariadb", "tokiofs" };

static const struct text_option {
    const char *name;
    size_t offset;
} text_options[] = {
    { "host", offsetof(struct sql_server, host) },
    { "socket", offsetof(struct sql_server, socket) },
    { "user", offsetof(struct sql_server, user) },
    { "password", offsetof(struct sql_server, password) },
    { "database", offsetof(struct sql_server, database) },
    { "ssl-ca", offsetof(struct sql_server, ca_file) },
    { "ssl-cert", offsetof(struct sql_server, cert_file) },
    { "ssl-key", offsetof(struct sql_server, key_file) },
};

static const char **text_in(struct sql_server *server, const struct text_option *option)
{
    return (const char **)((char *)server + option->offset);
}

/* [client] */
static bool is_our_group(struct slice line)
{
    struct slice name, rest;
    if (!slice_cut(slice_from(line, 1), "]", &name, &rest))
        return false;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (slice_is_nocase(slice_trim(name), groups[i]))
            return true;
    return false;
}

/* password = "open # sesame"  # a comment */
static struct slice without_comment(struct slice line)
{
    char quote = 0;
    for (size_t i = 0; i < line.size; i++) {
        const char c = line.data[i];
        if (quote && c == '\\')
            i++;
        else if (c == quote)
            quote = 0;
        else if (!quote && (c == '"' || c == '\''))
            quote = c;
        else if (!quote && c == '#')
            return slice_head(line, i);
    }
    return line;
}

/* An escape that MySQL does not know keeps its backslash. */
static const char *unquote(struct arena *arena, struct slice value)
{
    static const char escapes[] = "btnrs\\\"'", meanings[] = "\b\t\n\r \\\"'";
    if (value.size >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
        value.data[value.size - 1] == value.data[0])
        value = slice_from(slice_head(value, value.size - 1), 1);

    char *text = slice_dup(arena, value), *to = text;
    for (const char *from = text; *from; from++) {
        const char *escape = from[0] == '\\' && from[1] ? strchr(escapes, from[1]) : NULL;
        from += escape != NULL;
        *to++ = *(escape ? &meanings[escape - escapes] : from);
    }
    *to = '\0';
    return text;
}

/* ssl, ssl=1, ssl-verify-server-cert, ssl-mode=REQUIRED */
static bool asks_for_tls(struct slice name, struct slice value)
{
    if (slice_is(name, "ssl-mode"))
        return !slice_is_nocase(value, "disabled") && !slice_is_nocase(value, "preferred");
    return (slice_is(name, "ssl") || slice_is(name, "ssl-verify-server-cert")) &&
           !slice_is(value, "0") && !slice_is_nocase(value, "off") &&
           !slice_is_nocase(value, "false");
}

/* loose_ssl_ca is ssl-ca. */
static struct slice plain_name(struct arena *arena, struct slice written)
{
    char *text = slice_dup(arena, slice_trim(written));
    for (char *c = text; (c = strchr(c, '_'));)
        *c = '-';
    struct slice name = slice_of(text);
    slice_eat(&name, "loose-");
    return name;
}

/* user = lmt_reader */
static int read_option(struct arena *arena, const struct input *in, struct slice line,
                       struct sql_server *found, struct error *err)
{
    struct slice name = line, written = { 0 };
    const bool has_value = slice_cut(line, "=", &name, &written);
    name = plain_name(arena, name);
    const char *text = unquote(arena, slice_trim(written));

    found->tls |= asks_for_tls(name, slice_of(text));
    if (slice_is(name, "port") && (!slice_to_i64(slice_of(text), &found->port) || found->port < 0 ||
                                   found->port > UINT16_MAX))
        return fail_at(err, EIO, in->name, in->line, "expected a port number");
    for (size_t i = 0; has_value && i < COUNT_OF(text_options); i++)
        if (slice_is(name, text_options[i].name))
            *text_in(found, &text_options[i]) = *text ? text : NULL;
    return 0;
}

static void fill_gaps(struct sql_server *server, struct sql_server *found)
{
    /* A stock [client] group names a socket, which is meant for the host "localhost" alone. */
    const char *host = server->host ? server->host : found->host;
    if (server->port || (host && strcmp(host, "localhost") != 0))
        found->socket = NULL;

    for (size_t i = 0; i < COUNT_OF(text_options); i++)
        if (!*text_in(server, &text_options[i]))
            *text_in(server, &text_options[i]) = *text_in(found, &text_options[i]);
    if (!server->port)
        server->port = found->port;
    server->tls |= found->tls;
}

int sql_options_read(struct arena *arena, struct input *in, struct sql_server *server,
                     struct error *err)
{
    struct sql_server found = { 0 };
    bool is_ours = false, has_group = false;
    struct slice line;
    int status;
    in->is_complete = true;
    while ((status = input_line(in, &line, err)) > 0) {
        line = slice_trim(without_comment(line));
        if (slice_starts(line, "!include"))
            input_reject(in, "!include is not followed");
        else if (slice_starts(line, "["))
            has_group |= is_ours = is_our_group(line);
        else if (is_ours && line.size && read_option(arena, in, line, &found, err) < 0)
            return -1;
    }
    if (status < 0)
        return -1;
    if (!has_group)
        return input_fail_empty(in, "[client] group", err);
    fill_gaps(server, &found);
    return 0;
}
