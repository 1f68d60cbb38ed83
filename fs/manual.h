/* manual.h: the reference texts, written from the tables that the program itself runs on. */
#pragma once

#include "common/out.h"

void manual_write_readme(struct out *out); /* /README.txt */
void manual_write_tree(struct out *out);   /* docs/tree.md */
void manual_write_keys(struct out *out);   /* docs/config-keys.md */
