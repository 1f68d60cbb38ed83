/* Takes the place of value_yaml.c in a build without libyaml. */
#include "resolvers/config/value.h"

int value_parse_yaml(UNUSED struct arena *arena, UNUSED struct slice text, const char *file,
                     UNUSED struct value *root, struct error *err)
{
    return fail(err, EINVAL, "%s: this build has no YAML; write the config as JSON", file);
}
