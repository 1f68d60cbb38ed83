/* directory.h: a directory stream that closes with its scope. */
#pragma once

#include "common/base.h"

#include <dirent.h>

static inline void close_directory(DIR **stream)
{
    if (*stream)
        closedir(*stream);
}

#define AUTO_DIR CLEANUP(close_directory)
