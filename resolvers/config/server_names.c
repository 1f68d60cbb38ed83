#include "resolvers/config/server_names.h"

#include "common/map.h"
#include "resolvers/config/source.h"

struct server_names {
    struct pairs pairs;
    struct map positions;
};

static int read_names(struct setting_reader *reader, const struct value *value, void *to)
{
    struct server_names *names = to;
    *names = (struct server_names){ 0 };
    if (setting_pairs(reader, value, &names->pairs) < 0)
        return -1;
    for (size_t i = 0; i < names->pairs.count; i++)
        map_intern(reader->arena, &names->positions, slice_of(names->pairs.items[i].key), i);

    /* A snapshot holds series that have their new names, and the same map. */
    vec_each(const struct pair, pair, &names->pairs) {
        const size_t next = map_find(&names->positions, slice_of(pair->text));
        if (!*pair->text)
            return setting_fail(reader, value, "'%s' has an empty name", pair->key);
        if (next != MAP_ABSENT && strcmp(names->pairs.items[next].text, pair->text) != 0)
            return setting_fail(reader, value, "'%s' becomes '%s', which is itself renamed",
                                pair->key, pair->text);
    }
    return 0;
}

static const struct setting settings[] = {
    { "server_names", read_names, 0, NULL,
      "a server's NID, address or host name to the name that every file uses for it",
      SNAPSHOT_CARRY_MAP },
    { 0 },
};

const struct source servers_source = {
    .name = "servers",
    .doc = "the names of a file system's servers",
    .settings = settings,
    .settings_size = sizeof(struct server_names),
};

const char *server_name_find(const struct config *config, struct slice address)
{
    const struct server_names *names = config_of(config, &servers_source);
    size_t at = map_find(&names->positions, address);
    struct slice host;
    if (at == MAP_ABSENT &&
        (slice_cut(address, "@", &host, NULL) || slice_cut_last(address, ":", &host, NULL)))
        at = map_find(&names->positions, host);
    return at == MAP_ABSENT ? NULL : names->pairs.items[at].text;
}
