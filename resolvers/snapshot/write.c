/* The order in which a snapshot is written. */
#include "resolvers/files/sample_logs.h"
#include "resolvers/request/accounts.h"
#include "resolvers/snapshot/parts.h"

#include <inttypes.h>

bool snapshot_asks_commands(const struct snapshot *snapshot)
{
    for (size_t i = 0; sources[i] && snapshot->has_present; i++)
        if (sources[i]->logs && sources[i]->logs(snapshot->req, NULL).command.count > 0)
            return true;
    return false;
}

/* Even an empty table keeps another machine's accounts from being taken for these users. */
static void save_user_names(struct snapshot *snapshot)
{
    const struct accounts met = accounts_recorded(snapshot->req->arena);
    struct value *names = snapshot_member(snapshot, &snapshot->config, "user_names", VALUE_OBJECT);
    vec_each(const struct account, account, &met)
        snapshot_set(snapshot, names, snapshot_text(snapshot, "%" PRId64, account->uid),
                     account->name);
    if (met.count > 1)
        snapshot_names_people(snapshot,
                              SNAPSHOT_CONFIG ": the user names of the uids that were met");
}

int snapshot_write(struct snapshot *snapshot, struct error *err)
{
    if (snapshot_save_logs(snapshot, err) < 0 || snapshot_save_files(snapshot, err) < 0)
        return -1;
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->save && sources[i]->save(snapshot, err) < 0)
            return -1;
    save_user_names(snapshot);

    struct out config = out_to_memory(snapshot->req->arena);
    snapshot_print_config(snapshot, &config);
    return snapshot_put(snapshot, SNAPSHOT_CONFIG, out_contents(&config), err);
}
