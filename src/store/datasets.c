#include "fitd/store/datasets.h"

#include "blob.h"
#include "formats.h"

/* `documents` are the warnings, the profile and the summary, where the caller needs them. */
#define SELECT_DATASETS(documents)                                                                 \
    "SELECT name, id, row_count, column_count, created, revision, " documents                      \
    " FROM generations LEFT JOIN datasets ON generation = id "

static void read_dataset(SqlRow *row, void *record)
{
    *(DatasetRecord *)record = (DatasetRecord){
        .name = row_optional_text(row, 0),
        .generation = row_integer(row, 1),
        .rows = row_integer(row, 2),
        .columns = row_integer(row, 3),
        .created = row_text(row, 4),
        .revision = row_integer(row, 5),
        .warnings = row_object(row, 6, NULL),
        .profile = row_object(row, 7, NULL),
        .summary = row_blob(row, 8),
    };
}

static const RecordType dataset_record = {sizeof(DatasetRecord), read_dataset};

static bool remove_name(Transaction *tx, const char *name, int64_t *previous, Error *err)
{
    return sql_integer(
        tx, SQL("DELETE FROM datasets WHERE name = ? RETURNING generation", sql_text(name)),
        previous, err);
}

static bool edit_list(Transaction *tx, int64_t generation, ListEdit edit, Error *err)
{
    for (size_t i = 0; i < edit.n_removed; i++)
        TRY(sql_run(tx,
                    SQL("DELETE FROM segment_lists WHERE generation = ? AND position = ?",
                        sql_int(generation), sql_int(edit.removed[i].position)),
                    err));
    for (size_t i = 0; i < edit.n_added; i++) {
        const SegmentRecord *added = &edit.added[i];
        TRY(sql_run(
            tx,
            SQL("INSERT INTO segment_lists (generation, position, segment, row_count, bytes)"
                " VALUES (?, ?, ?, ?, ?)",
                sql_int(generation), sql_int(added->position), sql_int(added->id),
                sql_int(added->rows), sql_int(added->bytes)),
            err));
    }
    return true;
}

static bool record_generation(Store *store, const DatasetRecord *record, int64_t id, ListEdit edit,
                              int64_t *previous, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(store->datasets, &tx, err));
    TRY(sql_run(
        &tx,
        SQL("INSERT INTO generations (id, row_count, column_count, warnings, profile, summary,"
            " created, revision, padding)"
            " VALUES (?1, ?2, ?3, ?4, ?5, nullif(?6, x''), coalesce(?7, " SQL_NOW "), 0, " PADDING
            ")"
            " ON CONFLICT DO UPDATE SET row_count = ?2, column_count = ?3, warnings = ?4,"
            " profile = ?5, summary = ?6, created = excluded.created, revision = revision + 1",
            sql_int(id), sql_int(record->rows), sql_int(record->columns),
            sql_text(record->warnings), sql_text(record->profile), sql_blob(record->summary),
            sql_text(record->created)),
        err));
    TRY(edit_list(&tx, id, edit, err) && key_insert(&tx, &record->key, id, err));
    if (!record->name) {
        transaction_set_kind(&tx, WRITE_SHORT_LIVED); /* a job's rows are deleted when it ends */
    } else if (id != record->generation) {
        TRY(remove_name(&tx, record->name, previous, err));
        TRY(sql_run(&tx,
                    SQL("INSERT INTO datasets (name, generation) VALUES (?, ?)",
                        sql_text(record->name), sql_int(id)),
                    err));
    }
    return transaction_commit(&tx, err);
}

bool store_list_generation(Store *store, const DatasetRecord *record, ListEdit edit,
                           int64_t *generation, int64_t *previous, Error *err)
{
    int64_t id = record->generation ? record->generation : blob_new_id(), replaced = 0;
    TRY(record_generation(store, record, id, edit, &replaced, err));
    *generation = id;
    *previous = replaced;
    return true;
}

bool store_rearrange_dataset(Store *store, const char *name, ListEdit edit, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t generation = 0;
    TRY(database_write(store->datasets, &tx, err));
    for (size_t i = 0; i < edit.n_removed; i++) {
        TRY(sql_integer(&tx,
                        SQL("SELECT generation FROM datasets JOIN segment_lists USING (generation)"
                            " WHERE name = ? AND position = ? AND segment = ?",
                            sql_text(name), sql_int(edit.removed[i].position),
                            sql_int(edit.removed[i].id)),
                        &generation, err));
        if (generation == 0)
            return true;
    }
    return edit_list(&tx, generation, edit, err) && transaction_commit(&tx, err);
}

bool store_add_generation(Store *store, const DatasetRecord *record, Saver cells,
                          int64_t *generation, int64_t *previous, Error *err)
{
    int64_t id, replaced = 0;
    TRY(blob_write(store->datasets, cells, &id, err));
    if (!record_generation(store, record, id, (ListEdit){0}, &replaced, err)) {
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
    Sql sql = SQL(SELECT_DATASETS("warnings, profile, NULL") "WHERE name = ?", sql_text(name));
    return sql_find(store->datasets, sql, dataset_record, arena, out, err);
}

bool store_find_generation(Store *store, int64_t generation, Arena *arena,
                           const DatasetRecord **out, Error *err)
{
    Sql sql = SQL(SELECT_DATASETS("warnings, '{}', summary") "WHERE id = ?", sql_int(generation));
    return sql_find(store->datasets, sql, dataset_record, arena, out, err);
}

bool store_list_datasets(Store *store, NamePatterns patterns, Page page, Arena *arena, Listing *out,
                         Error *err)
{
    SqlValue models = sql_text(patterns.models), datasets = sql_text(patterns.datasets);
    Sql sql =
        SQL(SELECT_DATASETS("'{}', '{}', NULL") "WHERE name NOT NULL AND allows_dataset(?, ?, name)"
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

static void read_name(SqlRow *row, void *record)
{
    *(const char **)record = row_text(row, 0);
}

bool store_list_unsegmented(Store *store, Arena *arena, Listing *out, Error *err)
{
    Sql sql = SQL("SELECT name FROM datasets JOIN generations ON generation = id"
                  " WHERE typeof(summary) = 'null'");
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return sql_list(&tx, sql, (RecordType){sizeof(char *), read_name}, arena, out, err);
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
    Sql sql = SQL("DELETE FROM generations WHERE id = ?", sql_int(generation));
    TRY(sql_change(store->datasets, sql, err));
    blob_drop(store->datasets, generation);
    return true;
}

void store_shrink_datasets(Store *store)
{
    database_shrink(store->datasets);
    disk_reserve_refill(store->reserve);
}

void store_make_room_to_delete(Store *store)
{
    disk_reserve_release(store->reserve);
}

/* These tables have no padding (see formats.h), but emptying a table clears all of its pages. A
 * reply keeps its counts. */
static bool rewrite_unpadded_tables(Store *store, const char *name, Error *err)
{
    g_auto(Transaction) tx = {0};
    int64_t has_chunks;
    TRY(database_write(store->datasets, &tx, err));
    TRY(sql_run(&tx,
                SQL("UPDATE idempotency_keys SET reply = json_remove(reply, '$.name', '$.rows',"
                    " '$.key', '$.columns', '$.warnings')"
                    " WHERE iif(json_valid(reply), reply ->> 'name', NULL) = ?",
                    sql_text(name)),
                err));
    TRY(connection_run(tx.connection,
                       "CREATE TEMP TABLE kept AS SELECT * FROM idempotency_keys"
                       " WHERE expires > unixepoch();"
                       "DELETE FROM idempotency_keys;"
                       "INSERT INTO idempotency_keys SELECT * FROM kept;"
                       "DROP TABLE kept",
                       err));
    TRY(sql_integer(&tx, SQL("SELECT 1 FROM chunks LIMIT 1"), &has_chunks, err));
    TRY(has_chunks || sql_run(&tx, SQL("DELETE FROM chunks"), err));
    return transaction_commit(&tx, err);
}

bool store_erase_copies(Store *store, const char *name, bool *emptied, Error *err)
{
    TRY(rewrite_unpadded_tables(store, name, err));
    store_shrink_datasets(store);
    *emptied = database_empty_wal(store->datasets);
    return true;
}
