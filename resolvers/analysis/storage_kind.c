#include "resolvers/analysis/storage_kind.h"

#include "common/out.h"

/* The first that matches is taken, so a phrase comes before its words. */
static const struct {
    const char *lustre, *general;
} words[] = {
    { "only `lfs df` shows the state of a target", "its source of space shows no states" },
    { "OST map", "map of servers" },
    { "an OST", "a target" },
    { "OST", "target" },
    { "an MDT", "a metadata target" },
    { "MDT", "metadata target" },
    { "OSS", "data server" },
    { "MDS", "metadata server" },
    { ", as job_stats do from Lustre 2.14", "" },
};

const char *in_words_of(struct arena *arena, enum storage_kind kind, const char *text)
{
    if (kind == STORAGE_LUSTRE || !text)
        return text;
    struct out out = out_to_memory(arena);
    for (struct slice rest = slice_of(text); rest.size;) {
        size_t i = 0;
        while (i < COUNT_OF(words) && !slice_eat(&rest, words[i].lustre))
            i++;
        if (i < COUNT_OF(words)) {
            out_str(&out, words[i].general);
        } else {
            out_char(&out, *rest.data);
            rest = (struct slice){ rest.data + 1, rest.size - 1 };
        }
    }
    return out_contents(&out).data;
}
