/* worker.h: the process that touches sources. It answers one question at a time until its socket
 * closes. If a source crashes or hangs it, only that question is affected. */
#pragma once

#include "fs/shared_state.h"

/* Runs a worker in a forked process. */
_Noreturn void worker_serve(int socket, const struct config *config, struct shared_state *shared,
                            size_t slot);

/* Runs one in a process started as `tokiofs worker SLOT`, with the descriptors of wire.h. */
_Noreturn void worker_main(const char *slot);
