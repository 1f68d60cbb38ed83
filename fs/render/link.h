/* link.h: text that leads to another file. */
#pragma once

struct link {
    const char *text;
    const char *path; /* relative to the page; NULL leaves the text plain */
};
