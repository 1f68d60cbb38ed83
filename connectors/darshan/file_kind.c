#include "connectors/darshan/file_kind.h"

#include "common/slice.h"

#define PIPE_MAX_BYTES MIB

/* Each list ends with NULL. */
static const char *const device_prefixes[] = { "/dev/",   "/proc/",      "/sys/", "pipe:",
                                               "socket:", "anon_inode:", NULL };
static const char *const code_endings[] = { ".py",  ".pyc", ".pyo", ".pyi",   ".pyd",
                                            ".egg", ".so",  ".jar", ".class", ".rdb",
                                            ".rdx", ".ji",  ".jl",  ".pm",    NULL };
static const char *const code_parts[] = { "/site-packages/", "/dist-packages/", "/__pycache__/",
                                          "/lib/python",     "/lib64/python",   "/pyvenv.cfg",
                                          ".egg-info/",      ".dist-info/",     "/jre/lib/",
                                          "/lib/R/",         "/lib64/R/",       NULL };

static bool is_one_of(const char *text, const char *const *list)
{
    for (; *list; list++)
        if (strcmp(text, *list) == 0)
            return true;
    return false;
}

/* With its dot, or NULL. */
static const char *extension_of(const char *base)
{
    return *base ? strrchr(base + 1, '.') : NULL;
}

static bool is_device(const char *name)
{
    for (const char *const *prefix = device_prefixes; *prefix; prefix++)
        if (*name == **prefix && strncmp(name, *prefix, strlen(*prefix)) == 0)
            return strncmp(name, "/dev/shm/", strlen("/dev/shm/")) != 0;
    return false;
}

/* "pipe_17", "cmd-fifo" and "out.pipe" are pipes, but "pipeline" and "pipe_flow.h5" are not. */
static bool is_named_like_pipe(const char *base)
{
    if (!strstr(base, "pipe") && !strstr(base, "fifo"))
        return false;
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    const char *extension = extension_of(base);
    for (const char *at = extension ? extension : base; *at;) {
        at += strcspn(at, letters);
        const struct slice word = { at, strspn(at, letters) };
        if (slice_is(word, "pipe") || slice_is(word, "fifo"))
            return true;
        at += word.size;
    }
    return false;
}

static bool is_code(const char *name)
{
    const char *base = basename(name), *extension = extension_of(base);
    if (extension && (is_one_of(extension, code_endings) || strstr(base, ".so.")))
        return true;
    for (const char *const *part = code_parts; *part; part++)
        if (strstr(name, *part))
            return true;
    return false;
}

bool darshan_is_import(const char *name, int64_t write_bytes)
{
    /* Python writes the compiled form of what it imports. */
    return name && (write_bytes > 0 ? strstr(name, "/__pycache__/") != NULL : is_code(name));
}

bool darshan_is_not_file(const char *name, int64_t read_bytes, int64_t write_bytes)
{
    const bool is_tiny = read_bytes < PIPE_MAX_BYTES && write_bytes < PIPE_MAX_BYTES;
    return name && (is_device(name) || (is_tiny && is_named_like_pipe(basename(name))));
}
