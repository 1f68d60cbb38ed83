#include "resolvers/servers/database.h"

#include "connectors/sql/options.h"

#include <stdio.h>

static int setting_port(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_count(reader, value, to) < 0)
        return -1;
    const int64_t port = *(int64_t *)to;
    return port && port <= UINT16_MAX ? 0 : setting_fail(reader, value, "expected 1 to 65535");
}

static int setting_zone(struct setting_reader *reader, const struct value *value, void *to)
{
    const char *name = NULL;
    if (setting_text(reader, value, &name) < 0)
        return -1;
    struct error cause;
    const struct zone *zone = zone_load(reader->arena, name, &cause);
    *(const struct zone **)to = zone;
    return zone ? 0 : setting_fail(reader, value, "%s", cause.text);
}

#define AT(member) offsetof(struct database, member)

const struct setting database_settings[] = {
    { "sqlite", setting_path, AT(sqlite), NULL, "an SQLite file, in place of a server" },
    { "host", setting_text, AT(server.host), NULL, "the MySQL or MariaDB server" },
    { "port", setting_port, AT(server.port), NULL, "its TCP port, if not 3306" },
    { "socket", setting_path, AT(server.socket), NULL, "its Unix socket, in place of a host" },
    { "user", setting_text, AT(server.user), NULL, "an account that may SELECT" },
    { "password", setting_text, AT(server.password), NULL, "its password; prefer option_file" },
    { "option_file", setting_path, AT(option_file), NULL,
      "a my.cnf whose [client] and [tokiofs] groups give what these keys leave out" },
    { "database", setting_text, AT(server.database), NULL, "the database on the server" },
    { "tls", setting_bool, AT(server.tls), NULL, "insist on TLS, with a certificate for the host" },
    { "ca_file", setting_path, AT(server.ca_file), NULL,
      "the CA of that certificate; implies tls" },
    { "cert_file", setting_path, AT(server.cert_file), NULL, "a client certificate; implies tls" },
    { "key_file", setting_path, AT(server.key_file), NULL, "the key of that certificate" },
    { "timezone", setting_zone, AT(zone), NULL,
      "the zone of the clock times in the database, if not the site's" },
    { 0 },
};

static bool names_a_server(const struct database *database)
{
    return database->server.host || database->server.socket || database->option_file;
}

int setting_database(struct setting_reader *reader, const struct value *value, void *to)
{
    const struct database *database = to;
    if (setting_expect(reader, value, VALUE_OBJECT,
                       "{\"sqlite\": FILE} or {\"host\": HOST, \"database\": NAME, ...}") < 0 ||
        setting_object(reader, value, database_settings, to) < 0)
        return -1;
    if (database->sqlite && names_a_server(database))
        return setting_fail(reader, value, "names both an SQLite file and a server; keep one");
    if (database->server.socket && (database->server.host || database->server.port))
        return setting_fail(reader, value, "names both a socket and a host or port; keep one");
    return 0;
}

bool database_is_set(const struct database *database)
{
    return database->sqlite || names_a_server(database) || database->server.database;
}

static const char *variable(struct setting_reader *reader, const char *prefix, const char *suffix)
{
    const char *name = arena_printf(reader->arena, "%s_%s", prefix, suffix);
    return arena_strdup(reader->arena, setting_getenv(reader, name));
}

static void set_if_unset(const char **text, const char *fallback)
{
    if (!*text)
        *text = fallback;
}

void database_from_environment(struct setting_reader *reader, const char *prefix,
                               struct database *database)
{
    /* An option file is read later, and what the config points to outranks the environment. */
    if (database->sqlite || database->option_file)
        return;
    const char *host = variable(reader, prefix, "HOST"), *user = variable(reader, prefix, "USER");
    const char *password = variable(reader, prefix, "PASSWORD");
    const char *name = variable(reader, prefix, "DB");
    if (!database_is_set(database) && !(host && user && password && name))
        return;

    /* A password that is meant for one host is never shown to another. */
    struct sql_server *server = &database->server;
    const char *own_host = server->socket ? "localhost" : server->host;
    if (host && own_host && strcmp(host, own_host) != 0)
        return;
    if (!server->socket)
        set_if_unset(&server->host, host);
    set_if_unset(&server->user, user);
    set_if_unset(&server->password, password);
    set_if_unset(&server->database, name);
}

struct connection {
    struct sql_server server; /* with what the option file adds */
    const char *place;
    struct sql *db;
    struct error failure; /* to connect, which one request need not wait for twice */
};

static struct connection *connection_for(struct request *req, const struct database *database)
{
    char key[40];
    snprintf(key, sizeof key, "database %p", (const void *)database);
    void **slot = request_handle(req, key);
    if (!*slot)
        *slot = arena_new(req->arena, struct connection);
    return *slot;
}

static int find_file(struct request *req, const struct source *source, const char *path,
                     struct stat *st, struct error *err)
{
    const int found = request_stat(req, source, path, st, err);
    if (found <= 0)
        return found < 0 ? -1 : fail(err, EIO, "%s: no such file", path);
    return S_ISREG(st->st_mode) ? 0 : fail(err, EIO, "%s: not a regular file", path);
}

static int depend_on_sqlite(struct request *req, const struct source *source, const char *path,
                            struct error *err)
{
    struct stat st;
    if (find_file(req, source, path, &st, err) < 0)
        return -1;

    /* In write-ahead mode, new rows leave the main file untouched. */
    AUTO_ARENA struct arena scratch = { 0 };
    return request_stat(req, source, arena_printf(&scratch, "%s-wal", path), &st, err);
}

static int read_option_file(struct request *req, const struct source *source, const char *path,
                            struct sql_server *server, struct error *err)
{
    struct stat st;
    if (find_file(req, source, path, &st, err) < 0)
        return -1;
    if (st.st_mode & S_IWOTH)
        return fail(err, EIO, "%s: anyone may change this option file; chmod 600 it", path);
    AUTO_INPUT struct input *in = request_input(req, source, path, err);
    return in ? sql_options_read(req->arena, in, server, err) : -1;
}

static int locate_server(struct request *req, const struct source *source,
                         const struct database *database, struct connection *connection,
                         struct error *err)
{
    connection->server = database->server;
    if (database->option_file &&
        read_option_file(req, source, database->option_file, &connection->server, err) < 0)
        return -1;
    connection->place = sql_server_name(req->arena, &connection->server);
    return 0;
}

struct sql *database_open(struct request *req, const struct source *source, const char *instance,
                          const struct database *database, struct error *err)
{
    struct connection *connection = connection_for(req, database);
    const int64_t timeout_ms = config_io_timeout_ms(req->config);

    if (database->sqlite) {
        if (depend_on_sqlite(req, source, database->sqlite, err) < 0)
            return NULL;
        if (!connection->db)
            connection->db = sql_open_file(req->arena, database->sqlite, timeout_ms, err);
        return connection->db;
    }
    if ((!connection->place && locate_server(req, source, database, connection, err) < 0) ||
        request_enter(req, source, instance, connection->place, err) < 0)
        return NULL;
    if (!connection->db && !connection->failure.code)
        connection->db =
            sql_connect(req->arena, &connection->server, timeout_ms, &connection->failure);
    if (!connection->db)
        *err = connection->failure;
    return connection->db;
}

void database_asked_until(struct request *req, const struct database *database, int64_t end_s)
{
    if (database->sqlite)
        return;
    if (end_s == INT64_MAX)
        request_is_live(req);
    else
        request_asked_until(req, end_s);
}
