/* selection.h: which of a server's series are one file system's. */
#pragma once

#include "resolvers/sources/prometheus/endpoint.h"

struct selection {
    struct request *req;
    const struct endpoint *endpoint;
    struct http *http;
    struct window window;
    struct arena *arena; /* for all that the functions below give */
};

/* Returns 1 if the server has the exporter, and appends the file systems that it tells of, as
 * backend names or mount points. Of the endpoint it uses only the labels. */
int selection_filesystems(const struct selection *selection, const struct exporter *exporter,
                          struct names *names, struct error *err);

/* Appends those of `names`, from selection_filesystems(), that are the endpoint's file system. */
void selection_own_names(const struct selection *selection, const struct exporter *exporter,
                         const struct names *names, struct names *own);

/* Whether the file system stands for the whole cluster if its name is not found. */
bool selection_may_be_cluster(const struct selection *selection, const struct exporter *exporter);

/* Adds a pattern for `fs_label` to a copy of a mapping, so that it selects the file system's
 * series. Returns 1, or 0 if there are none. A rough answer comes from the server's index alone,
 * which suits long windows, and may select a few series more. */
int selection_narrow(const struct selection *selection, bool is_rough, struct mapping *mapping,
                     struct error *err);

/* Appends each value of the info metric's `from`, with its `to`. `pattern` is for `from`. */
int selection_read_info(const struct selection *selection, const struct info_metric *info,
                        const char *pattern, struct pairs *pairs, struct error *err);

/* Appends the values that `label` has in the series of a narrowed mapping, in order. It may give
 * more than those. */
int selection_values(const struct selection *selection, const struct mapping *mapping,
                     const char *label, struct names *values, struct error *err);

/* Keeps a narrowed mapping to the series whose `label` is one of `values`. */
void selection_keep(const struct selection *selection, struct mapping *mapping, const char *label,
                    const struct names *values);

/* Keeps it to the series of a few clients or servers, which show when there were scrapes. */
int selection_thin(const struct selection *selection, struct mapping *mapping, struct error *err);

/* The selector of a narrowed mapping's first metric. */
const char *selection_selector(const struct selection *selection, const struct mapping *mapping);

/* Lowers `*spacing_ms` to the least time between scrapes that any series of `mapping` shows. */
int selection_spacing(const struct selection *selection, const struct mapping *mapping,
                      int64_t *spacing_ms, struct error *err);
