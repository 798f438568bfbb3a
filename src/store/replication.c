#include "fitd/store/replication.h"

#include "formats.h"
#include "sql.h"

bool store_beat(Store *store, Error *err)
{
    if (!database_has_outside_reader(store->models))
        return true;
    return sql_change(store->models,
                      SQL("REPLACE INTO heartbeat (id, unix_microseconds) VALUES (1, ?)",
                          sql_int(g_get_real_time())),
                      err);
}

bool store_last_beat(Store *store, int64_t *time, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    return sql_integer(&tx, SQL("SELECT unix_microseconds FROM heartbeat"), time, err);
}

static bool find_blob(Transaction *tx, BlobQuery *query, Error *err)
{
    return sql_integer(tx,
                       SQL("SELECT blob FROM versions WHERE model = ?1 AND version = coalesce("
                           "  (SELECT version FROM aliases WHERE model = ?1 AND alias = ?2), ?3)",
                           sql_text(query->model), sql_text(query->alias), sql_int(query->version)),
                       &query->blob, err);
}

bool store_find_blobs(Store *store, BlobQuery *queries, size_t count, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->models, &tx, err));
    for (size_t i = 0; i < count; i++)
        TRY(find_blob(&tx, &queries[i], err));
    return true;
}
