/* The config keys by which a snapshot is read. */
#include "resolvers/request/accounts.h"
#include "resolvers/snapshot/snapshot.h"

#include <inttypes.h>

struct settings {
    int64_t format;
    const struct accounts *accounts; /* NULL for the machine's */
};

static int setting_format(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_count(reader, value, to) < 0)
        return -1;
    if (*(int64_t *)to > SNAPSHOT_FORMAT)
        return setting_fail(reader, value,
                            "this snapshot has format %" PRId64 ", and tokiofs " TOKIOFS_VERSION
                            " reads up to %d; use a later release",
                            *(int64_t *)to, SNAPSHOT_FORMAT);
    return 0;
}

static int setting_accounts(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_OBJECT, "names by uid: {\"1001\": \"user01\"}") < 0)
        return -1;
    struct accounts *accounts = arena_new(reader->arena, struct accounts);
    vec_each(const struct value, member, &value->members) {
        struct account account;
        if (member->kind == VALUE_NULL || member->key[0] == '_')
            continue;
        if (!slice_to_i64(slice_of(member->key), &account.uid) || account.uid < 0 ||
            account.uid >= UINT32_MAX)
            return setting_fail(reader, member, "expected a uid, got '%s'", member->key);
        if (setting_member(reader, member, setting_text, &account.name) < 0)
            return -1;
        *vec_push(reader->arena, accounts) = account;
    }
    *(const struct accounts **)to = accounts;
    return 0;
}

static void use(const void *settings)
{
    accounts_use(((const struct settings *)settings)->accounts);
}

static const struct setting settings[] = {
    { "snapshot_format", setting_format, offsetof(struct settings, format), NULL,
      "the version of a snapshot's layout, as `tokiofs snapshot` wrote it", SNAPSHOT_LEAVE },
    { "user_names", setting_accounts, offsetof(struct settings, accounts), NULL,
      "user names by uid, in place of this machine's accounts: for data from another machine",
      SNAPSHOT_LEAVE },
    { 0 },
};

const struct source snapshot_source = {
    .name = "snapshot",
    .doc = "a site that was copied from elsewhere",
    .settings = settings,
    .settings_size = sizeof(struct settings),
    .use = use,
};
