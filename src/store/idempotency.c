/* Stores and finds idempotency keys. */
#include "formats.h"

enum { KEY_LIFETIME_SECONDS = 24 * 60 * 60 };

bool key_insert(Transaction *tx, const IdempotencyRecord *record, int64_t id, Error *err)
{
    if (!record->key)
        return true;
    TRY(sql_run(tx, SQL("DELETE FROM idempotency_keys WHERE expires <= unixepoch()"), err));
    return sql_run(tx,
                   SQL("INSERT INTO idempotency_keys (key, fingerprint, expires, id, reply)"
                       " VALUES (?, ?, unixepoch() + ?, ?, ?)",
                       sql_text(record->key), sql_text(record->fingerprint),
                       sql_int(KEY_LIFETIME_SECONDS), sql_int(id), sql_text(record->reply)),
                   err);
}

static void read_key(SqlRow *row, void *record)
{
    *(IdempotencyRecord *)record = (IdempotencyRecord){
        .key = row_text(row, 0),
        .fingerprint = row_text(row, 1),
        .id = row_integer(row, 2),
        .reply = row_object(row, 3, NULL),
    };
}

bool store_find_key(Store *store, const char *key, Arena *arena, const IdempotencyRecord **out,
                    Error *err)
{
    Sql sql = SQL("SELECT key, fingerprint, id, coalesce(reply, '{}') FROM idempotency_keys"
                  " WHERE key = ? AND expires > unixepoch()",
                  sql_text(key));
    RecordType type = {sizeof(IdempotencyRecord), read_key};
    TRY(sql_find(store->models, sql, type, arena, out, err));
    return *out || sql_find(store->datasets, sql, type, arena, out, err);
}
