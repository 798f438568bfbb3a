#include "fitd/store/replication.h"

#include "blob.h"
#include "formats.h"

bool store_write_heartbeat(Store *store, Error *err)
{
    if (!database_is_open_elsewhere(store->models))
        return true;
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->models, &tx, err));
    TRY(sql_run(&tx,
                SQL("REPLACE INTO heartbeat (id, unix_microseconds) VALUES (1, ?)",
                    sql_int(g_get_real_time())),
                err));
    transaction_set_kind(&tx, WRITE_EXPENDABLE);
    return transaction_commit(&tx, err);
}

bool store_read_heartbeat(Store *store, int64_t *time, Error *err)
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

bool store_check_replica(Store *store, Error *err)
{
    return database_check_replica(store->models, err);
}

typedef struct {
    Source source;
    int64_t unread;
} CountedSource;

static bool read_counted(void *context, void *bytes, size_t count, Error *err)
{
    CountedSource *counted = context;
    counted->unread -= (int64_t)count;
    return counted->source.read(counted->source.context, bytes, count, err);
}

static bool verify_bundles(Source source, void *length, Error *err)
{
    CountedSource counted = {source, *(int64_t *)length};
    do
        TRY(bundle_verify((Source){.read = read_counted, .context = &counted}, err));
    while (counted.unread > 0);
    return true;
}

bool store_check_next_version(Store *store, int64_t *blob, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t length;
    TRY(database_read(store->models, &tx, err));
    TRY(sql_integer(&tx, SQL("SELECT min(blob) FROM versions WHERE blob > ?", sql_int(*blob)), blob,
                    err));
    if (*blob == 0)
        return true;
    TRY(sql_integer(&tx,
                    SQL("SELECT sum(length(bytes)) FROM chunks WHERE blob = ?", sql_int(*blob)),
                    &length, err));
    return blob_read(&tx, *blob, (Loader){verify_bundles, &length}, err);
}
