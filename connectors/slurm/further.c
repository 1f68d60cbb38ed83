#include "connectors/slurm/further.h"

#include "connectors/http/url.h"

#include <ctype.h>

void further_add(struct out *text, struct slice name, const struct slice *value)
{
    const struct slice bytes = value ? slice_trim(*value) : (struct slice){ 0 };
    if (value && bytes.size == 0)
        return;
    const bool fits = bytes.size <= SACCT_MAX_FURTHER_VALUE &&
                      out_contents(text).size + bytes.size <= SACCT_MAX_FURTHER;
    for (size_t i = 0; i < name.size; i++)
        out_char(text, (char)tolower((unsigned char)name.data[i]));
    if (value && fits)
        out_char(text, '=');
    for (size_t i = 0; fits && i < bytes.size; i++) {
        const unsigned char c = (unsigned char)bytes.data[i];
        if (c < ' ' || c == '%' || c == ';' || c == '|' || c == '<')
            out_printf(text, "%%%02X", c);
        else
            out_char(text, (char)c);
    }
    out_char(text, ';');
}

bool further_next(struct arena *arena, struct slice *text, const char **name, const char **value)
{
    struct slice column, encoded;
    if (!slice_cut(*text, ";", &column, text))
        return false;
    *value = slice_cut(column, "=", &column, &encoded) ? url_decode(arena, encoded) : NULL;
    *name = slice_dup(arena, column);
    return true;
}
