/* apparmor.h: AppArmor's profile for fusermount3, which Ubuntu has from 25.04. It lets users mount
 * only in certain folders, and fusermount3 then says no more than "Permission denied". */
#pragma once

#include "common/arena.h"

/* Whether the profile is in force and has no rule for `dir`, an absolute path. Only root may ask
 * the kernel, so this goes by the profile's files. Use it to explain, and never to refuse. */
bool apparmor_forbids(const char *dir);

/* A sentence that gives the cause and the cure. */
const char *apparmor_advice(struct arena *arena, const char *dir);
