#include "resolvers/config/config.h"

#include "common/calendar.h"
#include "common/map.h"
#include "resolvers/config/source.h"

#include <assert.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>

static int setting_zone(struct setting_reader *reader, const struct value *value, void *to)
{
    struct error cause;
    if (setting_text(reader, value, to) < 0)
        return -1;
    return zone_check(value->text, &cause) < 0 ? setting_fail(reader, value, "%s", cause.text) : 0;
}

static int setting_timeout(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_duration(reader, value, to) < 0)
        return -1;
    return *(int64_t *)to < 100 ? setting_fail(reader, value, "must be 100ms or more") : 0;
}

static int setting_workers(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_count(reader, value, to) < 0)
        return -1;
    if (*(int64_t *)to < 2 || *(int64_t *)to > CONFIG_MAX_WORKERS)
        return setting_fail(reader, value, "must be from 2 to %d", CONFIG_MAX_WORKERS);
    return 0;
}

static int setting_memory(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_size(reader, value, to) < 0)
        return -1;
    return *(int64_t *)to < 32 * MIB ? setting_fail(reader, value, "must be 32M or more") : 0;
}

#define AT(member) offsetof(struct config, member)
#define OPERATIONAL SNAPSHOT_LEAVE, .changes_no_answer = true

const struct setting config_settings[] = {
    { "timezone", setting_zone, AT(timezone), NULL,
      "the site's IANA time zone, for days, dated paths and times without one; by default the "
      "machine's",
      SNAPSHOT_LEAVE },
    { "mount_to_fsname", setting_fs_patterns, AT(mount_to_fsname), NULL,
      "regular expression on a mount point to file-system name; the longest match wins",
      SNAPSHOT_CARRY_MAP },
    { "fsname_to_backend_name", setting_pairs, AT(fsname_to_backend_name), NULL,
      "file-system name to the name that Lustre knows it by", SNAPSHOT_CARRY_MAP },
    { "nersc_host", setting_text, AT(nersc_host), NULL,
      "this system's name in the jobs database; by default $NERSC_HOST", SNAPSHOT_LEAVE },
    { "lmt_timestep", setting_duration, AT(lmt_timestep_ms), "5",
      "added to a job's end when summarising it, as servers report late", SNAPSHOT_CARRY },
    { "cache_dir", setting_path, AT(cache_dir), NULL,
      "a local folder for the cache; $TOKIOFS_CACHE_DIR overrides it; by default "
      "/var/tmp/tokiofs-$UID",
      OPERATIONAL },
    { "cache_size", setting_size, AT(cache_size_bytes), "4G",
      "the cap on kept files, least recently used going first; indexes come on top", OPERATIONAL },
    { "index_size", setting_size, AT(index_size_bytes), "64G",
      "the cap on the cache's indexes, least recently used going first", OPERATIONAL },
    { "live_ttl", setting_duration, AT(live_ttl_ms), "30s",
      "how soon a change in a source shows in the mount", OPERATIONAL },
    { "settle_time", setting_duration, AT(settle_time_ms), "1h",
      "how long after a window's end a server's account of it is final", SNAPSHOT_LEAVE },
    { "source_timeout", setting_timeout, AT(source_timeout_ms), "30s",
      "how long a source may keep a request waiting without progress", OPERATIONAL },
    { "render_timeout", setting_timeout, AT(render_timeout_ms), "15m",
      "how long one request may take in all", OPERATIONAL },
    { "workers", setting_workers, AT(workers), "32",
      "the most worker processes at once; a quarter may wait for one source, and half may serve "
      "heavy requests",
      OPERATIONAL },
    { "worker_memory", setting_memory, AT(worker_memory_bytes), "2G",
      "the memory cap of each worker", OPERATIONAL },
    { "max_file_size", setting_size, AT(max_file_bytes), "16G", "the largest file to be made",
      OPERATIONAL },
    { "listers", setting_names, AT(listers),
      "[\"ls\", \"dir\", \"vdir\", \"tree\", \"du\", \"ncdu\", \"eza\", \"exa\", \"lsd\", \"mc\", "
      "\"updatedb\", \"updatedb.plocate\", \"updatedb.mlocate\"]",
      "programs that see size 0 for a file not yet made, instead of having it made", OPERATIONAL },
    { "support_group", setting_text, AT(support_group), NULL,
      "on a shared mount, the group that may read every job and user; by default admin_group",
      OPERATIONAL },
    { "admin_group", setting_text, AT(admin_group), NULL,
      "on a shared mount, the group that may read what names other people's jobs or paths",
      OPERATIONAL },
    { "publish_everything", setting_bool, AT(publish_everything), "false",
      "let every user of a shared mount read every file", OPERATIONAL },
    { 0 },
};

/* pytokio's variables, each of which replaces a key. */
static const struct pair overrides[] = {
    { "hdf5_files", "PYTOKIO_HDF5_FILES" },
    { "isdct_files", "PYTOKIO_ISDCT_FILES" },
    { "lfsstatus_fullness_files", "PYTOKIO_LFSSTATUS_FULLNESS_FILES" },
    { "lfsstatus_map_files", "PYTOKIO_LFSSTATUS_MAP_FILES" },
    { "darshan_log_dirs", "PYTOKIO_DARSHAN_LOG_DIRS" },
    { "esnet_snmp_url", "PYTOKIO_ESNET_SNMP_URI" },
};

static uint64_t digest_value(const struct value *value, uint64_t digest)
{
    digest = hash_bytes(slice_of(value->key), digest + value->kind);
    digest = hash_bytes(slice_of(value->text), digest + value->members.count);
    vec_each(const struct value, member, &value->members)
        digest = digest_value(member, digest);
    return digest;
}

static void warn_unknown(struct setting_reader *reader, const struct value *member)
{
    struct names known = { 0 };
    for (const struct setting *row = config_settings; row->key; row++)
        names_add(reader->arena, &known, row->key);
    for (size_t i = 0; sources[i]; i++)
        for (const struct setting *row = sources[i]->settings; row && row->key; row++)
            names_add(reader->arena, &known, row->key);
    setting_warn_unknown(reader, member, &known);
}

/* Settings that hold for the whole process take effect without being consulted. */
static uint64_t *digest_for(struct config *config, size_t source)
{
    return sources[source]->use ? &config->digest : &config->settings_digests[source];
}

/* The digests of keys are summed, so that their order in the file does not matter. */
static int read_key(struct setting_reader *reader, struct config *config,
                    const struct value *member)
{
    void *block = config;
    uint64_t *digest = &config->digest;
    const struct setting *row = setting_find(config_settings, member->key);
    for (size_t i = 0; !row && sources[i]; i++) {
        row = setting_find(sources[i]->settings, member->key);
        block = config->settings[i];
        digest = digest_for(config, i);
    }
    if (!row) {
        warn_unknown(reader, member);
        return 0;
    }
    reader->digest = digest_value(member, hash_bytes(slice_of(reader->folder), 0));
    if (setting_member(reader, member, row->type, (char *)block + row->offset) < 0)
        return -1;
    if (!row->changes_no_answer)
        *digest += reader->digest;
    return 0;
}

/* Looks ahead from `member`, and warns if a later one replaces it. */
static bool is_replaced(struct setting_reader *reader, const struct value *root,
                        const struct value *member)
{
    const struct value *end = root->members.items + root->members.count;
    for (const struct value *later = member + 1; later < end && member->key[0] != '_'; later++) {
        if (slice_is_nocase(slice_of(later->key), member->key)) {
            names_add(reader->arena, reader->warnings,
                      arena_printf(reader->arena, "%s:%zu: %s: ignored, as line %zu sets it again",
                                   member->file, member->line, member->key, later->line));
            return true;
        }
    }
    return false;
}

static const char *override_of(struct setting_reader *reader, const struct pair *override)
{
    return getenv("PYTOKIO_SKIP_CONFIG") ? NULL : setting_getenv(reader, override->text);
}

static bool is_overridden(struct setting_reader *reader, const char *key)
{
    for (size_t i = 0; i < COUNT_OF(overrides); i++)
        if (slice_is_nocase(slice_of(key), overrides[i].key) && override_of(reader, &overrides[i]))
            return true;
    return false;
}

static int read_file(struct setting_reader *reader, struct config *config, struct value *root)
{
    const struct config_origin *origin = &config->origin;
    if (!origin->path)
        return 0;
    if (value_parse(reader->arena, origin->text, origin->path, root, reader->err) < 0)
        return -1;
    if (root->kind != VALUE_NULL &&
        setting_expect(reader, root, VALUE_OBJECT, "an object of keys, in JSON or YAML") < 0)
        return -1;
    /* The backend names are read first, since other keys may use them. */
    for (int pass = 0; pass < 2; pass++)
        vec_each(const struct value, member, &root->members)
            if (slice_is_nocase(slice_of(member->key), "fsname_to_backend_name") == (pass == 0) &&
                !is_replaced(reader, root, member) && !is_overridden(reader, member->key) &&
                read_key(reader, config, member) < 0)
                return -1;
    return 0;
}

static int read_environment(struct setting_reader *reader, struct config *config)
{
    for (size_t i = 0; i < COUNT_OF(overrides); i++) {
        const char *text = arena_strdup(reader->arena, override_of(reader, &overrides[i]));
        if (!text)
            continue;
        const char *name = arena_printf(reader->arena, "$%s", overrides[i].text);
        struct value value = { VALUE_SCALAR, .text = text, .file = name, .line = 1 };
        if (strchr("[{\"", *text) &&
            value_parse_json(reader->arena, slice_of(text), name, &value, reader->err) < 0)
            return -1;
        value.key = overrides[i].key;
        if (read_key(reader, config, &value) < 0)
            return -1;
    }

    const struct value cache_dir = { VALUE_SCALAR, .text = getenv("TOKIOFS_CACHE_DIR") };
    if (cache_dir.text && *cache_dir.text)
        return setting_path(reader, &cache_dir, &config->cache_dir);
    return 0;
}

static void fill_in(struct setting_reader *reader, struct config *config)
{
    if (!config->cache_dir)
        config->cache_dir = arena_printf(reader->arena, "/var/tmp/tokiofs-%u", geteuid());
    if (!config->nersc_host)
        config->nersc_host = setting_getenv(reader, "NERSC_HOST");
    if (!config->support_group)
        config->support_group = config->admin_group;
}

/* Files kept by another build, or under another machine zone, are not ours to reuse. The config's
 * folder counts too, so that sites which share a cache do not replace each other's entries. */
static uint64_t digest_surroundings(struct setting_reader *reader, const struct config *config)
{
    const char *const files[] = { "/proc/self/exe", config->timezone ? NULL : "/etc/localtime" };
    reader->digest = hash_bytes(slice_of(config->nersc_host), config->digest);
    if (config->origin.path)
        reader->digest = hash_bytes(slice_of(reader->folder), reader->digest);
    if (!config->timezone)
        setting_getenv(reader, "TZ");
    uint64_t digest = hash_bytes(slice_of(TOKIOFS_VERSION), reader->digest);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct stat st;
        if (!files[i] || stat(files[i], &st) < 0)
            continue;
        const int64_t facts[] = { st.st_size, st.st_mtim.tv_sec, st.st_mtim.tv_nsec };
        digest = hash_bytes(SLICE_OF_OBJECT(facts), digest);
    }
    for (size_t i = 0; i < config->origin.darshan_dirs.count; i++)
        digest = hash_bytes(slice_of(config->origin.darshan_dirs.items[i]), digest);
    return digest;
}

static void copy_origin(struct arena *arena, const struct config_origin *from,
                        struct config_origin *to)
{
    to->path = arena_strdup(arena, from->path);
    to->text = (struct slice){ slice_dup(arena, from->text), from->text.size };
    to->working_dir = arena_strdup(arena, from->working_dir ? from->working_dir : "/");
    for (size_t i = 0; i < from->darshan_dirs.count; i++)
        names_add(arena, &to->darshan_dirs, arena_strdup(arena, from->darshan_dirs.items[i]));
}

static int read_all(struct config *config, struct error *err)
{
    struct arena *arena = &config->arena;
    struct slice folder = slice_of(config->origin.working_dir);
    slice_cut_last(slice_of(config->origin.path), "/", &folder, NULL);
    const char *file_folder = slice_dup(arena, folder);
    struct setting_reader reader = { arena, file_folder, .warnings = &config->warnings, .err = err,
                                     .config = config };

    size_t count = 0;
    while (sources[count])
        count++;
    assert(count <= sizeof(source_set) * CHAR_BIT);
    config->settings = arena_array(arena, void *, count);
    config->settings_digests = arena_array(arena, uint64_t, count);
    if (setting_defaults(&reader, config_settings, config) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        config->settings[i] = arena_alloc(arena, 1, sources[i]->settings_size);
        reader.digest = 0;
        if (setting_defaults(&reader, sources[i]->settings, config->settings[i]) < 0)
            return -1;
        *digest_for(config, i) += reader.digest;
    }

    struct value root = { .file = "(environment)", .line = 1 };
    if (read_file(&reader, config, &root) < 0)
        return -1;
    reader.folder = config->origin.working_dir;
    if (read_environment(&reader, config) < 0)
        return -1;
    fill_in(&reader, config);

    reader.folder = file_folder;
    for (size_t i = 0; i < count; i++) {
        reader.digest = 0;
        if (sources[i]->finish && sources[i]->finish(&reader, &root, config->settings[i]) < 0)
            return -1;
        *digest_for(config, i) += reader.digest;
    }
    config->digest = digest_surroundings(&reader, config);
    return 0;
}

struct config *config_load(const struct config_origin *origin, struct error *err)
{
    struct arena arena = { 0 };
    struct config *config = arena_new(&arena, struct config);
    config->arena = arena;
    copy_origin(&config->arena, origin, &config->origin);
    if (read_all(config, err) < 0)
        config_free(&config);
    return config;
}

void config_free(struct config **config)
{
    if (*config)
        arena_free(&(*config)->arena);
    *config = NULL;
}

void config_use(const struct config *config)
{
    zone_use(config->timezone);
    for (size_t i = 0; sources[i]; i++)
        if (sources[i]->use)
            sources[i]->use(config->settings[i]);
}

static _Atomic source_set consulted;

/* The position of the NULL that ends `sources`, if the source has no row. */
static size_t position_of(const struct source *source)
{
    size_t i = 0;
    while (sources[i] && sources[i] != source)
        i++;
    return i;
}

void config_consult(const struct source *source)
{
    const size_t i = position_of(source);
    if (sources[i] && !(consulted >> i & 1))
        consulted |= (source_set)1 << i;
}

source_set config_consulted(void)
{
    return consulted;
}

void config_set_consulted(source_set set)
{
    consulted = set;
}

uint64_t config_digest_of(const struct config *config, source_set set)
{
    uint64_t digest = 0;
    for (size_t i = 0; sources[i]; i++)
        if (set >> i & 1)
            digest = hash_bytes(SLICE_OF_OBJECT(config->settings_digests[i]), digest);
    return digest;
}

const void *config_of(const struct config *config, const struct source *source)
{
    const size_t i = position_of(source);
    assert(sources[i] && "the source needs a row in sources.c");
    config_consult(source);
    return config->settings[i];
}

int64_t config_io_timeout_ms(const struct config *config)
{
    return config->source_timeout_ms * 2 / 3;
}

const char *config_fsname_of_mount(const struct config *config, const char *mount)
{
    return mount ? patterns_longest(&config->mount_to_fsname, slice_of(mount)) : NULL;
}

const char *config_backend_name(const struct config *config, const char *fsname)
{
    const char *backend = pairs_find(&config->fsname_to_backend_name, fsname);
    return backend ? backend : fsname;
}

const char *config_logical_name(const struct config *config, const char *backend)
{
    if (pairs_find(&config->fsname_to_backend_name, backend))
        return backend; /* it is a logical name already */
    vec_each(const struct pair, pair, &config->fsname_to_backend_name)
        if (strcmp(pair->text, backend) == 0)
            return pair->key;
    return backend;
}
