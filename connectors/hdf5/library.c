#include "connectors/hdf5/library.h"

#include "common/series.h"

#include <stdarg.h>
#include <stdio.h>

#define MAX_NAME_BYTES 1024

void hdf5_release(hid_t *id)
{
    if (*id >= 0)
        H5Idec_ref(*id);
    *id = H5I_INVALID_HID;
}

hid_t hdf5_file_access(void)
{
    static bool is_ready;
    if (!is_ready) {
        /* After a failed write the library's exit handler can crash on the half-closed file. */
        H5dont_atexit();
        /* The variable outranks H5Pset_file_locking(), and older libraries have nothing else. */
        setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
        is_ready = true;
    }
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    return access;
}

struct cause {
    char text[200];
};

/* The innermost entry comes first. One about a system call is a page of detail around
 * "errno = 28, error message = 'No space left on device', fd = 5". */
static herr_t keep_first_cause(unsigned depth, const H5E_error2_t *entry, void *context)
{
    struct cause *cause = context;
    struct slice text = slice_of(entry->desc), before, after;
    if (slice_cut(text, "error message = '", &before, &after))
        slice_cut(after, "'", &text, &before);
    if (depth == 0)
        snprintf(cause->text, sizeof cause->text, "%.*s", SLICE_ARG(text));
    return 0;
}

void hdf5_error(struct error *err, const char *format, ...)
{
    struct cause cause = { "no reason given" };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first_cause, &cause);

    char what[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    error_set(err, EIO, "%s: %s", what, cause.text);
}

struct attribute {
    const char *name;
    hid_t id, type, space;
    size_t count;
};

static void attribute_close(struct attribute *attribute)
{
    hdf5_release(&attribute->space);
    hdf5_release(&attribute->type);
    hdf5_release(&attribute->id);
}

static int attribute_open(hid_t object, const char *name, struct attribute *attribute,
                          struct error *err)
{
    *attribute = (struct attribute){ name, H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID };
    const htri_t exists = H5Aexists(object, name);
    if (exists == 0)
        return 0;

    hssize_t count;
    if (exists < 0 || (attribute->id = H5Aopen(object, name, H5P_DEFAULT)) < 0 ||
        (attribute->type = H5Aget_type(attribute->id)) < 0 ||
        (attribute->space = H5Aget_space(attribute->id)) < 0 ||
        (count = H5Sget_simple_extent_npoints(attribute->space)) < 0)
        return fail_hdf5(err, "cannot open the attribute '%s'", name);
    if (count > SERIES_MAX_COLUMNS)
        return fail(err, EFBIG, "the attribute '%s' has more than %d entries", name,
                    SERIES_MAX_COLUMNS);
    attribute->count = (size_t)count;
    return 1;
}

static int read_variable_strings(const struct attribute *attribute, struct arena *arena,
                                 struct names *names, struct error *err)
{
    char **texts = arena_array(arena, char *, attribute->count);
    if (H5Aread(attribute->id, attribute->type, texts) < 0)
        return fail_hdf5(err, "cannot read the attribute '%s'", attribute->name);
    for (size_t i = 0; i < attribute->count; i++) {
        names_add(arena, names, arena_strdup(arena, texts[i] ? texts[i] : ""));
        H5free_memory(texts[i]);
    }
    return 1;
}

/* The longest of these has no terminator. */
static int read_fixed_strings(const struct attribute *attribute, struct arena *arena,
                              struct names *names, struct error *err)
{
    const size_t size = H5Tget_size(attribute->type);
    if (size > MAX_NAME_BYTES)
        return fail(err, EFBIG, "the attribute '%s' has text of more than %d bytes",
                    attribute->name, MAX_NAME_BYTES);

    const bool has_spaces = H5Tget_strpad(attribute->type) == H5T_STR_SPACEPAD;
    char *texts = arena_alloc(arena, attribute->count, size);
    if (H5Aread(attribute->id, attribute->type, texts) < 0)
        return fail_hdf5(err, "cannot read the attribute '%s'", attribute->name);
    for (size_t i = 0; i < attribute->count; i++) {
        const struct slice text = { texts + i * size, strnlen(texts + i * size, size) };
        names_add(arena, names, slice_dup(arena, has_spaces ? slice_trim(text) : text));
    }
    return 1;
}

int hdf5_get_names(hid_t object, const char *attribute, struct arena *arena, struct names *names,
                   struct error *err)
{
    CLEANUP(attribute_close) struct attribute found;
    const int exists = attribute_open(object, attribute, &found, err);
    if (exists <= 0 || found.count == 0) /* h5py stores an empty list as numbers */
        return exists;
    if (H5Tget_class(found.type) != H5T_STRING)
        return fail(err, EIO, "the attribute '%s' is not text", attribute);
    return H5Tis_variable_str(found.type) > 0 ? read_variable_strings(&found, arena, names, err)
                                              : read_fixed_strings(&found, arena, names, err);
}

int hdf5_get_text(hid_t object, const char *attribute, struct arena *arena, const char **text,
                  struct error *err)
{
    struct names names = { 0 };
    if (hdf5_get_names(object, attribute, arena, &names, err) < 0)
        return -1;
    if (names.count)
        *text = names.items[0];
    return names.count > 0;
}

int hdf5_get_int(hid_t object, const char *attribute, int64_t *value, struct error *err)
{
    CLEANUP(attribute_close) struct attribute found;
    const int exists = attribute_open(object, attribute, &found, err);
    if (exists <= 0)
        return exists;
    if (found.count != 1 || H5Aread(found.id, H5T_NATIVE_INT64, value) < 0)
        return fail(err, EIO, "the attribute '%s' is not a number", attribute);
    return 1;
}

static int write_attribute(hid_t object, const char *name, hid_t type, hid_t space,
                           const void *value, struct error *err)
{
    AUTO_HID hid_t id = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (id < 0 || H5Awrite(id, type, value) < 0)
        return fail_hdf5(err, "cannot write the attribute '%s'", name);
    return 0;
}

int hdf5_set_names(hid_t object, const char *attribute, const struct names *names,
                   struct error *err)
{
    size_t size = 1;
    vec_each(const char *, name, names)
        size = MAX(size, strlen(*name));

    AUTO_ARENA struct arena arena = { 0 };
    char *texts = arena_alloc(&arena, names->count, size);
    for (size_t i = 0; i < names->count; i++)
        strncpy(texts + i * size, names->items[i], size);

    AUTO_HID hid_t space = H5Screate_simple(1, &(hsize_t){ names->count }, NULL);
    AUTO_HID hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    return write_attribute(object, attribute, type, space, texts, err);
}

/* Of variable length, which h5py hands to scripts as str rather than bytes. */
int hdf5_set_text(hid_t object, const char *attribute, const char *text, struct error *err)
{
    AUTO_HID hid_t space = H5Screate(H5S_SCALAR);
    AUTO_HID hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return write_attribute(object, attribute, type, space, &text, err);
}

int hdf5_set_int(hid_t object, const char *attribute, int64_t value, struct error *err)
{
    AUTO_HID hid_t space = H5Screate(H5S_SCALAR);
    return write_attribute(object, attribute, H5T_NATIVE_INT64, space, &value, err);
}

int hdf5_has(hid_t parent, const char *path, struct error *err)
{
    char step[MAX_NAME_BYTES];
    for (size_t size = 0; path[size];) {
        size += 1 + strcspn(path + size + 1, "/");
        snprintf(step, sizeof step, "%.*s", (int)size, path);
        const htri_t exists = H5Lexists(parent, step, H5P_DEFAULT);
        if (exists <= 0)
            return exists < 0 ? fail_hdf5(err, "cannot look for '%s'", step) : 0;
    }
    return 1;
}
