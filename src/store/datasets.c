#include "fitd/store/datasets.h"

#include "blob.h"
#include "formats.h"

/* `documents` are the warnings and the profile, where the caller needs them. */
#define SELECT_DATASETS(documents)                                                                 \
    "SELECT name, id, row_count, column_count, created, " documents                                \
    " FROM generations LEFT JOIN datasets ON generation = id "

static void read_dataset(SqlRow *row, void *record)
{
    *(DatasetRecord *)record = (DatasetRecord){
        .name = row_optional_text(row, 0),
        .generation = row_integer(row, 1),
        .rows = row_integer(row, 2),
        .columns = row_integer(row, 3),
        .created = row_text(row, 4),
        .warnings = row_object(row, 5, NULL),
        .profile = row_object(row, 6, NULL),
    };
}

static const RecordType dataset_record = {sizeof(DatasetRecord), read_dataset};

static bool remove_name(Transaction *tx, const char *name, int64_t *previous, Error *err)
{
    return sql_integer(
        tx, SQL("DELETE FROM datasets WHERE name = ? RETURNING generation", sql_text(name)),
        previous, err);
}

static bool record_generation(Store *store, const DatasetRecord *record, int64_t id,
                              int64_t *previous, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->datasets, &tx, err));
    TRY(sql_run(&tx,
                SQL("INSERT INTO generations (id, row_count, column_count, warnings, profile,"
                    " created) VALUES (?, ?, ?, ?, ?, " SQL_NOW ")",
                    sql_int(id), sql_int(record->rows), sql_int(record->columns),
                    sql_text(record->warnings), sql_text(record->profile)),
                err));
    TRY(key_insert(&tx, &record->key, id, err));
    if (record->name) {
        TRY(remove_name(&tx, record->name, previous, err));
        TRY(sql_run(&tx,
                    SQL("INSERT INTO datasets (name, generation) VALUES (?, ?)",
                        sql_text(record->name), sql_int(id)),
                    err));
    } else {
        transaction_set_kind(&tx,
                             WRITE_SHORT_LIVED); /* a job's own rows are deleted when it ends */
    }
    return transaction_commit(&tx, err);
}

bool store_add_generation(Store *store, const DatasetRecord *record, Saver cells,
                          int64_t *generation, int64_t *previous, Error *err)
{
    int64_t id, replaced = 0;
    TRY(blob_write(store->datasets, cells, &id, err));
    if (!record_generation(store, record, id, &replaced, err)) {
        blob_discard(store->datasets, id);
        return false;
    }
    *generation = id;
    *previous = replaced;
    return true;
}

bool store_find_dataset(Store *store, const char *name, Arena *arena, const DatasetRecord **out,
                        Error *err)
{
    Sql sql = SQL(SELECT_DATASETS("warnings, profile") "WHERE name = ?", sql_text(name));
    return sql_find(store->datasets, sql, dataset_record, arena, out, err);
}

bool store_find_generation(Store *store, int64_t generation, Arena *arena,
                           const DatasetRecord **out, Error *err)
{
    Sql sql = SQL(SELECT_DATASETS("warnings, '{}'") "WHERE id = ?", sql_int(generation));
    return sql_find(store->datasets, sql, dataset_record, arena, out, err);
}

bool store_list_datasets(Store *store, NamePatterns patterns, Page page, Arena *arena, Listing *out,
                         Error *err)
{
    SqlValue models = sql_text(patterns.models), datasets = sql_text(patterns.datasets);
    Sql sql = SQL(SELECT_DATASETS("'{}', '{}'") "WHERE name NOT NULL AND allows_dataset(?, ?, name)"
                                                " ORDER BY name LIMIT ? OFFSET ?",
                  models, datasets, sql_int(page.limit), sql_int(page.offset));
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return sql_page(
        &tx, sql,
        SQL("SELECT count(*) FROM datasets WHERE allows_dataset(?, ?, name)", models, datasets),
        dataset_record, arena, out, err);
}

static void read_id(SqlRow *row, void *record)
{
    *(int64_t *)record = row_integer(row, 0);
}

bool store_list_unnamed(Store *store, Arena *arena, Listing *out, Error *err)
{
    Sql sql = SQL("SELECT id FROM generations WHERE id NOT IN (SELECT generation FROM datasets)");
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return sql_list(&tx, sql, (RecordType){sizeof(int64_t), read_id}, arena, out, err);
}

bool store_named_generation(Store *store, const char *name, int64_t *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return sql_integer(&tx, SQL("SELECT generation FROM datasets WHERE name = ?", sql_text(name)),
                       out, err);
}

bool store_generation_is_named(Store *store, int64_t generation, bool *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t named;
    TRY(database_read(store->datasets, &tx, err));
    TRY(sql_integer(&tx, SQL("SELECT 1 FROM datasets WHERE generation = ?", sql_int(generation)),
                    &named, err));
    *out = named;
    return true;
}

bool store_load_generation(Store *store, int64_t generation, Loader cells, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return blob_read(&tx, generation, cells, err);
}

bool store_remove_dataset_name(Store *store, const char *name, int64_t *previous, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t generation;
    TRY(database_write(store->datasets, &tx, err));
    TRY(remove_name(&tx, name, &generation, err));
    if (generation != 0)
        disk_reserve_release(store->reserve);
    TRY(transaction_commit(&tx, err));
    *previous = generation;
    return true;
}

bool store_drop_generation(Store *store, int64_t generation, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->datasets, &tx, err));
    TRY(sql_run(&tx, SQL("DELETE FROM generations WHERE id = ?", sql_int(generation)), err));
    TRY(blob_delete(&tx, generation, err));
    return transaction_commit(&tx, err);
}

void store_shrink_datasets(Store *store)
{
    database_shrink(store->datasets);
    disk_reserve_refill(store->reserve);
}
