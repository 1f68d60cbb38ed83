/* copies.h: counts each log once, however many files and index files have it. */
#pragma once

#include "resolvers/catalog/catalog.h"

/* Keeps the best copy of each log, and sorts them by start. */
void catalog_drop_copies(struct catalog_logs *logs);

void catalog_sort_by_start(struct catalog_logs *logs);
