/* summary.h: what a log's POSIX and STDIO records add up to on each mount. Safe in threads. */
#pragma once

#include "connectors/darshan/log.h"
#include "resolvers/catalog/catalog.h"

#define NO_FIELD (-1)

/* A column of pytokio's `summaries` table, and the field of each module that it is made from. */
struct summary_column {
    const char *name;
    int posix, stdio;
};

extern const struct summary_column summary_counts[CATALOG_COUNTS];
extern const struct summary_column summary_stamps[CATALOG_STAMPS];

struct catalog_summary summary_blank(void);
struct catalog_usage usage_blank(const char *mount);

/* Leaves each usage's `filesystem` NULL. */
int summary_of_log(struct arena *arena, const struct darshan_log *log,
                   struct catalog_summary *summary, struct error *err);

/* Sets the summary's bytes from its usage; they are MISSING if any of those are. False if they
 * overflow. */
bool summary_total(struct catalog_summary *summary);

/* The time from the log's start to its last open, read, write or close; 0 if there was none. */
double summary_last_activity_s(const struct catalog_summary *summary);

/* As the database keeps it. An unpacked summary points into `packed`; false if that is not one. */
struct slice summary_pack(struct arena *arena, const struct catalog_summary *summary);
bool summary_unpack(struct arena *arena, struct slice packed, struct catalog_summary *summary);

/* The names of the packed numbers in their order, and then the version of the rules for adding
 * them up, with blanks between. */
const char *summary_packed_fields(struct arena *arena);

/* The inverse of catalog_module_keys(). Unknown keys are passed over. */
uint32_t modules_of_keys(struct slice keys);
