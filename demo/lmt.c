/* Lustre traffic in LMT's tables (schema 1.1): an SQLite copy, or a dump for MySQL or MariaDB. */
#include "common/number.h"
#include "demo/sources.h"
#include "demo/sqlite_file.h"
#include "demo/traffic.h"

#include <inttypes.h>

#define SPACE "KBYTES_FREE bigint, KBYTES_USED bigint, INODES_FREE bigint, INODES_USED bigint"
#define VARIABLES                                                                               \
    "VARIABLE_ID int, VARIABLE_NAME varchar(64), VARIABLE_LABEL varchar(64), THRESH_TYPE int, " \
    "THRESH_VAL1 float, THRESH_VAL2 float"

static const struct {
    const char *name, *columns, *key;
    const char *index; /* in MySQL alone */
} tables[] = {
    { "FILESYSTEM_INFO",
      "FILESYSTEM_ID int, FILESYSTEM_NAME varchar(128), "
      "FILESYSTEM_MOUNT_NAME varchar(64), SCHEMA_VERSION float",
      "FILESYSTEM_ID" },
    { "TIMESTAMP_INFO", "TS_ID int unsigned, TIMESTAMP datetime", "TS_ID", "TIMESTAMP" },
    { "OST_INFO",
      "OST_ID int, OSS_ID int, OST_NAME varchar(128), HOSTNAME varchar(128), "
      "OFFLINE boolean, DEVICE_NAME varchar(128)",
      "OST_ID" },
    { "OSS_INFO", "OSS_ID int, FILESYSTEM_ID int, HOSTNAME varchar(128), FAILOVERHOST varchar(128)",
      "OSS_ID, HOSTNAME" },
    { "MDS_INFO",
      "MDS_ID int, FILESYSTEM_ID int, MDS_NAME varchar(128), HOSTNAME varchar(128), "
      "DEVICE_NAME varchar(128)",
      "MDS_ID" },
    { "OPERATION_INFO", "OPERATION_ID int, OPERATION_NAME varchar(64), UNITS varchar(16)",
      "OPERATION_ID" },
    { "OST_DATA",
      "OST_ID int, TS_ID int unsigned, READ_BYTES bigint, WRITE_BYTES bigint, "
      "PCT_CPU float, " SPACE,
      "OST_ID, TS_ID", "TS_ID" },
    { "OSS_DATA", "OSS_ID int, TS_ID int unsigned, PCT_CPU float, PCT_MEMORY float",
      "OSS_ID, TS_ID", "TS_ID" },
    { "MDS_DATA", "MDS_ID int, TS_ID int unsigned, PCT_CPU float, " SPACE, "MDS_ID, TS_ID",
      "TS_ID" },
    { "MDS_OPS_DATA",
      "MDS_ID int, TS_ID int unsigned, OPERATION_ID int, SAMPLES bigint, "
      "SUM bigint, SUMSQUARES bigint",
      "MDS_ID, TS_ID, OPERATION_ID", "TS_ID" },
    { "OST_VARIABLE_INFO", VARIABLES, "VARIABLE_ID" },
    { "MDS_VARIABLE_INFO", VARIABLES, "VARIABLE_ID" },
};

static void put_schema(struct out *sql, bool is_mysql)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        out_printf(sql, "CREATE TABLE %s (%s, PRIMARY KEY (%s)", tables[i].name, tables[i].columns,
                   tables[i].key);
        if (is_mysql && tables[i].index)
            out_printf(sql, ", KEY (%s)", tables[i].index);
        out_str(sql, is_mysql ? ") ENGINE=MyISAM;\n" : ");\n");
    }
}

/* Every id counts from 1. */
static void put_components(struct out *sql, const struct scenario_fs *fs)
{
    out_printf(sql, "INSERT INTO FILESYSTEM_INFO VALUES (1, '%s', '%s', 1.1);\n", fs->backend,
               fs->mount);
    out_printf(sql, "INSERT INTO MDS_INFO VALUES (1, 1, '%s', '%s', '');\n", scenario_mdt(fs).text,
               scenario_mds(fs).text);
    for (int server = 0; server < scenario_server_count(fs); server++)
        out_printf(sql, "INSERT INTO OSS_INFO VALUES (%d, 1, '%s', NULL);\n", server + 1,
                   scenario_server(fs, server).text);
    for (int ost = 0; ost < fs->targets; ost++)
        out_printf(sql, "INSERT INTO OST_INFO VALUES (%d, %d, '%s', '%s', 0, '');\n", ost + 1,
                   (ost / OSTS_PER_SERVER) + 1, scenario_ost(fs, ost).text,
                   scenario_server(fs, ost / OSTS_PER_SERVER).text);
    for (int op = 0; op < OP_COUNT; op++)
        out_printf(sql, "INSERT INTO OPERATION_INFO VALUES (%d, '%s', 'reqs');\n", op + 1,
                   workload_op_names[op]);
}

static void put_row(struct out *sql, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        out_char(sql, i ? ',' : '(');
        if (values[i] == MISSING)
            out_str(sql, "NULL");
        else
            out_commit(sql, number_i64(out_reserve(sql, NUMBER_MAX), values[i]));
    }
    out_str(sql, "),");
}

/* In place of the last row's comma. */
static void end_statement(struct out *sql)
{
    sql->next[-1] = ';';
    out_char(sql, '\n');
}

static void put_osts(struct out *sql, const struct traffic *t, size_t sample, int64_t ts_id)
{
    out_str(sql, "INSERT INTO OST_DATA VALUES ");
    for (int ost = 0; ost < t->fs->targets; ost++) {
        const int64_t kib = traffic_ost_used_kib(t, sample, ost);
        const int64_t inodes = traffic_ost_used_inodes(t, sample, ost);
        const int64_t row[] = {
            ost + 1,
            ts_id,
            traffic_counter(t, sample, FLOW_READ, ost),
            traffic_counter(t, sample, FLOW_WRITE, ost),
            MISSING,
            t->fs->target_kib - kib,
            kib,
            OST_INODES - inodes,
            inodes,
        };
        put_row(sql, row, COUNT_OF(row));
    }
    end_statement(sql);
}

static void put_servers(struct out *sql, const struct traffic *t, size_t sample, int64_t ts_id)
{
    out_str(sql, "INSERT INTO OSS_DATA VALUES ");
    for (int server = 0; server < scenario_server_count(t->fs); server++)
        if (traffic_server_is_up(t, sample, server))
            out_printf(sql, "(%d,%" PRId64 ",%.2f,%.2f),", server + 1, ts_id,
                       traffic_server_cpu(t, sample, server),
                       traffic_server_memory(t, sample, server));
    end_statement(sql);
}

static void put_mds(struct out *sql, const struct traffic *t, size_t sample, int64_t ts_id)
{
    const int64_t kib = traffic_mdt_used_kib(t, sample),
                  inodes = traffic_mdt_used_inodes(t, sample);
    out_printf(sql,
               "INSERT INTO MDS_DATA VALUES (1,%" PRId64 ",%.2f,%" PRId64 ",%" PRId64 ",%" PRId64
               ",%" PRId64 ");\nINSERT INTO MDS_OPS_DATA VALUES ",
               ts_id, traffic_mds_cpu(t, sample), MDT_KIB - kib, kib, MDT_INODES - inodes, inodes);
    for (int op = 0; op < OP_COUNT; op++) {
        const int64_t row[] = { 1, ts_id, op + 1, traffic_counter(t, sample, FLOW_METADATA, op),
                                0, 0 };
        put_row(sql, row, COUNT_OF(row));
    }
    end_statement(sql);
}

/* The statements stay in `sql`, unless there is a database to run them on. */
static int put_tables(struct out *sql, sqlite3 *db, const struct scenario *scenario, enum fs_id fs,
                      struct error *err)
{
    struct traffic t = traffic_begin(sql->arena, scenario, fs, scenario->options.step_s);
    int64_t ts_id = 0;
    put_schema(sql, !db);
    put_components(sql, t.fs);
    while (traffic_next_day(&t))
        for (size_t sample = 0; sample < t.samples; sample++) {
            if (!traffic_has_sample(&t, sample))
                continue;
            out_printf(sql, "INSERT INTO TIMESTAMP_INFO VALUES (%" PRId64 ", '%s');\n", ++ts_id,
                       time_text(traffic_time_s(&t, sample), TIME_LOCAL).text);
            put_osts(sql, &t, sample, ts_id);
            put_servers(sql, &t, sample, ts_id);
            put_mds(sql, &t, sample, ts_id);
            if ((db ? sqlite_file_run(db, sql, err) : out_check(sql, err)) < 0)
                return -1;
        }
    out_str(sql, "COMMIT;\n");
    return db ? sqlite_file_run(db, sql, err) : out_flush(sql, err);
}

int demo_write_lmt(struct arena *arena, const struct site *site, struct error *err)
{
    for (enum fs_id fs = 0; fs < LUSTRE_FS_COUNT; fs++) {
        const char *name =
            arena_printf(arena, "db/%s.sqlite3", site->scenario->filesystems[fs].backend);
        sqlite3 *db = sqlite_file_create(arena, site, name, err);
        struct out sql = out_to_memory(arena);
        if (!db || put_tables(&sql, db, site->scenario, fs, err) < 0)
            return -1;
    }
    return 0;
}

int demo_write_lmt_dump(struct arena *arena, const struct site *site, struct error *err)
{
    for (enum fs_id fs = 0; fs < LUSTRE_FS_COUNT; fs++) {
        const char *backend = site->scenario->filesystems[fs].backend;
        const char *name = arena_printf(arena, "db/%s.sql", backend);
        AUTO_CLOSE int fd = site_create(arena, site, name, err);
        if (fd < 0)
            return -1;
        struct out sql = out_to_fd(arena, fd, INT64_MAX);
        out_printf(&sql, "CREATE DATABASE filesystem_%s;\nUSE filesystem_%s;\n", backend, backend);
        if (put_tables(&sql, NULL, site->scenario, fs, err) < 0)
            return fail_within(err, "%s/%s", site->root, name);
    }
    return 0;
}
