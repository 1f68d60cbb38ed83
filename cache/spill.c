#include "cache/spill.h"

static int fail_sorting(const struct spill *spill, struct error *err)
{
    return fail(err, sqlite3_errcode(spill->db) == SQLITE_NOMEM ? EFBIG : EIO,
                "cannot sort %s in $TMPDIR or /var/tmp: %s", spill->table->what,
                sqlite3_errmsg(spill->db));
}

int spill_open(struct spill *spill, struct error *err)
{
    static const char begin[] = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768; BEGIN";
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2("", &spill->db, flags, NULL) != SQLITE_OK ||
        sqlite3_exec(spill->db, begin, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_exec(spill->db, spill->table->create, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(spill->db, spill->table->insert, -1, &spill->insert, NULL) !=
            SQLITE_OK ||
        sqlite3_prepare_v2(spill->db, spill->table->select, -1, &spill->row, NULL) != SQLITE_OK)
        return fail_sorting(spill, err);
    return 0;
}

void spill_close(struct spill *spill)
{
    sqlite3_finalize(spill->insert);
    sqlite3_finalize(spill->row);
    sqlite3_close(spill->db);
}

int spill_insert(struct spill *spill, const struct param *params, struct error *err)
{
    sqlite3_reset(spill->insert);
    params_bind(spill->insert, params);
    return sqlite3_step(spill->insert) == SQLITE_DONE ? 0 : fail_sorting(spill, err);
}

int spill_next(struct spill *spill, struct error *err)
{
    const int status = sqlite3_step(spill->row);
    return status == SQLITE_ROW ? 1 : status == SQLITE_DONE ? 0 : fail_sorting(spill, err);
}
