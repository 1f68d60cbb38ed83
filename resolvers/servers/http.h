/* http.h: an HTTP server in the config, and a client for it within a request.
 *
 *     "https://search.example.org:9200"
 *     { "url": "https://search.example.org:9200", "user": "tokio", "password_file": "es.secret" }
 */
#pragma once

#include "connectors/http.h"
#include "resolvers/request/request.h"

/* The rows for a `struct http_server` that lies `at` bytes into an object with further keys. Follow
 * setting_object() with server_validate(). */
/* clang-format off */
#define SERVER_SETTING(at, name, type, doc) \
    { #name, type, (at) + offsetof(struct http_server, name), NULL, doc }
#define SERVER_SETTINGS(at) \
    SERVER_SETTING(at, url, setting_url, "the server, as https://HOST:PORT/PATH"), \
    SERVER_SETTING(at, user, setting_text, "the name for a basic login"), \
    SERVER_SETTING(at, password, setting_text, "its password"), \
    SERVER_SETTING(at, password_file, setting_path, "a file that holds the password"), \
    SERVER_SETTING(at, token, setting_text, "a bearer token"), \
    SERVER_SETTING(at, token_file, setting_path, "a file that holds the token"), \
    SERVER_SETTING(at, api_key, setting_text, "an Elasticsearch API key, encoded"), \
    SERVER_SETTING(at, api_key_file, setting_path, "a file that holds the key"), \
    SERVER_SETTING(at, ca_file, setting_path, "the authorities to trust, if not the system's"), \
    SERVER_SETTING(at, headers, setting_headers, "headers for every request, by name"), \
    { "header_files", setting_header_files, (at) + offsetof(struct http_server, headers), NULL, \
      "more headers: by name, a file that holds the value" }
/* clang-format on */

setting_type setting_url;    /* const char *, http or https; never quoted in an error */
setting_type setting_server; /* struct http_server, from a URL or an object of the keys above */
setting_type setting_headers, setting_header_files; /* each adds to a struct http_headers */

/* Reads `object`, of which `server` is a member, from a URL or from an object of `table`'s keys. */
int server_read(struct setting_reader *reader, const struct value *value,
                const struct setting *table, void *object, struct http_server *server);

/* Whether its `headers` have an Authorization, which takes the place of a login. */
bool server_has_login_header(const struct http_server *server);

/* Fails without a URL, with two kinds of login, or with a secret given both ways. */
int server_validate(struct setting_reader *reader, const struct value *value,
                    const struct http_server *server);

/* A client with the site's deadline, which calls request_enter() before each of its requests. Every
 * call with the same `server` in one request gives the same client. The caller still says how long
 * the answer holds, with request_asked_until() or request_is_live(). */
struct http *server_open(struct request *req, const struct source *source, const char *instance,
                         const struct http_server *server, struct error *err);
