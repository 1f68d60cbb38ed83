#include "resolvers/analysis/diagnosis/checks.h"

void check_run_figure(struct check_run *run, const char *key, double value)
{
    *vec_push(run->arena, &run->finding.figures) = (struct finding_figure){ key, value, NULL };
}

void check_run_name(struct check_run *run, const char *key, const char *text)
{
    *vec_push(run->arena, &run->finding.figures) = (struct finding_figure){ key, NAN, text };
}

void check_run_files(struct check_run *run, const struct costly_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        names_add(run->arena, &run->finding.files, files->items[i].name);
    if (files->count && run->input->profile->logs + run->input->unreadable_logs > 1)
        run->finding.log = files->items->log;
}

const struct io_issue *check_run_charge(struct check_run *run, enum io_issue_id id)
{
    const struct io_issue *issue = &run->fs->issues[id];
    run->finding.cost_s = issue->cost_s;
    check_run_files(run, &issue->files);
    return issue;
}

struct worse_direction check_run_charge_both(struct check_run *run, enum io_issue_id reads)
{
    const struct io_issue *pair = &run->fs->issues[reads];
    struct costly_files files = pair[0].files;
    costly_files_merge(NULL, &files, &pair[1].files, NULL);
    check_run_files(run, &files);
    run->finding.cost_s = pair[0].cost_s + pair[1].cost_s;

    const bool is_write = pair[0].cost_s != pair[1].cost_s ? pair[1].cost_s > pair[0].cost_s
                                                           : pair[1].count > pair[0].count;
    const double calls = fmax(run->fs->calls[CALL_READ + is_write], pair[is_write].count);
    return (struct worse_direction){ &pair[is_write], is_write, is_write ? "writes" : "reads",
                                     calls };
}

const struct finding *check_run_found(const struct check_run *run, const char *code)
{
    vec_each(const struct finding, finding, &run->diagnosis->findings)
        if (strcmp(finding->code, code) == 0 && is_same_name(finding->filesystem, run->filesystem))
            return finding;
    return NULL;
}

const struct finding *check_run_request_cause(const struct check_run *run)
{
    static const char *const codes[] = { "read_modify_write", "hdf5_metadata", "strided",
                                         "random_access", "small_requests" };
    const struct finding *dearest = NULL;
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        const struct finding *found = check_run_found(run, codes[i]);
        if (found && (!dearest || found->cost_s > dearest->cost_s))
            dearest = found;
    }
    return dearest;
}

/* clang-format off */
const struct layer_calls layer_calls[] = {
    [LAYER_POSIX] = { { "read", "write" }, "fsync" },
    [LAYER_MPIIO] = { { "MPI_File_read", "MPI_File_write" }, "MPI_File_sync", "MPI_File_open",
        { "MPI_File_read_at_all(...);", "MPI_File_write_at_all(...);" } },
    [LAYER_PNETCDF] = { { "ncmpi_get", "ncmpi_put" }, "ncmpi_sync", "ncmpi_create or ncmpi_open",
        { "ncmpi_get_vara_all(...);", "ncmpi_put_vara_all(...);" } },
    [LAYER_HDF5] = { { "H5Dread", "H5Dwrite" }, "H5Fflush", "H5Pset_fapl_mpio",
        { "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);",
          "H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);" }, "H5Pset_chunk" },
    [LAYER_NETCDF4] = { { "nc_get_vara", "nc_put_vara" }, "nc_sync", "nc_create_par or nc_open_par",
        { "nc_var_par_access(ncid, varid, NC_COLLECTIVE);",
          "nc_var_par_access(ncid, varid, NC_COLLECTIVE);" }, "nc_def_var_chunking" },
};
/* clang-format on */
