/* storage_kind.h: what a file system is made of, and the words for its parts.
 *
 * No config key gives the kind. It shows in the data. */
#pragma once

#include "common/arena.h"

/* Each shows more than the one before it. Where sources differ, the later one holds. */
enum storage_kind {
    STORAGE_WHOLE,        /* nothing shows its parts */
    STORAGE_TARGETS,      /* it has targets, with names of any form */
    STORAGE_MAYBE_LUSTRE, /* its targets may be Lustre's, under names of the site's own */
    STORAGE_LUSTRE,
};

/* Returns `text`, which is written in Lustre's words, in those of `kind`: "the fullest OST" becomes
 * "the fullest target". Give it only constants, such as a format, and no names from a source. */
__attribute__((format_arg(3))) const char *in_words_of(struct arena *arena, enum storage_kind kind,
                                                       const char *text);
