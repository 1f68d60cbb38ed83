/* How `tokiofs init` recognises saved output of mmperfmon, and tells metadata's LUNs from data's.
 */
#include "resolvers/config/discovery.h"

#include "connectors/mmperfmon.h"

#include <ctype.h>

#define MAX_HOSTS 1000

struct host {
    const char *name;
    bool has_data, has_metadata; /* among its LUNs */
};

struct findings {
    struct names metadata_luns; /* as expressions */
    VEC(struct host) hosts;
};

static struct findings *findings_of(struct survey *survey)
{
    return survey_memory(survey, "mmperfmon", sizeof(struct findings));
}

/* Only its name shows what a LUN holds: meta01, na07md01, nsd_mdt_3. */
static bool is_named_for_metadata(const char *lun)
{
    for (const char *at = lun; *at;) {
        size_t size = 0;
        while (isalpha((unsigned char)at[size]))
            size++;
        const struct slice word = { at, size };
        if (slice_is_nocase(word, "md") || slice_is_nocase(word, "mdt") ||
            slice_is_nocase(slice_head(word, 4), "meta"))
            return true;
        at += MAX(size, 1);
    }
    return false;
}

/* ^na\d+md\d+$ for na07md01 */
static const char *expression_for_like(struct survey *survey, const char *name)
{
    const char *from = survey_literal_expression(survey, name);
    char *expression = arena_alloc(survey->arena, strlen(from) + 1, 3), *to = expression;
    *to++ = '^';
    for (; *from; from++) {
        if (!isdigit((unsigned char)*from))
            *to++ = *from;
        else if (!isdigit((unsigned char)from[1]))
            to = stpcpy(to, "\\d+");
    }
    *to = '$';
    return expression;
}

static void take_lun(struct survey *survey, const struct mmperfmon_key *key)
{
    struct findings *findings = findings_of(survey);
    struct host *host = NULL;
    vec_each(struct host, known, &findings->hosts)
        host = strcmp(known->name, key->host) == 0 ? known : host;
    if (!host && findings->hosts.count == MAX_HOSTS)
        return;
    if (!host) {
        host = vec_push(survey->arena, &findings->hosts);
        host->name = arena_strdup(survey->arena, key->host);
    }
    if (!is_named_for_metadata(key->device)) {
        host->has_data = true;
        return;
    }
    host->has_metadata = true;
    const char *expression = expression_for_like(survey, key->device);
    if (!names_contain(&findings->metadata_luns, expression))
        names_add(survey->arena, &findings->metadata_luns, expression);
}

static int take_answer(void *context, const struct mmperfmon_answer *answer,
                       UNUSED struct error *err)
{
    struct specimen *specimen = context;
    struct names filesystems = { 0 };
    vec_each(const struct mmperfmon_key, key, answer) {
        if (key->values.count) {
            specimen_saw_time(specimen, key->ends[0].at_s);
            specimen_saw_time(specimen, key->ends[key->values.count - 1].at_s);
        }
        if (!key->host || !key->device)
            continue;
        const char *bar = strrchr(key->device, '|');
        if (strcmp(key->sensor, "GPFSNSDDisk") == 0)
            take_lun(specimen->survey, key);
        else if (strcmp(key->sensor, "GPFSFilesystem") == 0)
            names_add(specimen->scratch, &filesystems, bar ? bar + 1 : key->device);
    }
    names_sort_unique(&filesystems);
    if (filesystems.count == 1)
        specimen->backend = arena_strdup(specimen->survey->arena, filesystems.items[0]);
    return 0;
}

static int examine(struct specimen *specimen, struct error *err)
{
    struct input *in = specimen_input(specimen, err);
    const int found = in ? mmperfmon_parse(in, take_answer, specimen, err) : -1;
    return specimen->is_whole ? found : 1;
}

static void suggest_maps(struct survey *survey)
{
    const struct findings *findings = findings_of(survey);
    struct suggestion lun = { "mmperfmon_lun_map", NULL, "\"mdtarget\"",
                              "What each LUN holds, by the first pattern that matches.",
                              "A guess from their names." };
    vec_each(const char *const, expression, &findings->metadata_luns) {
        lun.member = *expression;
        survey_suggest(survey, lun);
    }
    lun.member = ".";
    lun.is_last = true;
    lun.value = "\"datatarget\"";
    if (findings->metadata_luns.count)
        survey_suggest(survey, lun);

    struct names servers = { 0 };
    vec_each(const struct host, host, &findings->hosts)
        if (host->has_metadata && !host->has_data)
            names_add(survey->arena, &servers, host->name);
    names_sort_unique(&servers);
    vec_each(const char *const, name, &servers)
        survey_suggest(survey, (struct suggestion){
                                   "mmperfmon_server_map",
                                   arena_printf(survey->arena, "^%s$",
                                                survey_literal_expression(survey, *name)),
                                   "\"mdserver\"", "These servers have only LUNs of metadata." });
}

const struct discovery mmperfmon_discovery = {
    FORMATS({ "mmperfmon_output_files", "Saved output of `mmperfmon query`: the traffic of GPFS.",
              "^\\s*Legend:\\s+1:\\s", examine, .keyed_by = BY_FILESYSTEM, .storage = "gpfs",
              .server_in_path = "(nsd-?\\d+)", .reads_all_templates = true,
              .reads_tarballs = true }),
    .conclude = suggest_maps,
    .benefit = BENEFIT_TRAFFIC,
};
