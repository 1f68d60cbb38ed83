/* options.h: MySQL option files, such as ~/.my.cnf.
 *
 * The client libraries can read these too, but they pass over a missing file in silence, and let
 * its lines undo the caller's timeouts, TLS checks and ban on LOCAL INFILE. */
#pragma once

#include "common/input.h"
#include "connectors/sql/sql.h"

/* Fills in what `server` lacks from the groups [client], [client-server], [client-mariadb] and
 * [tokiofs]. Of two lines for one option the later counts. No error quotes a line. */
int sql_options_read(struct arena *arena, struct input *in, struct sql_server *server,
                     struct error *err);
