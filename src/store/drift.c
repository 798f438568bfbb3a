#include "fitd/store/drift.h"

#include "formats.h"

#define COLUMNS                                                                                    \
    "model, version, day, served, row_count, drifted_features, max_psi, prediction_psi,"           \
    " prediction_drifted"

static Database *database_of(const Store *store)
{
    return store->replica ? store->replica : store->datasets;
}

static void read_drift(SqlRow *row, void *record)
{
    *(DriftRecord *)record = (DriftRecord){
        .model = row_text(row, 0),
        .version = row_integer(row, 1),
        .day = row_integer(row, 2),
        .served = row_integer(row, 3),
        .rows = row_integer(row, 4),
        .drifted_features = row_integer(row, 5),
        .max_psi = row_real(row, 6),
        .prediction_psi = row_real(row, 7),
        .prediction_drifted = row_integer(row, 8),
        .counts = row_blob(row, 9),
    };
}

bool store_put_drift(Store *store, const DriftRecord *records, size_t count, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write_unsynced(database_of(store), &tx, err));
    for (const DriftRecord *record = records; record < records + count; record++)
        TRY(sql_run(
            &tx,
            SQL("REPLACE INTO drift (" COLUMNS ", counts) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                sql_text(record->model), sql_int(record->version), sql_int(record->day),
                sql_int(record->served), sql_int(record->rows), sql_int(record->drifted_features),
                sql_real(record->max_psi), sql_real(record->prediction_psi),
                sql_int(record->prediction_drifted), sql_blob(record->counts)),
            err));
    return transaction_commit(&tx, err);
}

bool store_add_drift_key(Store *store, const IdempotencyRecord *record, Error *err)
{
    g_auto(Transaction) tx = {0};
    return database_write_unsynced(store->datasets, &tx, err) && key_insert(&tx, record, 0, err) &&
           transaction_commit(&tx, err);
}

static bool list(Store *store, Sql sql, Arena *arena, Listing *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(database_of(store), &tx, err));
    return sql_list(&tx, sql, (RecordType){sizeof(DriftRecord), read_drift}, arena, out, err);
}

bool store_list_drift(Store *store, const char *model, int64_t version, int64_t first, int64_t last,
                      Arena *arena, Listing *out, Error *err)
{
    return list(store,
                SQL("SELECT " COLUMNS ", counts FROM drift"
                    " WHERE model = ? AND version = ? AND day BETWEEN ? AND ? ORDER BY day",
                    sql_text(model), sql_int(version), sql_int(first), sql_int(last)),
                arena, out, err);
}

bool store_list_latest_drift(Store *store, const char *model, Arena *arena, Listing *out,
                             Error *err)
{
    return list(store,
                SQL("SELECT " COLUMNS
                    ", NULL FROM drift WHERE day = ? AND model = coalesce(?, model)",
                    sql_int(DRIFT_LATEST), sql_text(model)),
                arena, out, err);
}

bool store_delete_drift(Store *store, const char *model, int64_t version, Error *err)
{
    return sql_change(
        database_of(store),
        SQL("DELETE FROM drift WHERE model = ? AND version = ?", sql_text(model), sql_int(version)),
        err);
}

#define OLD_DAYS(verb, first_day)                                                                  \
    SQL(verb " FROM drift WHERE day > ? AND day < ?", sql_int(DRIFT_LATEST), sql_int(first_day))

bool store_prune_drift(Store *store, int64_t first_day, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t old;
    TRY(database_read(database_of(store), &tx, err));
    TRY(sql_integer(&tx, OLD_DAYS("SELECT count(*)", first_day), &old, err));
    transaction_clear(&tx);
    return old == 0 || sql_change(database_of(store), OLD_DAYS("DELETE", first_day), err);
}
