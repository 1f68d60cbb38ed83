/* The MySQL side of sql.h, for MariaDB's client library and for Oracle's. */
#include "connectors/sql/driver.h"

#include "common/calendar.h"
#include "common/out.h"

#include <errmsg.h>
#include <inttypes.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <sys/socket.h>

enum {
    MARIADB_STATEMENT_TIMEOUT = 1969,
    MARIADB_CONNECTION_KILLED = 1927,
    MYSQL_STATEMENT_TIMEOUT = 3024,
    MYSQL_IDLE_TIMEOUT = 4031,
};

struct connection {
    struct sql sql;
    struct sql_server server;
    unsigned timeout_s;
    MYSQL *handle;     /* NULL while not connected */
    MYSQL_RES *result; /* NULL between queries */
    MYSQL_ROW row;
    const unsigned long *sizes;
    int64_t wait_start_ms; /* when the present wait began, give or take a few rows */
    unsigned rows;
    struct error timeout; /* set once the server has timed out */
};

static bool wants_tls(const struct sql_server *server)
{
    return server->tls || server->ca_file || server->cert_file || server->key_file;
}

#ifdef LIBMARIADB

/* MYSQL_OPT_SSL_ENFORCE alone logs in to a server without TLS. Only verifying refuses to. */
static int choose_tls(MYSQL *handle, bool wanted)
{
    const my_bool flag = (my_bool)wanted;
    return mysql_options(handle, MYSQL_OPT_SSL_ENFORCE, &flag) ||
           mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &flag);
}

static int socket_of(MYSQL *handle)
{
    return mysql_get_socket(handle);
}

#else

static int choose_tls(MYSQL *handle, bool wanted)
{
    const unsigned mode = wanted ? SSL_MODE_VERIFY_IDENTITY : SSL_MODE_PREFERRED;
    return mysql_options(handle, MYSQL_OPT_SSL_MODE, &mode);
}

static int socket_of(MYSQL *handle)
{
    return handle->net.fd;
}

#endif

static int set_text(MYSQL *handle, enum mysql_option option, const char *text)
{
    return text && mysql_options(handle, option, text);
}

static int set_number(MYSQL *handle, enum mysql_option option, unsigned number)
{
    return mysql_options(handle, option, &number);
}

static int set_options(const struct connection *conn)
{
    MYSQL *handle = conn->handle;
    const struct sql_server *server = &conn->server;

    /* To the library, "localhost" means its default socket even when a port is given. */
    const unsigned protocol = server->socket ? MYSQL_PROTOCOL_SOCKET
                              : server->port ? MYSQL_PROTOCOL_TCP
                                             : MYSQL_PROTOCOL_DEFAULT;
    return set_number(handle, MYSQL_OPT_PROTOCOL, protocol) ||
           set_number(handle, MYSQL_OPT_CONNECT_TIMEOUT, conn->timeout_s) ||
           set_number(handle, MYSQL_OPT_READ_TIMEOUT, conn->timeout_s) ||
           set_number(handle, MYSQL_OPT_WRITE_TIMEOUT, conn->timeout_s) ||
           set_number(handle, MYSQL_OPT_LOCAL_INFILE, 0) || /* or a server may ask for any file */
           set_text(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4") ||
           set_text(handle, MYSQL_OPT_SSL_CA, server->ca_file) ||
           set_text(handle, MYSQL_OPT_SSL_CERT, server->cert_file) ||
           set_text(handle, MYSQL_OPT_SSL_KEY, server->key_file) ||
           choose_tls(handle, wants_tls(server));
}

/* Freeing a result reads the rest of it first, so the socket is shut before that. */
static void disconnect(void *argument)
{
    struct connection *conn = argument;
    if (conn->result) {
        shutdown(socket_of(conn->handle), SHUT_RDWR);
        mysql_free_result(conn->result);
    }
    if (conn->handle)
        mysql_close(conn->handle);
    conn->result = NULL;
    conn->handle = NULL;
}

/* Both libraries give one number for a server that went away and for one that timed out. */
static int code_of(const struct connection *conn)
{
    const bool waited = clock_steady_ms() - conn->wait_start_ms >= (int64_t)conn->timeout_s * 950;
    switch (mysql_errno(conn->handle)) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case CR_SERVER_LOST_EXTENDED:
    case ER_CON_COUNT_ERROR:
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case MARIADB_CONNECTION_KILLED:
    case MYSQL_IDLE_TIMEOUT:
        return waited ? ETIMEDOUT : EHOSTUNREACH;
    case ER_LOCK_WAIT_TIMEOUT:
    case MARIADB_STATEMENT_TIMEOUT:
    case MYSQL_STATEMENT_TIMEOUT:
        return ETIMEDOUT;
    default:
        return waited ? ETIMEDOUT : EIO;
    }
}

/* The state of a connection is unknown after a failure, so the next query makes a new one. */
static int fail_and_disconnect(struct connection *conn, struct error *err)
{
    const int code = code_of(conn);
    error_set(err, code, "%s: %s%s (MySQL error %u)", conn->sql.name,
              code == ETIMEDOUT ? "no answer in time: " : "",
              error_private(mysql_error(conn->handle)).text, mysql_errno(conn->handle));
    if (code == ETIMEDOUT)
        conn->timeout = *err;
    disconnect(conn);
    return -1;
}

static int open_connection(struct connection *conn, struct error *err)
{
    const struct sql_server *server = &conn->server;
    conn->handle = mysql_init(NULL);
    if (!conn->handle || set_options(conn)) {
        disconnect(conn);
        return fail(err, EIO, "%s: the MySQL library refused its settings", conn->sql.name);
    }
    conn->wait_start_ms = clock_steady_ms();
    if (!mysql_real_connect(conn->handle, server->socket ? "localhost" : server->host, server->user,
                            server->password ? server->password : "", server->database,
                            (unsigned)server->port, server->socket, 0))
        return fail_and_disconnect(conn, err);
    if (wants_tls(server) && !mysql_get_ssl_cipher(conn->handle)) {
        disconnect(conn);
        return fail(err, EIO, "%s: TLS was asked for, but is not in use", conn->sql.name);
    }
    return 0;
}

static void write_quoted(struct out *out, MYSQL *handle, const char *text)
{
    const size_t size = strlen(text);
    char *to = out_reserve(out, 2 * size + 3);
    *to++ = '\'';
#ifdef LIBMARIADB
    to += mysql_real_escape_string(handle, to, text, size);
#else
    to += mysql_real_escape_string_quote(handle, to, text, size, '\'');
#endif
    *to++ = '\'';
    out_commit(out, to);
}

static struct slice bind_arguments(struct arena *arena, MYSQL *handle, const char *query,
                                   const struct sql_arg *arg)
{
    struct out out = out_to_memory(arena);
    for (; *query; query++) {
        if (*query != '?')
            out_char(&out, *query);
        else if (arg->text)
            write_quoted(&out, handle, arg++->text);
        else
            out_printf(&out, "%" PRId64, arg++->integer);
    }
    return out_contents(&out);
}

static int send_query(struct connection *conn, const char *query, struct sql_args args,
                      struct error *err)
{
    if (!conn->handle && open_connection(conn, err) < 0)
        return -1;
    AUTO_ARENA struct arena scratch = { 0 };
    const struct slice text = bind_arguments(&scratch, conn->handle, query, args.items);
    conn->wait_start_ms = clock_steady_ms();
    if (mysql_real_query(conn->handle, text.data, text.size))
        return fail_and_disconnect(conn, err);
    conn->result = mysql_use_result(conn->handle);
    if (!conn->result && mysql_errno(conn->handle))
        return fail_and_disconnect(conn, err);
    conn->sql.column_count = mysql_field_count(conn->handle);
    return 0;
}

static int connection_query(struct sql *db, const char *query, struct sql_args args,
                            struct error *err)
{
    struct connection *conn = (struct connection *)db;
    if (conn->timeout.code)
        return fail(err, ETIMEDOUT, "%s", conn->timeout.text);
    if (conn->result)
        disconnect(conn);
    const bool was_idle = conn->handle;
    if (send_query(conn, query, args, err) == 0)
        return 0;
    return was_idle && err->code == EHOSTUNREACH ? send_query(conn, query, args, err) : -1;
}

static int connection_next(struct sql *db, struct error *err)
{
    struct connection *conn = (struct connection *)db;
    if (!conn->result)
        return 0;
    if (conn->rows++ % 256 == 0)
        conn->wait_start_ms = clock_steady_ms();
    conn->row = mysql_fetch_row(conn->result);
    if (conn->row) {
        conn->sizes = mysql_fetch_lengths(conn->result);
        return 1;
    }
    db->column_count = 0;

    /* A stream that broke ends just like one that is whole, but for this number. */
    if (mysql_errno(conn->handle))
        return fail_and_disconnect(conn, err);
    mysql_free_result(conn->result);
    conn->result = NULL;
    return 0;
}

static struct slice connection_text(struct sql *db, size_t column)
{
    const struct connection *conn = (const struct connection *)db;
    return (struct slice){ conn->row[column], conn->sizes[column] };
}

static const char *connection_column_name(struct sql *db, size_t column)
{
    return mysql_fetch_field_direct(((struct connection *)db)->result, (unsigned)column)->name;
}

static const struct sql_driver driver = {
    connection_query,
    connection_next,
    connection_text,
    .column_name = connection_column_name,
};

struct sql *sql_connect(struct arena *arena, const struct sql_server *server, int64_t timeout_ms,
                        struct error *err)
{
    struct connection *conn = arena_new(arena, struct connection);
    conn->sql = (struct sql){ &driver, sql_server_name(arena, server) };
    conn->server = *server;
    conn->timeout_s = (unsigned)MIN(MAX(timeout_ms / 1000, 1), DAY_S);
    if (!server->host && !server->socket) {
        error_set(err, EIO, "%s: neither a host nor a socket is given", conn->sql.name);
        return NULL;
    }
    arena_defer(arena, disconnect, conn);
    return open_connection(conn, err) < 0 ? NULL : &conn->sql;
}
