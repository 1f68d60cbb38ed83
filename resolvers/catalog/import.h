/* import.h: reads an index file: pytokio's three tables, and the two that export.c adds. */
#pragma once

#include "resolvers/catalog/folder.h"

/* Replaces the rows of an index file by what it now holds. */
int folder_import(struct catalog *catalog, const struct catalog_folder *file,
                  struct folder_outcome *outcome, struct error *err);
