/* How `tokiofs init` recognises dumps of Intel's Data Center Tool. */
#include "resolvers/config/discovery.h"

#define DOC "The counters of SSDs, from Intel's Data Center Tool."

const struct discovery ssd_discovery = {
    FORMATS({ "isdct_files", DOC, "^- (?:Intel SSD|SMART) .* -$", .reads_tarballs = true,
              .folder_levels = 2 },
            { "isdct_files", DOC,
              "\\A\\s*\\{\\s*\"[^\"]+\"\\s*:\\s*\\{[^{}]*\"(?:smart_\\w+|product_family)\"\\s*:" }),
};
