/* setting.h: config keys, declared in tables, and the types they can have.
 *
 *     { "live_ttl", setting_duration, offsetof(struct config, live_ttl_ms), "30s", "how long ...",
 *       SNAPSHOT_LEAVE }
 */
#pragma once

#include "resolvers/config/value.h"

struct config;

struct setting_reader {
    struct arena *arena; /* lives as long as the config */
    const char *folder;  /* where relative paths start */
    const char *key;     /* the dotted name of the key being read */
    struct names *warnings;
    uint64_t digest; /* of the key being read, with the environment that it used */
    struct error *err;
    const struct config *config; /* for config_logical_name() alone */
};

/* Checks `value` and stores it at `to`. Not called for a null, which leaves the default. */
typedef int setting_type(struct setting_reader *reader, const struct value *value, void *to);

/* What `tokiofs snapshot` does with a key of the config's top level. Each must say, since its value
 * or its files may be private. */
enum snapshot_rule {
    SNAPSHOT_UNDECLARED,
    SNAPSHOT_LEAVE,           /* it concerns the machine or a server, or is written anew */
    SNAPSHOT_CARRY,           /* the value is copied, less its comments */
    SNAPSHOT_CARRY_MAP,       /* likewise, but a member that starts with _ is no comment */
    SNAPSHOT_CARRY_PROVIDERS, /* likewise, with each provider replaced by its `saved_as` */
    SNAPSHOT_COPY_FILES,      /* templates: the files that were read are copied whole */
    SNAPSHOT_COPY_SAMPLES,    /* likewise, less later files that were read only for their names */
};

#define NAMES_NOBODY ""

/* A table of these ends with { 0 }. */
struct setting {
    const char *key;
    setting_type *type;
    size_t offset;
    const char *fallback; /* the default, as JSON or a bare word; NULL leaves zeroes */
    const char *doc;
    enum snapshot_rule snapshot_rule;
    const char *people; /* for the rules that copy: what the files say of people, or NAMES_NOBODY */
    bool changes_no_answer; /* it says how the work is done, so the cache outlasts an edit of it */
};

/* Paths with strftime fields, flattened from nested strings, lists and objects. */
struct template
{
    const char *key;     /* the object member it came under, or NULL */
    const char *pattern; /* absolute */
};
struct templates VEC_OF(struct template);

/* An object of strings. */
struct pair {
    const char *key;
    const char *text;
};
struct pairs VEC_OF(struct pair);

/* An object whose keys are regular expressions. */
struct pattern {
    const char *expression;
    const char *text;
    struct pcre2_real_code_8 *code;
};
struct patterns VEC_OF(struct pattern);

setting_type setting_text;     /* const char * */
setting_type setting_path;     /* const char *, made absolute */
setting_type setting_bool;     /* bool */
setting_type setting_count;    /* int64_t, not negative */
setting_type setting_real;     /* double */
setting_type setting_duration; /* int64_t milliseconds, from seconds or "250ms", "5m", "1h", "7d" */
setting_type setting_size;     /* int64_t bytes, from bytes or "512M", "10GiB" */
setting_type setting_names;    /* struct names, from a list of strings or one string */
setting_type setting_command;  /* struct names with a NULL after the last: a list, or words */
setting_type setting_templates; /* struct templates */
setting_type setting_pairs;     /* struct pairs */
setting_type setting_patterns;  /* struct patterns */

/* The same where the keys of the templates, or the texts of the patterns, are file systems. A
 * backend name becomes the logical one, so that a loaded config holds only logical names. Any other
 * type that reads a file system's name must pass it through config_logical_name() too. */
setting_type setting_fs_templates;
setting_type setting_fs_patterns;

/* For writing further types. */

/* Reads an object by a table: defaults first, then its members. Unknown keys are warned of. */
int setting_object(struct setting_reader *reader, const struct value *value,
                   const struct setting *table, void *to);

/* Reads one member of an object or list by `type`, with its name added to `reader->key`. */
int setting_member(struct setting_reader *reader, const struct value *member, setting_type *type,
                   void *to);

/* setting_names(), with each name one of the NULL-terminated `choices`. */
int setting_choices(struct setting_reader *reader, const struct value *value,
                    const char *const *choices, struct names *to);

/* Fails unless `value` is of that kind. `example` ends the sentence "expected ...". */
int setting_expect(struct setting_reader *reader, const struct value *value, enum value_kind kind,
                   const char *example);

/* Fails with "file:line: key: " and the sentence. */
int setting_fail(struct setting_reader *reader, const struct value *value, const char *format, ...)
    PRINTF_LIKE(3);

/* getenv(), with the answer counted as part of the config. Empty is the same as unset. */
const char *setting_getenv(struct setting_reader *reader, const char *name);

/* For the config loader, which reads one object by many tables. */
int setting_defaults(struct setting_reader *reader, const struct setting *table, void *to);
const struct setting *setting_find(const struct setting *table, const char *key);
void setting_warn_unknown(struct setting_reader *reader, const struct value *member,
                          const struct names *known);

/* A template that matches `folder` and nothing else. */
char *setting_quote_template(struct arena *arena, const char *folder);

/* For using what was read. */

const char *pairs_find(const struct pairs *pairs, const char *key); /* or NULL */

/* The text of the first pattern that matches at the start of `subject`, or NULL. */
const char *patterns_first(const struct patterns *patterns, struct slice subject);

/* The text of the pattern with the longest match anywhere in `subject`, or NULL. */
const char *patterns_longest(const struct patterns *patterns, struct slice subject);
