/* counters.h: the fields of each module's records, in stored order.
 *
 * One list gives a module's enum here and its table in modules.c. A row is
 *
 *     X(name, type, how totals fold it [, .since = first version] [, .until = last version])
 *
 * Every field takes eight bytes, and no release has reordered any. So the rows that a version has
 * are its layout, and one loop decodes old and new records alike. The names are today's. */
#pragma once

/* clang-format off */

/* Runs of fields that several modules share. */

#define DARSHAN_RECORD_HEAD(X, M)  \
    X(M##_RECORD_ID, OPAQUE, NONE) \
    X(M##_RECORD_RANK, OPAQUE, NONE)

#define DARSHAN_SIZE_BINS(X, M, fold) \
    X(M##_0_100, INT, fold)           \
    X(M##_100_1K, INT, fold)          \
    X(M##_1K_10K, INT, fold)          \
    X(M##_10K_100K, INT, fold)        \
    X(M##_100K_1M, INT, fold)         \
    X(M##_1M_4M, INT, fold)           \
    X(M##_4M_10M, INT, fold)          \
    X(M##_10M_100M, INT, fold)        \
    X(M##_100M_1G, INT, fold)         \
    X(M##_1G_PLUS, INT, fold)

#define DARSHAN_FOUR(X, M, what, fold)            \
    X(M##1_##what, INT, fold, .is_pattern = true) \
    X(M##2_##what, INT, fold, .is_pattern = true) \
    X(M##3_##what, INT, fold, .is_pattern = true) \
    X(M##4_##what, INT, fold, .is_pattern = true)

#define DARSHAN_DIMENSIONS(X, M, is_access)         \
    X(M##_D1, INT, NONE, .is_pattern = (is_access)) \
    X(M##_D2, INT, NONE, .is_pattern = (is_access)) \
    X(M##_D3, INT, NONE, .is_pattern = (is_access)) \
    X(M##_D4, INT, NONE, .is_pattern = (is_access)) \
    X(M##_D5, INT, NONE, .is_pattern = (is_access))

#define DARSHAN_SELECTION(X, M)                  \
    X(M##_ACCESS, INT, NONE, .is_pattern = true) \
    DARSHAN_DIMENSIONS(X, M##_LENGTH, true)      \
    DARSHAN_DIMENSIONS(X, M##_STRIDE, true)

#define DARSHAN_SELECTIONS(X, M)      \
    DARSHAN_SELECTION(X, M##_ACCESS1) \
    DARSHAN_SELECTION(X, M##_ACCESS2) \
    DARSHAN_SELECTION(X, M##_ACCESS3) \
    DARSHAN_SELECTION(X, M##_ACCESS4) \
    DARSHAN_FOUR(X, M##_ACCESS, COUNT, NONE)

#define DARSHAN_COMMON_SIZES(X, M)                \
    DARSHAN_FOUR(X, M##_ACCESS, ACCESS, TOP_FOUR) \
    DARSHAN_FOUR(X, M##_ACCESS, COUNT, TOP_FOUR)

#define DARSHAN_SLOWEST_SIZES(X, M)                   \
    X(M##_MAX_READ_TIME_SIZE, INT, WITH_SLOWEST_READ) \
    X(M##_MAX_WRITE_TIME_SIZE, INT, WITH_SLOWEST_WRITE)

#define DARSHAN_RANKS(X, M)                 \
    X(M##_FASTEST_RANK, INT, BY_RANK)       \
    X(M##_FASTEST_RANK_BYTES, INT, BY_RANK) \
    X(M##_SLOWEST_RANK, INT, BY_RANK)       \
    X(M##_SLOWEST_RANK_BYTES, INT, BY_RANK)

#define DARSHAN_TIMES(X, M, all_since)                                   \
    X(M##_F_OPEN_START_TIMESTAMP, REAL, EARLIEST)                        \
    X(M##_F_READ_START_TIMESTAMP, REAL, EARLIEST)                        \
    X(M##_F_WRITE_START_TIMESTAMP, REAL, EARLIEST)                       \
    X(M##_F_CLOSE_START_TIMESTAMP, REAL, EARLIEST, .since = (all_since)) \
    X(M##_F_OPEN_END_TIMESTAMP, REAL, LATEST, .since = (all_since))      \
    X(M##_F_READ_END_TIMESTAMP, REAL, LATEST)                            \
    X(M##_F_WRITE_END_TIMESTAMP, REAL, LATEST)                           \
    X(M##_F_CLOSE_END_TIMESTAMP, REAL, LATEST)                           \
    X(M##_F_READ_TIME, REAL, SUM)                                        \
    X(M##_F_WRITE_TIME, REAL, SUM)                                       \
    X(M##_F_META_TIME, REAL, SUM)                                        \
    X(M##_F_MAX_READ_TIME, REAL, MAX)                                    \
    X(M##_F_MAX_WRITE_TIME, REAL, MAX)                                   \
    X(M##_F_FASTEST_RANK_TIME, REAL, BY_RANK)                            \
    X(M##_F_SLOWEST_RANK_TIME, REAL, BY_RANK)

#define DARSHAN_VARIANCES(X, M)             \
    X(M##_F_VARIANCE_RANK_TIME, REAL, NONE) \
    X(M##_F_VARIANCE_RANK_BYTES, REAL, NONE)

#define DARSHAN_VAR_CALLS(X, M) \
    X(M##_VAR, INT, NONE)       \
    X(M##_VAR1, INT, NONE)      \
    X(M##_VARA, INT, NONE)      \
    X(M##_VARS, INT, NONE)      \
    X(M##_VARM, INT, NONE)      \
    X(M##_VARN, INT, NONE)

#define DARSHAN_CONTAINER(X, M)        \
    X(M##_POOL_UUID, BYTES, NONE)      \
    X(M##_POOL_UUID_REST, BYTES, NONE) \
    X(M##_CONT_UUID, BYTES, NONE)      \
    X(M##_CONT_UUID_REST, BYTES, NONE)

/* The modules. */

#define DARSHAN_POSIX_FIELDS(X)                     \
    DARSHAN_RECORD_HEAD(X, POSIX)                   \
    X(POSIX_OPENS, INT, COUNT)                      \
    X(POSIX_FILENOS, INT, COUNT, .since = 4)        \
    X(POSIX_DUPS, INT, COUNT, .since = 4)           \
    X(POSIX_READS, INT, COUNT)                      \
    X(POSIX_WRITES, INT, COUNT)                     \
    X(POSIX_SEEKS, INT, COUNT)                      \
    X(POSIX_STATS, INT, COUNT)                      \
    X(POSIX_MMAPS, INT, COUNT)                      \
    X(POSIX_FOPENS, INT, NONE, .until = 1)          \
    X(POSIX_FREADS, INT, NONE, .until = 1)          \
    X(POSIX_FWRITES, INT, NONE, .until = 1)         \
    X(POSIX_FSEEKS, INT, NONE, .until = 1)          \
    X(POSIX_FSYNCS, INT, COUNT)                     \
    X(POSIX_FDSYNCS, INT, COUNT)                    \
    X(POSIX_RENAME_SOURCES, INT, COUNT, .since = 4) \
    X(POSIX_RENAME_TARGETS, INT, COUNT, .since = 4) \
    X(POSIX_RENAMED_FROM, ID, LAST, .since = 4)     \
    X(POSIX_MODE, INT, LAST)                        \
    X(POSIX_BYTES_READ, INT, COUNT)                 \
    X(POSIX_BYTES_WRITTEN, INT, COUNT)              \
    X(POSIX_MAX_BYTE_READ, INT, MAX)                \
    X(POSIX_MAX_BYTE_WRITTEN, INT, MAX)             \
    X(POSIX_CONSEC_READS, INT, COUNT)               \
    X(POSIX_CONSEC_WRITES, INT, COUNT)              \
    X(POSIX_SEQ_READS, INT, COUNT)                  \
    X(POSIX_SEQ_WRITES, INT, COUNT)                 \
    X(POSIX_RW_SWITCHES, INT, COUNT)                \
    X(POSIX_MEM_NOT_ALIGNED, INT, COUNT)            \
    X(POSIX_MEM_ALIGNMENT, INT, LAST)               \
    X(POSIX_FILE_NOT_ALIGNED, INT, COUNT)           \
    X(POSIX_FILE_ALIGNMENT, INT, LAST)              \
    DARSHAN_SLOWEST_SIZES(X, POSIX)                 \
    DARSHAN_SIZE_BINS(X, POSIX_SIZE_READ, COUNT)    \
    DARSHAN_SIZE_BINS(X, POSIX_SIZE_WRITE, COUNT)   \
    DARSHAN_FOUR(X, POSIX_STRIDE, STRIDE, TOP_FOUR) \
    DARSHAN_FOUR(X, POSIX_STRIDE, COUNT, TOP_FOUR)  \
    DARSHAN_COMMON_SIZES(X, POSIX)                  \
    DARSHAN_RANKS(X, POSIX)                         \
    DARSHAN_TIMES(X, POSIX, 3)                      \
    DARSHAN_VARIANCES(X, POSIX)

#define DARSHAN_MPIIO_FIELDS(X)                     \
    DARSHAN_RECORD_HEAD(X, MPIIO)                   \
    X(MPIIO_INDEP_OPENS, INT, SUM)                  \
    X(MPIIO_COLL_OPENS, INT, SUM)                   \
    X(MPIIO_INDEP_READS, INT, SUM)                  \
    X(MPIIO_INDEP_WRITES, INT, SUM)                 \
    X(MPIIO_COLL_READS, INT, SUM)                   \
    X(MPIIO_COLL_WRITES, INT, SUM)                  \
    X(MPIIO_SPLIT_READS, INT, SUM)                  \
    X(MPIIO_SPLIT_WRITES, INT, SUM)                 \
    X(MPIIO_NB_READS, INT, SUM)                     \
    X(MPIIO_NB_WRITES, INT, SUM)                    \
    X(MPIIO_SYNCS, INT, SUM)                        \
    X(MPIIO_HINTS, INT, SUM)                        \
    X(MPIIO_VIEWS, INT, SUM)                        \
    X(MPIIO_MODE, INT, LAST)                        \
    X(MPIIO_BYTES_READ, INT, SUM)                   \
    X(MPIIO_BYTES_WRITTEN, INT, SUM)                \
    X(MPIIO_RW_SWITCHES, INT, SUM)                  \
    DARSHAN_SLOWEST_SIZES(X, MPIIO)                 \
    DARSHAN_SIZE_BINS(X, MPIIO_SIZE_READ_AGG, SUM)  \
    DARSHAN_SIZE_BINS(X, MPIIO_SIZE_WRITE_AGG, SUM) \
    DARSHAN_COMMON_SIZES(X, MPIIO)                  \
    DARSHAN_RANKS(X, MPIIO)                         \
    DARSHAN_TIMES(X, MPIIO, 3)                      \
    DARSHAN_VARIANCES(X, MPIIO)

#define DARSHAN_STDIO_FIELDS(X)                      \
    DARSHAN_RECORD_HEAD(X, STDIO)                    \
    X(STDIO_OPENS, INT, SUM)                         \
    X(STDIO_FDOPENS, INT, SUM, .since = 2)           \
    X(STDIO_READS, INT, SUM)                         \
    X(STDIO_WRITES, INT, SUM)                        \
    X(STDIO_SEEKS, INT, SUM)                         \
    X(STDIO_FLUSHES, INT, SUM)                       \
    X(STDIO_BYTES_WRITTEN, INT, SUM)                 \
    X(STDIO_BYTES_READ, INT, SUM)                    \
    X(STDIO_MAX_BYTE_READ, INT, MAX)                 \
    X(STDIO_MAX_BYTE_WRITTEN, INT, MAX)              \
    DARSHAN_RANKS(X, STDIO)                          \
    X(STDIO_F_META_TIME, REAL, SUM)                  \
    X(STDIO_F_WRITE_TIME, REAL, SUM)                 \
    X(STDIO_F_READ_TIME, REAL, SUM)                  \
    X(STDIO_F_OPEN_START_TIMESTAMP, REAL, EARLIEST)  \
    X(STDIO_F_CLOSE_START_TIMESTAMP, REAL, EARLIEST) \
    X(STDIO_F_WRITE_START_TIMESTAMP, REAL, EARLIEST) \
    X(STDIO_F_READ_START_TIMESTAMP, REAL, EARLIEST)  \
    X(STDIO_F_OPEN_END_TIMESTAMP, REAL, LATEST)      \
    X(STDIO_F_CLOSE_END_TIMESTAMP, REAL, LATEST)     \
    X(STDIO_F_WRITE_END_TIMESTAMP, REAL, LATEST)     \
    X(STDIO_F_READ_END_TIMESTAMP, REAL, LATEST)      \
    X(STDIO_F_FASTEST_RANK_TIME, REAL, BY_RANK)      \
    X(STDIO_F_SLOWEST_RANK_TIME, REAL, BY_RANK)      \
    DARSHAN_VARIANCES(X, STDIO)

#define DARSHAN_H5F_FIELDS(X)                              \
    DARSHAN_RECORD_HEAD(X, H5F)                            \
    X(H5F_OPENS, INT, NONE)                                \
    X(H5F_FLUSHES, INT, NONE, .since = 3)                  \
    X(H5F_USE_MPIIO, INT, NONE, .since = 3)                \
    X(H5F_F_OPEN_START_TIMESTAMP, REAL, NONE)              \
    X(H5F_F_CLOSE_START_TIMESTAMP, REAL, NONE, .since = 2) \
    X(H5F_F_OPEN_END_TIMESTAMP, REAL, NONE, .since = 2)    \
    X(H5F_F_CLOSE_END_TIMESTAMP, REAL, NONE)               \
    X(H5F_F_META_TIME, REAL, NONE, .since = 3)

#define DARSHAN_H5D_FIELDS(X)                      \
    DARSHAN_RECORD_HEAD(X, H5D)                    \
    X(H5D_FILE_REC_ID, ID, NONE, .since = 2)       \
    X(H5D_OPENS, INT, NONE)                        \
    X(H5D_READS, INT, NONE)                        \
    X(H5D_WRITES, INT, NONE)                       \
    X(H5D_FLUSHES, INT, NONE)                      \
    X(H5D_BYTES_READ, INT, NONE)                   \
    X(H5D_BYTES_WRITTEN, INT, NONE)                \
    X(H5D_RW_SWITCHES, INT, NONE)                  \
    X(H5D_REGULAR_HYPERSLAB_SELECTS, INT, NONE)    \
    X(H5D_IRREGULAR_HYPERSLAB_SELECTS, INT, NONE)  \
    X(H5D_POINT_SELECTS, INT, NONE)                \
    DARSHAN_SLOWEST_SIZES(X, H5D)                  \
    DARSHAN_SIZE_BINS(X, H5D_SIZE_READ_AGG, NONE)  \
    DARSHAN_SIZE_BINS(X, H5D_SIZE_WRITE_AGG, NONE) \
    DARSHAN_SELECTIONS(X, H5D)                     \
    X(H5D_DATASPACE_NDIMS, INT, NONE)              \
    X(H5D_DATASPACE_NPOINTS, INT, NONE)            \
    X(H5D_DATATYPE_SIZE, INT, NONE)                \
    DARSHAN_DIMENSIONS(X, H5D_CHUNK_SIZE, false)   \
    X(H5D_USE_MPIIO_COLLECTIVE, INT, NONE)         \
    X(H5D_USE_DEPRECATED, INT, NONE)               \
    DARSHAN_RANKS(X, H5D)                          \
    DARSHAN_TIMES(X, H5D, 1)                       \
    DARSHAN_VARIANCES(X, H5D)

#define DARSHAN_PNETCDF_FILE_FIELDS(X)                              \
    DARSHAN_RECORD_HEAD(X, PNETCDF_FILE)                            \
    X(PNETCDF_FILE_INDEP_OPENS, INT, NONE, .until = 2)              \
    X(PNETCDF_FILE_COLL_OPENS, INT, NONE, .until = 2)               \
    X(PNETCDF_FILE_CREATES, INT, NONE, .since = 3)                  \
    X(PNETCDF_FILE_OPENS, INT, NONE, .since = 3)                    \
    X(PNETCDF_FILE_REDEFS, INT, NONE, .since = 3)                   \
    X(PNETCDF_FILE_INDEP_WAITS, INT, NONE, .since = 3)              \
    X(PNETCDF_FILE_COLL_WAITS, INT, NONE, .since = 3)               \
    X(PNETCDF_FILE_SYNCS, INT, NONE, .since = 3)                    \
    X(PNETCDF_FILE_BYTES_READ, INT, NONE, .since = 3)               \
    X(PNETCDF_FILE_BYTES_WRITTEN, INT, NONE, .since = 3)            \
    X(PNETCDF_FILE_WAIT_FAILURES, INT, NONE, .since = 3)            \
    X(PNETCDF_FILE_F_OPEN_START_TIMESTAMP, REAL, NONE)              \
    X(PNETCDF_FILE_F_CLOSE_START_TIMESTAMP, REAL, NONE, .since = 2) \
    X(PNETCDF_FILE_F_WAIT_START_TIMESTAMP, REAL, NONE, .since = 3)  \
    X(PNETCDF_FILE_F_OPEN_END_TIMESTAMP, REAL, NONE, .since = 2)    \
    X(PNETCDF_FILE_F_CLOSE_END_TIMESTAMP, REAL, NONE)               \
    X(PNETCDF_FILE_F_WAIT_END_TIMESTAMP, REAL, NONE, .since = 3)    \
    X(PNETCDF_FILE_F_META_TIME, REAL, NONE, .since = 3)             \
    X(PNETCDF_FILE_F_WAIT_TIME, REAL, NONE, .since = 3)

#define DARSHAN_PNETCDF_VAR_FIELDS(X)                      \
    DARSHAN_RECORD_HEAD(X, PNETCDF_VAR)                    \
    X(PNETCDF_VAR_FILE_REC_ID, ID, NONE)                   \
    X(PNETCDF_VAR_OPENS, INT, NONE)                        \
    X(PNETCDF_VAR_INDEP_READS, INT, NONE)                  \
    X(PNETCDF_VAR_INDEP_WRITES, INT, NONE)                 \
    X(PNETCDF_VAR_COLL_READS, INT, NONE)                   \
    X(PNETCDF_VAR_COLL_WRITES, INT, NONE)                  \
    X(PNETCDF_VAR_NB_READS, INT, NONE)                     \
    X(PNETCDF_VAR_NB_WRITES, INT, NONE)                    \
    X(PNETCDF_VAR_BYTES_READ, INT, NONE)                   \
    X(PNETCDF_VAR_BYTES_WRITTEN, INT, NONE)                \
    X(PNETCDF_VAR_RW_SWITCHES, INT, NONE)                  \
    DARSHAN_VAR_CALLS(X, PNETCDF_VAR_PUT)                  \
    X(PNETCDF_VAR_PUT_VARD, INT, NONE)                     \
    DARSHAN_VAR_CALLS(X, PNETCDF_VAR_GET)                  \
    X(PNETCDF_VAR_GET_VARD, INT, NONE)                     \
    DARSHAN_VAR_CALLS(X, PNETCDF_VAR_IPUT)                 \
    DARSHAN_VAR_CALLS(X, PNETCDF_VAR_IGET)                 \
    DARSHAN_VAR_CALLS(X, PNETCDF_VAR_BPUT)                 \
    DARSHAN_SLOWEST_SIZES(X, PNETCDF_VAR)                  \
    DARSHAN_SIZE_BINS(X, PNETCDF_VAR_SIZE_READ_AGG, NONE)  \
    DARSHAN_SIZE_BINS(X, PNETCDF_VAR_SIZE_WRITE_AGG, NONE) \
    DARSHAN_SELECTIONS(X, PNETCDF_VAR)                     \
    X(PNETCDF_VAR_NDIMS, INT, NONE)                        \
    X(PNETCDF_VAR_NPOINTS, INT, NONE)                      \
    X(PNETCDF_VAR_DATATYPE_SIZE, INT, NONE)                \
    X(PNETCDF_VAR_IS_RECORD_VAR, INT, NONE)                \
    DARSHAN_RANKS(X, PNETCDF_VAR)                          \
    DARSHAN_TIMES(X, PNETCDF_VAR, 1)                       \
    DARSHAN_VARIANCES(X, PNETCDF_VAR)

#define DARSHAN_BGQ_FIELDS(X)                \
    DARSHAN_RECORD_HEAD(X, BGQ)              \
    X(BGQ_PADDING, OPAQUE, NONE, .until = 1) \
    X(BGQ_CSJOBID, INT, NONE)                \
    X(BGQ_NNODES, INT, NONE)                 \
    X(BGQ_RANKSPERNODE, INT, NONE)           \
    X(BGQ_DDRPERNODE, INT, NONE)             \
    X(BGQ_INODES, INT, NONE)                 \
    X(BGQ_ANODES, INT, NONE)                 \
    X(BGQ_BNODES, INT, NONE)                 \
    X(BGQ_CNODES, INT, NONE)                 \
    X(BGQ_DNODES, INT, NONE)                 \
    X(BGQ_ENODES, INT, NONE)                 \
    X(BGQ_TORUSENABLED, INT, NONE)           \
    X(BGQ_F_TIMESTAMP, REAL, NONE)

#define DARSHAN_MDHIM_FIELDS(X)             \
    DARSHAN_RECORD_HEAD(X, MDHIM)           \
    X(MDHIM_PUTS, INT, NONE)                \
    X(MDHIM_GETS, INT, NONE)                \
    X(MDHIM_PUT_MAX_SIZE, INT, NONE)        \
    X(MDHIM_GET_MAX_SIZE, INT, NONE)        \
    X(MDHIM_SERVERS, INT, NONE)             \
    X(MDHIM_F_PUT_TIMESTAMP, REAL, NONE)    \
    X(MDHIM_F_GET_TIMESTAMP, REAL, NONE)    \
    X(MDHIM_F_PUT_MAX_DURATION, REAL, NONE) \
    X(MDHIM_F_GET_MAX_DURATION, REAL, NONE)

#define DARSHAN_DFS_FIELDS(X)                   \
    DARSHAN_RECORD_HEAD(X, DFS)                 \
    X(DFS_OPENS, INT, COUNT)                    \
    X(DFS_GLOBAL_OPENS, INT, COUNT)             \
    X(DFS_LOOKUPS, INT, COUNT)                  \
    X(DFS_DUPS, INT, COUNT)                     \
    X(DFS_READS, INT, COUNT)                    \
    X(DFS_READXS, INT, COUNT)                   \
    X(DFS_WRITES, INT, COUNT)                   \
    X(DFS_WRITEXS, INT, COUNT)                  \
    X(DFS_NB_READS, INT, COUNT)                 \
    X(DFS_NB_WRITES, INT, COUNT)                \
    X(DFS_GET_SIZES, INT, COUNT)                \
    X(DFS_PUNCHES, INT, COUNT)                  \
    X(DFS_REMOVES, INT, COUNT)                  \
    X(DFS_STATS, INT, COUNT)                    \
    X(DFS_BYTES_READ, INT, COUNT)               \
    X(DFS_BYTES_WRITTEN, INT, COUNT)            \
    X(DFS_RW_SWITCHES, INT, COUNT)              \
    DARSHAN_SLOWEST_SIZES(X, DFS)               \
    DARSHAN_SIZE_BINS(X, DFS_SIZE_READ, COUNT)  \
    DARSHAN_SIZE_BINS(X, DFS_SIZE_WRITE, COUNT) \
    DARSHAN_COMMON_SIZES(X, DFS)                \
    X(DFS_CHUNK_SIZE, INT, LAST)                \
    DARSHAN_RANKS(X, DFS)                       \
    DARSHAN_TIMES(X, DFS, 1)                    \
    DARSHAN_CONTAINER(X, DFS)

#define DARSHAN_DAOS_FIELDS(X)                   \
    DARSHAN_RECORD_HEAD(X, DAOS)                 \
    X(DAOS_OBJ_OPENS, INT, COUNT)                \
    X(DAOS_OBJ_FETCHES, INT, COUNT)              \
    X(DAOS_OBJ_UPDATES, INT, COUNT)              \
    X(DAOS_OBJ_PUNCHES, INT, COUNT)              \
    X(DAOS_OBJ_DKEY_PUNCHES, INT, COUNT)         \
    X(DAOS_OBJ_AKEY_PUNCHES, INT, COUNT)         \
    X(DAOS_OBJ_DKEY_LISTS, INT, COUNT)           \
    X(DAOS_OBJ_AKEY_LISTS, INT, COUNT)           \
    X(DAOS_OBJ_RECX_LISTS, INT, COUNT)           \
    X(DAOS_ARRAY_OPENS, INT, COUNT)              \
    X(DAOS_ARRAY_READS, INT, COUNT)              \
    X(DAOS_ARRAY_WRITES, INT, COUNT)             \
    X(DAOS_ARRAY_GET_SIZES, INT, COUNT)          \
    X(DAOS_ARRAY_SET_SIZES, INT, COUNT)          \
    X(DAOS_ARRAY_STATS, INT, COUNT)              \
    X(DAOS_ARRAY_PUNCHES, INT, COUNT)            \
    X(DAOS_ARRAY_DESTROYS, INT, COUNT)           \
    X(DAOS_KV_OPENS, INT, COUNT)                 \
    X(DAOS_KV_GETS, INT, COUNT)                  \
    X(DAOS_KV_PUTS, INT, COUNT)                  \
    X(DAOS_KV_REMOVES, INT, COUNT)               \
    X(DAOS_KV_LISTS, INT, COUNT)                 \
    X(DAOS_KV_DESTROYS, INT, COUNT)              \
    X(DAOS_NB_OPS, INT, COUNT)                   \
    X(DAOS_BYTES_READ, INT, COUNT)               \
    X(DAOS_BYTES_WRITTEN, INT, COUNT)            \
    X(DAOS_RW_SWITCHES, INT, COUNT)              \
    DARSHAN_SLOWEST_SIZES(X, DAOS)               \
    DARSHAN_SIZE_BINS(X, DAOS_SIZE_READ, COUNT)  \
    DARSHAN_SIZE_BINS(X, DAOS_SIZE_WRITE, COUNT) \
    DARSHAN_COMMON_SIZES(X, DAOS)                \
    X(DAOS_OBJ_OTYPE, INT, LAST)                 \
    X(DAOS_ARRAY_CELL_SIZE, INT, LAST)           \
    X(DAOS_ARRAY_CHUNK_SIZE, INT, LAST)          \
    DARSHAN_RANKS(X, DAOS)                       \
    DARSHAN_TIMES(X, DAOS, 1)                    \
    DARSHAN_CONTAINER(X, DAOS)                   \
    X(DAOS_OID_HI, OPAQUE, NONE)                 \
    X(DAOS_OID_LO, OPAQUE, NONE)

/* Positions in a record's `values`. */
#define DARSHAN_ENUMERATOR(name, ...) name,
enum { DARSHAN_POSIX_FIELDS(DARSHAN_ENUMERATOR) POSIX_FIELD_COUNT };
enum { DARSHAN_MPIIO_FIELDS(DARSHAN_ENUMERATOR) MPIIO_FIELD_COUNT };
enum { DARSHAN_STDIO_FIELDS(DARSHAN_ENUMERATOR) STDIO_FIELD_COUNT };
enum { DARSHAN_H5F_FIELDS(DARSHAN_ENUMERATOR) H5F_FIELD_COUNT };
enum { DARSHAN_H5D_FIELDS(DARSHAN_ENUMERATOR) H5D_FIELD_COUNT };
enum { DARSHAN_PNETCDF_FILE_FIELDS(DARSHAN_ENUMERATOR) PNETCDF_FILE_FIELD_COUNT };
enum { DARSHAN_PNETCDF_VAR_FIELDS(DARSHAN_ENUMERATOR) PNETCDF_VAR_FIELD_COUNT };
enum { DARSHAN_BGQ_FIELDS(DARSHAN_ENUMERATOR) BGQ_FIELD_COUNT };
enum { DARSHAN_MDHIM_FIELDS(DARSHAN_ENUMERATOR) MDHIM_FIELD_COUNT };
enum { DARSHAN_DFS_FIELDS(DARSHAN_ENUMERATOR) DFS_FIELD_COUNT };
enum { DARSHAN_DAOS_FIELDS(DARSHAN_ENUMERATOR) DAOS_FIELD_COUNT };

/* clang-format on */

#define DARSHAN_MAX_FIELDS PNETCDF_VAR_FIELD_COUNT
#define DARSHAN_SIZE_BIN_COUNT 10
