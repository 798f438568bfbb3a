#include "segments.h"

#include "fitd/base/cancellation.h"
#include "formats.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_blob, sqlite3_blob_close)

bool store_add_segment(Store *store, int64_t id, const char *dataset,
                       const Text parts[SEGMENT_PARTS], Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write_unsynced(store->datasets, &tx, err));
    TRY(sql_run(&tx,
                SQL("INSERT INTO segments (id, dataset, padding, moments, hashes, cells)"
                    " VALUES (?, ?, " PADDING ", ?, ?, ?)",
                    sql_int(id), sql_text(dataset), sql_blob(parts[SEGMENT_MOMENTS]),
                    sql_blob(parts[SEGMENT_HASHES]), sql_blob(parts[SEGMENT_CELLS])),
                err));
    return transaction_commit(&tx, err);
}

typedef struct {
    sqlite3 *connection;
    sqlite3_blob *blob;
    size_t at, length;
} PartReader;

static bool read_part(void *context, void *bytes, size_t count, Error *err)
{
    PartReader *reader = context;
    if (count > reader->length - reader->at)
        return fail(err, ERR_DAMAGED, NULL, "the stored bytes end too soon");
    if (sqlite3_blob_read(reader->blob, bytes, (int)count, (int)reader->at) != SQLITE_OK)
        return connection_failure(reader->connection, err);
    reader->at += count;
    return true;
}

static void skip_in_part(void *context, size_t count)
{
    PartReader *reader = context;
    reader->at += MIN(count, reader->length - reader->at);
}

bool segment_read(Transaction *tx, int64_t id, SegmentPart part, Loader loader, Error *err)
{
    static const char *const columns[SEGMENT_PARTS] = {"moments", "hashes", "cells"};
    g_autoptr(sqlite3_blob) blob = NULL;
    int code = sqlite3_blob_open(tx->connection, "main", "segments", columns[part], id, 0, &blob);
    if (code == SQLITE_ERROR)
        return fail(err, ERR_DAMAGED, NULL,
                    "some of the stored rows are lost; upload them again, or restore a backup");
    if (code != SQLITE_OK)
        return connection_failure(tx->connection, err);
    PartReader reader = {tx->connection, blob, 0, (size_t)sqlite3_blob_bytes(blob)};
    return loader.load((Source){read_part, &reader, reader.length, skip_in_part}, loader.out, err);
}

bool store_load_segment(Store *store, int64_t id, SegmentPart part, Loader loader, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(cancellation_check(err) && database_read(store->datasets, &tx, err));
    return segment_read(&tx, id, part, loader, err);
}

bool store_drop_segment(Store *store, int64_t id, Error *err)
{
    Sql sql = SQL("DELETE FROM segments WHERE id = ?", sql_int(id));
    return sql_delete_unused(store->datasets, sql, &(int64_t){0}, err);
}

/* Appends each row's integers as one element. */
static bool list_integers(Transaction *tx, Sql sql, GArray *out, Error *err)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    TRY(sql_prepare(tx, sql, &rows, err));
    for (bool has_row; sql_step(rows, &has_row, err);) {
        if (!has_row)
            return true;
        int64_t values[sizeof(SegmentRecord) / sizeof(int64_t)];
        for (int i = 0; i < sqlite3_column_count(rows); i++)
            values[i] = sqlite3_column_int64(rows, i);
        g_array_append_vals(out, values, 1);
    }
    return false;
}

bool store_list_segments(Store *store, int64_t generation, GArray *out, int64_t *revision,
                         Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    TRY(sql_integer(&tx, SQL("SELECT revision FROM generations WHERE id = ?", sql_int(generation)),
                    revision, err));
    return list_integers(&tx,
                         SQL("SELECT segment, position, row_count, bytes FROM segment_lists"
                             " WHERE generation = ? ORDER BY position",
                             sql_int(generation)),
                         out, err);
}

/* The index is far smaller than the table, in which each row takes much of a page. */
#define FROM_SEGMENTS " FROM segments INDEXED BY segments_by_dataset"

bool store_list_unlisted_segments(Store *store, GArray *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return list_integers(
        &tx, SQL("SELECT id" FROM_SEGMENTS " WHERE id NOT IN (SELECT segment FROM segment_lists)"),
        out, err);
}

bool store_count_former_segments(Store *store, const char *dataset, int64_t last_id, int64_t *out,
                                 Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return sql_integer(
        &tx,
        SQL("SELECT (SELECT count(*)" FROM_SEGMENTS " WHERE dataset = ?1 AND id <= ?2"
            " AND id NOT IN (SELECT segment FROM segment_lists"
            " JOIN datasets USING (generation) WHERE name = ?1))"
            " + (SELECT count(*) FROM generations WHERE id NOT IN (SELECT generation FROM datasets)"
            " AND typeof(summary) = 'null' AND typeof(profile) = 'text')",
            sql_text(dataset), sql_int(last_id)),
        out, err);
}

bool store_last_segment_id(Store *store, int64_t *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_read(store->datasets, &tx, err));
    return sql_integer(&tx, SQL("SELECT max(id) FROM segments"), out, err);
}
