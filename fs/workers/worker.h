/* worker.h: the process that touches sources. It answers one question at a time until its socket
 * closes. Whatever a source does to it costs that question alone. */
#pragma once

#include "fs/shared_state.h"

/* In a process that was forked, and so has all it needs. */
_Noreturn void worker_serve(int socket, const struct config *config, struct shared_state *shared,
                            size_t slot);

/* In one that was started as `tokiofs worker SEAT`, with the descriptors of wire.h. */
_Noreturn void worker_main(const char *slot);
