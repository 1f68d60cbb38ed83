#include "connectors/http/url.h"

#include <ctype.h>

char *url_decode(struct arena *arena, struct slice text)
{
    char *decoded = arena_alloc(arena, text.size + 1, 1), *to = decoded;
    while (text.size) {
        uint64_t byte;
        const bool is_escape = *text.data == '%' && text.size >= 3 &&
                               slice_to_hex((struct slice){ text.data + 1, 2 }, &byte) && byte != 0;
        *to++ = (char)(is_escape ? (char)byte : *text.data);
        text = slice_from(text, is_escape ? 3 : 1);
    }
    return decoded;
}

/* A name, or an address such as 192.0.2.7 or [2001:db8::7]. */
static bool is_host(struct slice host)
{
    const bool is_ipv6 = slice_eat(&host, "[");
    if (is_ipv6 && !slice_eat_end(&host, "]"))
        return false;
    for (size_t i = 0; i < host.size; i++) {
        const unsigned char c = (unsigned char)host.data[i];
        if (isascii(c) && !isalnum(c) && !strchr(is_ipv6 ? "-._~%:" : "-._~%", c))
            return false;
    }
    return host.size > 0;
}

/* user:password@host:port, of which only the host is required. */
static bool parse_authority(struct arena *arena, struct slice host, bool is_https, struct url *url)
{
    struct slice user, password, digits = { 0 };
    if (slice_cut(host, "@", &user, &host)) {
        if (slice_cut(user, ":", &user, &password))
            url->password = url_decode(arena, password);
        url->user = url_decode(arena, user);
    }
    if (!slice_ends(host, "]"))
        slice_cut_last(host, ":", &host, &digits);
    uint64_t port = is_https ? 443 : 80;
    if (!is_host(host) || (digits.size && !slice_to_u64(digits, &port)) || port > UINT16_MAX)
        return false;
    url->host = slice_dup(arena, host);
    url->origin =
        arena_printf(arena, "%s://%s:%u", is_https ? "https" : "http", url->host, (unsigned)port);
    return true;
}

bool url_parse(struct arena *arena, const char *text, struct url *url)
{
    *url = (struct url){ 0 };
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c <= ' ' || *c == '\x7f')
            return false;

    struct slice scheme, rest, after, query;
    if (!slice_cut(slice_of(text), "://", &scheme, &rest) ||
        !(slice_is_nocase(scheme, "http") || slice_is_nocase(scheme, "https")))
        return false;
    const size_t authority_size = strcspn(rest.data, "/?#");
    slice_cut(rest, "#", &rest, &after);
    if (slice_cut(rest, "?", &rest, &query) && query.size)
        url->query = slice_dup(arena, query);
    url->path = slice_dup(arena, slice_from(rest, authority_size));

    /* http://user:12/34@host is a password with a bare slash, which would pass for a port. */
    return !strchr(url->path, '@') && parse_authority(arena, slice_head(rest, authority_size),
                                                      slice_is_nocase(scheme, "https"), url);
}
