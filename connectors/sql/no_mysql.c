/* Takes the place of mysql.c in a build without a MySQL client library. */
#include "connectors/sql/sql.h"

struct sql *sql_connect(struct arena *arena, const struct sql_server *server,
                        UNUSED int64_t timeout_ms, struct error *err)
{
    error_set(err, EIO, "%s: this build has no MySQL", sql_server_name(arena, server));
    return NULL;
}
