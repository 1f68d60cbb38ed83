#include "resolvers/jobs/dump_renames.h"

struct rename {
    int64_t dump;
    const struct dated_file *file;
    bool is_unchanged;
};

int64_t dump_inode(const struct stat *st)
{
    const uint64_t facts[] = { st->st_dev, st->st_ino };
    return (int64_t)(hash_bytes(SLICE_OF_OBJECT(facts), 0) >> 1);
}

int64_t dump_version(const struct stat *st)
{
    const int64_t facts[] = { st->st_size, st->st_mtim.tv_sec, st->st_mtim.tv_nsec };
    return (int64_t)(hash_bytes(SLICE_OF_OBJECT(facts), 0) >> 1);
}

/* A reading with a note is made again, because the note names the file. */
static int find_rename(const struct dump_index *dumps, struct rename *rename, struct error *err)
{
    const struct dated_file *file = rename->file;
    sqlite3_stmt *row = index_query(
        dumps->index,
        "SELECT id, version = ? AND stamp != ? FROM dumps CROSS JOIN files ON dump = id"
        " WHERE inode = ? AND path != ? AND key IS ? AND dated_s < 0 AND note IS NULL"
        " AND problem IS NULL",
        PARAMS(param_int(dump_version(&file->status)), param_int(DUMP_UNTRUSTED),
               param_int(dump_inode(&file->status)), param_text(file->path), param_text(file->key)),
        err);
    const int found = index_step(dumps->index, row, err);
    if (found > 0)
        *rename = (struct rename){ column_int(row, 0), file, sqlite3_column_int(row, 1) };
    sqlite3_reset(row);
    return found;
}

/* A file that has changed too stays stale, and is read on from its bookmark if it has only grown.
 */
static int attach(const struct dump_index *dumps, const struct rename *rename, struct error *err)
{
    if (rename->is_unchanged &&
        index_run(dumps->index, "UPDATE dumps SET stamp = ? WHERE id = ?",
                  PARAMS(param_int(dump_stamp(&rename->file->status)), param_int(rename->dump)),
                  err) < 0)
        return -1;
    return index_run(dumps->index, "UPDATE files SET dump = ?, is_stale = ? WHERE path = ?",
                     PARAMS(param_int(rename->dump), param_int(!rename->is_unchanged),
                            param_text(rename->file->path)),
                     err);
}

/* Every reading leaves its old name before any takes a new one, whose old reading that deletes. */
int dump_follow_renames(const struct dump_index *dumps, const struct dated_files *files,
                        struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    VEC(struct rename) renames = { 0 };
    struct map inodes = { 0 }, linked = { 0 };
    vec_each(const struct dated_file, file, files) {
        const int64_t inode = dump_inode(&file->status);
        if (!map_add(&scratch, &inodes, SLICE_OF_OBJECT(inode)))
            map_add(&scratch, &linked, SLICE_OF_OBJECT(inode));
    }
    vec_each(const struct dated_file, file, files) {
        const int64_t inode = dump_inode(&file->status);
        struct rename rename = { .file = file };
        if (file->start_s >= 0 || map_find(&linked, SLICE_OF_OBJECT(inode)) != MAP_ABSENT)
            continue;
        const int found = find_rename(dumps, &rename, err);
        if (found < 0 ||
            (found &&
             index_run(dumps->index, "UPDATE files SET dump = NULL, is_stale = 1 WHERE dump = ?",
                       PARAMS(param_int(rename.dump)), err) < 0))
            return -1;
        if (found)
            *vec_push(&scratch, &renames) = rename;
    }
    vec_each(const struct rename, rename, &renames)
        if (attach(dumps, rename, err) < 0)
            return -1;
    return 0;
}
