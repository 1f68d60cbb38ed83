/* Archives that are sound HDF5 and odd in every other way: the input chooses the layout, shapes,
 * names, times and raw chunks of a file that libhdf5 then writes. Bytes fed straight to the library
 * would only find its own crashes, which workers are there to contain.
 *
 * Seeds: tokiofs.conf */
#include "connectors/hdf5/archive.h"
#include "connectors/hdf5/library.h"

#include <stdio.h>

#define MAX_SIDE 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t take(struct slice *input, size_t bound)
{
    const size_t value = input->size ? (uint8_t)input->data[0] : 0;
    *input = slice_from(*input, 1);
    return value % bound;
}

static void fill(struct slice *input, void *to, size_t size)
{
    const size_t wanted = take(input, 64);
    const struct slice bytes = slice_head(*input, MIN(wanted, size));
    memcpy(to, bytes.data, bytes.size);
    *input = slice_from(*input, bytes.size);
}

static hid_t create(hid_t file, const char *path, hid_t type, int rank, const hsize_t *dims,
                    hid_t creation)
{
    AUTO_HID hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, true);
    AUTO_HID hid_t space = H5Screate_simple(rank, dims, NULL);
    return H5Dcreate2(file, path, type, space, links, creation, H5P_DEFAULT);
}

static void write_times(hid_t file, const char *path, hsize_t count, struct slice *input)
{
    int64_t times[MAX_SIDE];
    for (size_t i = 0; i < MAX_SIDE; i++)
        times[i] = 1700000000 + 5 * (int64_t)i;
    if (take(input, 4) == 0)
        fill(input, &times[take(input, MAX_SIDE)], sizeof *times);
    AUTO_HID hid_t dataset = create(file, path, H5T_NATIVE_INT64, 1, &count, H5P_DEFAULT);
    H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, times);
}

static void write_names(hid_t dataset, const char *attribute, struct slice *input)
{
    static const char *const choices[] = { "open", "close", "a", "a#2", "" };
    AUTO_ARENA struct arena arena = { 0 };
    struct names names = { 0 };
    for (size_t count = take(input, MAX_SIDE); names.count < count;)
        names_add(&arena, &names, choices[take(input, COUNT_OF(choices))]);
    hdf5_set_names(dataset, attribute, &names, &(struct error){ 0 });
}

static void write_matrix(hid_t file, const char *path, const char *attribute, struct slice *input)
{
    const int rank = take(input, 8) == 0 ? 1 : 2;
    hsize_t dims[2], chunk[2];
    for (size_t i = 0; i < 2; i++) {
        dims[i] = take(input, MAX_SIDE);
        chunk[i] = 1 + take(input, MAX(dims[i], 1));
    }
    AUTO_HID hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    const bool is_deflated = take(input, 4) != 0 && H5Pset_chunk(creation, rank, chunk) >= 0 &&
                             H5Pset_deflate(creation, 1) >= 0;
    AUTO_HID hid_t dataset = create(file, path, H5T_NATIVE_DOUBLE, rank, dims, creation);

    double cells[MAX_SIDE * MAX_SIDE] = { 0 };
    fill(input, cells, sizeof cells);
    if (take(input, 4) != 0)
        H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells);
    else if (is_deflated && dims[0] > 0 && dims[1] > 0)
        H5Dwrite_chunk(dataset, H5P_DEFAULT, (uint32_t)take(input, 2), (hsize_t[2]){ 0 },
                       chunk[0] * sizeof(double), cells);
    write_names(dataset, attribute, input);
}

static void write_file(const char *path, struct slice input)
{
    AUTO_HID hid_t access = hdf5_file_access();
    AUTO_HID hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const hsize_t steps = take(&input, MAX_SIDE);
    if (take(&input, 2) == 0) {
        int64_t range[2] = { 1700000000, 1700000005 };
        fill(&input, range, sizeof range);
        hdf5_set_text(file, "version", "1", &(struct error){ 0 });
        hdf5_set_int(file, "start", range[0], &(struct error){ 0 });
        hdf5_set_int(file, "end", range[1], &(struct error){ 0 });
        write_times(file, "datatargets/timestamps", steps, &input);
        write_matrix(file, "datatargets/readbytes", "columns", &input);
        write_matrix(file, "datatargets/extra.one", take(&input, 2) ? "columns" : "units", &input);
    } else {
        write_times(file, "FSStepsGroup/FSStepsDataSet", steps, &input);
        write_matrix(file, "OSTReadGroup/OSTBulkReadDataSet", "OSTNames", &input);
        write_matrix(file, "FSMissingGroup/FSMissingDataSet", "none", &input);
        write_matrix(file, "MDSOpsGroup/MDSOpsDataSet", "OpNames", &input);
        write_matrix(file, "MDSCPUGroup/MDSCPUDataSet", "none", &input);
    }
}

static void read_dataset(struct archive *archive, enum series_id id, const char *extra)
{
    struct error err;
    const struct archive_dataset *dataset;
    if (archive_describe(archive, id, extra, &dataset, &err) <= 0)
        return;
    for (size_t row = 0; row < dataset->shape.rows; row += 3) {
        const size_t rows = MIN(archive_band_rows(archive, id, row), dataset->shape.rows - row);
        AUTO_FREE double *cells = malloc(rows * dataset->shape.columns * sizeof *cells);
        archive_read(archive, id, row, rows, cells, &err);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = "/tmp/tokiofs-fuzz-XXXXXX";
    AUTO_CLOSE int fd = mkstemp(path);
    if (fd < 0)
        abort();
    write_file(path, (struct slice){ (const char *)data, size });

    struct error err;
    struct archive_contents contents;
    AUTO_ARCHIVE struct archive *archive = archive_open(path, NULL, &err);
    unlink(path);
    if (archive && archive_contents(archive, &contents, &err) == 0)
        for (enum series_id id = 0; id < SERIES_IDS; id++)
            if (series_set_has(&contents.stored, id))
                read_dataset(archive, id, NULL);

    struct archive_extras extras = { 0 };
    if (archive && archive_extras(archive, &extras, &err) == 0)
        vec_each(const struct archive_extra, extra, &extras)
            read_dataset(archive, SERIES_EXTRA, extra->name);
    return 0;
}
