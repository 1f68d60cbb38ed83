#include "fs/views/job/paragraph.h"

#define WIDTH 79

/* The length of the next word. A number keeps its unit, as in "4 MiB" and "2m 05s". */
static size_t word_length(const char *text)
{
    const size_t length = strcspn(text, " ");
    const bool is_number = *text >= '0' && *text <= '9' && text[length] == ' ';
    const size_t next = is_number ? strcspn(text + length + 1, " ") : 0;
    return next > 0 && next <= sizeof "GiB/s," ? length + 1 + next : length;
}

void paragraph_write(struct out *out, const char *lead, const char *text)
{
    const size_t indent = strlen(lead);
    out_str(out, lead);
    for (size_t column = indent; *text; text += strspn(text, " ")) {
        const size_t length = word_length(text);
        if (column > indent && column + 1 + length > WIDTH) {
            out_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            out_char(out, ' ');
            column++;
        }
        out_plain(out, (struct slice){ text, length });
        column += length;
        text += length;
    }
    out_char(out, '\n');
}
