/* How `tokiofs init` recognises HDF5 archives. */
#include "resolvers/config/discovery.h"

#include "connectors/hdf5/archive.h"
#include "connectors/lustre/target.h"

/* The names of Lustre's targets may start with the backend's. */
static void read_columns(struct specimen *specimen, const struct archive_dataset *dataset)
{
    bool is_lustre = false;
    vec_each(const char *const, column, &dataset->columns) {
        struct slice fs;
        struct target target;
        if (!lustre_target_parse(slice_of(*column), &fs, &target))
            continue;
        is_lustre = true;
        specimen->targets = MAX(specimen->targets, target.index + 1);
        if (fs.size && !specimen->backend)
            specimen->backend = slice_dup(specimen->survey->arena, fs);
    }
    if (is_lustre)
        survey_suggest_timestep(specimen->survey, dataset->shape.step_s, 1);
}

static int examine(struct specimen *specimen, struct error *err)
{
    AUTO_ARCHIVE struct archive *archive = archive_open(specimen->path, NULL, err);
    struct archive_contents contents = { 0 };
    if (!archive || archive_contents(archive, &contents, err) < 0)
        return -1;
    if (series_set_is_empty(&contents.stored))
        return 0;
    specimen->span = contents.extent;
    specimen->span_has_zone = true;
    specimen->rank = strstr(archive_layout_name(archive), "H5LMT") != NULL;

    const struct archive_dataset *dataset;
    for (enum series_id id = 0; id < SERIES_IDS && !specimen->targets; id++)
        if (series_set_has(&contents.stored, id) &&
            archive_describe(archive, id, NULL, &dataset, err) > 0)
            read_columns(specimen, dataset);
    return 1;
}

const struct discovery hdf5_discovery = {
    FORMATS({ "hdf5_files", "The servers' traffic and load, in daily HDF5 archives.",
              "\\A\\x89HDF\\r?\\n", examine, .keyed_by = BY_FILESYSTEM, .storage = "lustre",
              .name_in_path = "/([A-Za-z][\\w-]*?)(?:[-_.]20\\d\\d[\\d_-]+)?\\.\\w+$" }),
    .benefit = BENEFIT_TRAFFIC,
};
