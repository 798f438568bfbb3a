#include "fitd/store/spool.h"

#include "formats.h"

bool store_add_to_spool(Store *store, const SpoolRecord *record, Error *err)
{
    return sql_change(
        store->replica,
        SQL("INSERT INTO spool (created, model, path, media_type, key, row_count, body)"
            " VALUES (unixepoch(), ?, ?, ?, ?, ?, ?)",
            sql_text(record->model), sql_text(record->path), sql_text(record->media_type),
            sql_text(record->key), sql_int(record->rows), sql_blob(record->body)),
        err);
}

static void read_spooled(SqlRow *row, void *record)
{
    *(SpoolRecord *)record = (SpoolRecord){
        .id = row_integer(row, 0),
        .model = row_text(row, 1),
        .path = row_text(row, 2),
        .media_type = row_text(row, 3),
        .key = row_text(row, 4),
        .rows = row_integer(row, 5),
        .body = row_blob(row, 6),
    };
}

bool store_first_in_spool(Store *store, const char *skipped, Arena *arena, const SpoolRecord **out,
                          Error *err)
{
    Sql sql = SQL("SELECT id, model, path, media_type, key, row_count, body FROM spool"
                  " WHERE NOT instr(?, ',' || model || ',') ORDER BY id LIMIT 1",
                  sql_text(skipped));
    return sql_find(store->replica, sql, (RecordType){sizeof(SpoolRecord), read_spooled}, arena,
                    out, err);
}

/* If a power cut undoes this, the request is posted again, and its key makes that harmless. */
bool store_delete_from_spool(Store *store, int64_t id, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write_unsynced(store->replica, &tx, err));
    TRY(sql_run(&tx, SQL("PRAGMA secure_delete = ON"), err));
    TRY(sql_run(&tx, SQL("DELETE FROM spool WHERE id = ?", sql_int(id)), err));
    return transaction_commit(&tx, err);
}

static bool read_integer(Store *store, Sql sql, int64_t *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    return database_read(store->replica, &tx, err) && sql_integer(&tx, sql, out, err);
}

bool store_spool_bytes(Store *store, int64_t *out, Error *err)
{
    return read_integer(store, SQL("SELECT sum(length(body)) FROM spool"), out, err);
}

bool store_spool_oldest(Store *store, int64_t *out, Error *err)
{
    return read_integer(store, SQL("SELECT created FROM spool ORDER BY id LIMIT 1"), out, err);
}

void store_shrink_spool(Store *store)
{
    database_shrink(store->replica);
}
