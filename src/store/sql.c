#include "sql.h"

#include "fitd/base/json.h"

#include <math.h>

struct SqlRow {
    sqlite3_stmt *statement;
    Arena *arena;
    Error *err;
    bool failed;
};

static int bind_value(sqlite3_stmt *statement, int index, SqlValue value)
{
    Text bytes = value.bytes;
    switch (value.type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value.integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value.real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, index, bytes.bytes, bytes.length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, bytes.bytes, bytes.length, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

bool sql_prepare(Transaction *tx, Sql sql, sqlite3_stmt **out, Error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(tx->connection, sql.text, -1, &statement, NULL) != SQLITE_OK)
        return connection_failure(tx->connection, err);
    for (int index = 1; index <= sqlite3_bind_parameter_count(statement); index++)
        if (bind_value(statement, index, sql.values[index]) != SQLITE_OK)
            return connection_failure(tx->connection, err);
    *out = g_steal_pointer(&statement);
    return true;
}

bool sql_step(sqlite3_stmt *statement, bool *has_row, Error *err)
{
    int code = sqlite3_step(statement);
    *has_row = code == SQLITE_ROW;
    return *has_row || code == SQLITE_DONE || connection_failure(sqlite3_db_handle(statement), err);
}

bool sql_integer(Transaction *tx, Sql sql, int64_t *out, Error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    int64_t value = 0;
    TRY(sql_prepare(tx, sql, &statement, err));
    for (bool has_row = true; has_row;) {
        TRY(sql_step(statement, &has_row, err));
        if (has_row)
            value = sqlite3_column_int64(statement, 0);
    }
    *out = value;
    return true;
}

bool sql_run(Transaction *tx, Sql sql, Error *err)
{
    int64_t ignored;
    return sql_integer(tx, sql, &ignored, err);
}

bool sql_change(Database *database, Sql sql, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write(database, &tx, err));
    TRY(sql_run(&tx, sql, err));
    return transaction_commit(&tx, err);
}

static bool try_deleting(Database *database, Sql sql, int64_t *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    TRY(database_write_unsynced(database, &tx, err));
    transaction_set_kind(&tx, WRITE_SHORT_LIVED);
    return sql_integer(&tx, sql, out, err) && transaction_commit(&tx, err);
}

bool sql_delete_unused(Database *database, Sql sql, int64_t *out, Error *err)
{
    if (try_deleting(database, sql, out, err))
        return true;
    TRY(err->kind == ERR_DISK_FULL);
    database_make_room(database);
    return try_deleting(database, sql, out, err);
}

double row_real(SqlRow *row, int column)
{
    return sqlite3_column_type(row->statement, column) == SQLITE_NULL
               ? NAN
               : sqlite3_column_double(row->statement, column);
}

Text row_blob(SqlRow *row, int column)
{
    const char *bytes = sqlite3_column_blob(row->statement, column);
    Text blob = {bytes ? bytes : "",
                 bytes ? (size_t)sqlite3_column_bytes(row->statement, column) : 0};
    blob.bytes = arena_text(row->arena, blob, row->err);
    row->failed |= !blob.bytes;
    return blob;
}

int64_t row_integer(SqlRow *row, int column)
{
    return sqlite3_column_int64(row->statement, column);
}

const char *row_optional_text(SqlRow *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row->statement, column);
    if (!text)
        return NULL;
    const char *copy = arena_text(row->arena, text_of(text), row->err);
    row->failed |= !copy;
    return copy;
}

const char *row_text(SqlRow *row, int column)
{
    const char *text = row_optional_text(row, column);
    return text ? text : "";
}

const char *row_object(SqlRow *row, int column, const char *substitute)
{
    const char *text = row_text(row, column);
    Error cause;
    if (row->failed || json_check_object(text_of(text), &cause))
        return text;
    if (cause.kind == ERR_MEMORY)
        *row->err = cause;
    else if (substitute)
        return substitute;
    else
        error_set(row->err, ERR_DAMAGED, NULL, 0, NULL,
                  "damage has spoilt the stored %s; upload the data again, or restore a backup",
                  sqlite3_column_name(row->statement, column));
    row->failed = true;
    return NULL;
}

bool sql_list(Transaction *tx, Sql sql, RecordType type, Arena *arena, Listing *out, Error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    g_auto(Buffer) records = {0};
    TRY(sql_prepare(tx, sql, &statement, err));
    SqlRow row = {statement, arena, err, false};
    for (bool has_row;;) {
        TRY(sql_step(statement, &has_row, err));
        if (!has_row)
            break;
        TRY(buffer_reserve(&records, type.size, err));
        type.read(&row, records.bytes + records.length);
        TRY(!row.failed);
        records.length += type.size;
    }
    size_t count = records.length / type.size;
    *out = (Listing){count > 0 ? buffer_give_to(&records, arena) : NULL, count, count};
    return true;
}

bool sql_page(Transaction *tx, Sql sql, Sql count, RecordType type, Arena *arena, Listing *out,
              Error *err)
{
    int64_t total;
    TRY(sql_integer(tx, count, &total, err));
    TRY(sql_list(tx, sql, type, arena, out, err));
    out->total = (size_t)total;
    return true;
}

bool sql_find(Database *database, Sql sql, RecordType type, Arena *arena, void *out, Error *err)
{
    g_auto(Transaction) tx = {0};
    Listing listing;
    TRY(database_read(database, &tx, err));
    TRY(sql_list(&tx, sql, type, arena, &listing, err));
    memcpy(out, &listing.records, sizeof listing.records);
    return true;
}
