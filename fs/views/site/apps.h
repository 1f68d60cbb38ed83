/* apps.h: what the files of apps/<app>/<when>/ have in common. */
#pragma once

#include "fs/route.h"

/* The program that the view's {app} stands for. NULL, with ENOENT, if no program could have that
 * folder. */
const char *view_app(struct view *view, struct error *err);
