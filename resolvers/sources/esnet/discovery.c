/* How `tokiofs init` recognises saved replies of ESnet's service. */
#include "resolvers/config/discovery.h"

#include "connectors/esnet.h"

/* A file does not state its step, but the reader refuses a wrong one. The default comes first. */
static int examine(struct specimen *specimen, struct error *err)
{
    static const int steps_s[] = { 30, 60, 300, 600, 900, 1800, 3600 };
    struct survey *survey = specimen->survey;
    for (size_t i = 0; specimen->is_whole && i < COUNT_OF(steps_s); i++) {
        const struct esnet_read_options options = { specimen->scratch, steps_s[i] };
        struct esnet_interfaces interfaces = { 0 };
        struct input *in = specimen_input(specimen, err);
        if (!in || esnet_read_saved(in, &options, &interfaces, err) < 0)
            continue;
        if (i > 0)
            survey_suggest(
                survey, (struct suggestion){ "esnet_snmp_timestep", NULL,
                                             arena_printf(survey->arena, "%d", steps_s[i]),
                                             "Seconds between their points.", .is_single = true });
        return 1;
    }
    return specimen->is_whole ? -1 : 1;
}

const struct discovery esnet_discovery = {
    FORMATS({ "esnet_snmp_files", "The traffic of the site's links, from ESnet.",
              "\\A\\s*(?:\\{\\s*\"[^\"]+\"\\s*:\\s*){2}\\{\\s*\"(?:in|out)\"\\s*:\\s*\\{", examine,
              .keyed_by = BY_SITE, .reads_all_templates = true }),
};
