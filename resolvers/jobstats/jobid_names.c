#include "resolvers/jobstats/jobid_names.h"

#include "resolvers/config/config.h"

static int read_pattern(struct setting_reader *reader, const struct value *value, void *to)
{
    const char *text;
    struct error err;
    if (setting_text(reader, value, (void *)&text) < 0)
        return -1;
    if (jobid_name_parse(slice_of(text), to, &err) < 0)
        return setting_fail(reader, value, "%s", err.text);
    return 0;
}

int setting_jobid_names(struct setting_reader *reader, const struct value *value, void *to)
{
    struct jobid_name_rules *rules = to;
    *rules = (struct jobid_name_rules){ 0 };
    if (value->kind != VALUE_OBJECT)
        return read_pattern(reader, value, &vec_push(reader->arena, rules)->pattern);
    vec_each(const struct value, member, &value->members) {
        if (member->key[0] == '_')
            continue;
        struct jobid_name_rule *rule = vec_push(reader->arena, rules);
        rule->fs = config_logical_name(reader->config, member->key);
        if (setting_member(reader, member, read_pattern, &rule->pattern) < 0)
            return -1;
    }
    return 0;
}

const struct jobid_name *jobid_name_for(const struct jobid_name_rules *rules, const char *fs)
{
    static const struct jobid_name unknown;
    vec_each(const struct jobid_name_rule, rule, rules)
        if (!rule->fs || strcmp(rule->fs, fs) == 0)
            return &rule->pattern;
    return &unknown;
}
