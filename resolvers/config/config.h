/* config.h: the site's configuration. The keys here concern the mount as a whole; each source
 * declares its own beside its code (see source.h). A loaded config never changes. */
#pragma once

#include "resolvers/config/setting.h"

#include <sys/types.h>

#define CONFIG_MAX_WORKERS 256

struct source;

/* What a config is made from, besides the environment. Workers get the daemon's copy, so that all
 * agree whatever happens to the file. */
struct config_origin {
    const char *path; /* absolute, or NULL for no file */
    struct slice text;
    const char *working_dir;   /* where the environment's relative paths start */
    struct names darshan_dirs; /* from --darshan, absolute */
};

struct config {
    struct arena arena;
    struct config_origin origin;
    struct names warnings;
    uint64_t digest; /* of the build and of the keys that any answer may depend on */

    const char *timezone;
    struct patterns mount_to_fsname;
    struct pairs fsname_to_backend_name;
    const char *nersc_host;
    int64_t lmt_timestep_ms;

    const char *cache_dir;
    int64_t cache_size_bytes;
    int64_t index_size_bytes;
    int64_t live_ttl_ms;
    int64_t settle_time_ms;
    int64_t source_timeout_ms;
    int64_t render_timeout_ms;
    int64_t worker_memory_bytes;
    int64_t max_file_bytes;
    int64_t workers;
    struct names listers;

    const char *support_group;
    const char *admin_group;
    bool publish_everything;

    void **settings;            /* one block for each row of `sources` */
    uint64_t *settings_digests; /* of each block's keys */
};

extern const struct setting config_settings[];

/* Reads the file named by `path` or, if that is NULL, the first in the search order. With
 * `darshan_dirs` and no `path` nothing is searched for. */
int config_locate(struct arena *arena, const char *path, const struct names *darshan_dirs,
                  struct config_origin *origin, struct error *err);

/* Touches no source. Errors name file, line and key. */
struct config *config_load(const struct config_origin *origin, struct error *err);
void config_free(struct config **config); /* accepts NULL */

/* Puts in force what a process has only one of, such as its time zone. Call it while the process
 * has one thread. Loading a config changes none of that. */
void config_use(const struct config *config);

/* The block that `source->settings` describes. The source is marked as consulted. */
const void *config_of(const struct config *config, const struct source *source);

/* An answer depends on the keys of the sources that were consulted for it, and outlasts an edit of
 * any other source's keys. A process makes one answer at a time, so it has one set of marks. */
typedef uint64_t source_set; /* a bit for each row of `sources` */

void config_consult(const struct source *source);
source_set config_consulted(void);
void config_set_consulted(source_set set);

/* Differs if a key of one of those sources differs. */
uint64_t config_digest_of(const struct config *config, source_set set);

/* How long to wait for a server or a command: a little less than `source_timeout`, so that the
 * connector can say what was late before the daemon gives up on its worker. */
int64_t config_io_timeout_ms(const struct config *config);

/* The logical name of the file system mounted at `mount`, by the longest match, or NULL. */
const char *config_fsname_of_mount(const struct config *config, const char *mount);

/* Between logical (scratch2) and backend (snx11035) names. Unmapped names pass unchanged. The
 * config's own names are all logical, so only those from data or from users need converting. */
const char *config_backend_name(const struct config *config, const char *fsname);
const char *config_logical_name(const struct config *config, const char *backend);
