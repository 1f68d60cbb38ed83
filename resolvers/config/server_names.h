/* server_names.h: one name for each server, where sources know it by different ones. */
#pragma once

#include "resolvers/config/config.h"

/* The name that the config gives to `address`, or NULL. A NID such as 192.0.2.4@o2ib, or an address
 * such as oss1:9100, is looked for whole, and then without its network or port. */
const char *server_name_find(const struct config *config, struct slice address);
