/* provider.h: the order in which sources are asked, where several can answer one question. */
#pragma once

#include "resolvers/config/setting.h"

enum provider_kind {
    PROVIDES_JOBS,     /* struct job_provider */
    PROVIDES_SERIES,   /* struct series_provider */
    PROVIDES_FULLNESS, /* struct fullness_provider */
};

/* The first member, `base`, of each of those structs. */
struct provider {
    enum provider_kind kind;
    const char *name;     /* in the config's lists of providers */
    int rank;             /* lower ones come first in the default order */
    bool is_opt_in;       /* it is asked only where a list names it */
    const char *alias;    /* pytokio's name for it, or NULL */
    const char *saved_as; /* the provider that reads it back from a snapshot; NULL for itself */
};
struct providers VEC_OF(const struct provider *);

/* Every source's providers of one kind, by rank. */
struct providers providers_of_kind(struct arena *arena, enum provider_kind kind);

/* Those that `names` lists, in that order and each once; or, if it is NULL, the default order. */
struct providers providers_in_order(struct arena *arena, enum provider_kind kind,
                                    const struct names *names);

/* The source's `doc`, and then the names by which lists know its providers. */
struct source;
const char *provider_source_doc(struct arena *arena, const struct source *source);

/* The name under which a snapshot reads back the provider called `name`. */
const char *provider_saved_name(const char *name);

/* setting_names(), where each must name a provider of that kind. */
int setting_providers(struct setting_reader *reader, const struct value *value,
                      enum provider_kind kind, struct names *to);
