/* Statements with bound values, and their rows as records. */
#pragma once

#include "database.h"
#include "fitd/store/store.h"

typedef struct {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL */
    int64_t integer;
    Text bytes;
} SqlValue;

typedef struct {
    const char *text;
    const SqlValue *values; /* from 1, as SQLite numbers its parameters */
} Sql;

#define SQL(text, ...) ((Sql){text, (const SqlValue[]){{0}, __VA_ARGS__}})
#define SQL_NOW "strftime('%Y-%m-%dT%H:%M:%fZ')"

static inline SqlValue sql_int(int64_t integer)
{
    return (SqlValue){.type = SQLITE_INTEGER, .integer = integer};
}

/* NULL for NULL. */
static inline SqlValue sql_text(const char *text)
{
    return (SqlValue){.type = text ? SQLITE_TEXT : SQLITE_NULL, .bytes = text_of(text ? text : "")};
}

static inline SqlValue sql_blob(Text bytes)
{
    return (SqlValue){.type = SQLITE_BLOB, .bytes = bytes};
}

/* The values' bytes must outlive the statement, and the statement must not outlive `tx`. */
bool sql_prepare(Transaction *tx, Sql sql, sqlite3_stmt **out, Error *err);
bool sql_step(sqlite3_stmt *statement, bool *has_row, Error *err);

bool sql_run(Transaction *tx, Sql sql, Error *err);

/* Runs a statement that gives at most one row. `out` is its first column, or 0 with no row. */
bool sql_integer(Transaction *tx, Sql sql, int64_t *out, Error *err);

/* A transaction of one statement. */
bool sql_change(Database *database, Sql sql, Error *err);

typedef struct Row Row;
int64_t row_integer(Row *row, int column);
bool row_is_null(Row *row, int column);

/* A copy in the arena. A failure to copy fails the whole query. Damage can put NULL in any column,
 * so only an optional one gives NULL for it, and any other gives "". */
const char *row_text(Row *row, int column);
const char *row_optional_text(Row *row, int column);

/* The same for a JSON object, which replies copy as it is. Anything else there is damage: it gives
 * `substitute`, or if that is NULL fails the whole query. */
const char *row_object(Row *row, int column, const char *substitute);

typedef struct {
    size_t size;
    void (*read)(Row *row, void *record);
} RecordType;

/* Makes a record of each row; the listing's total is their count. */
bool sql_list(Transaction *tx, Sql sql, RecordType type, Arena *arena, Listing *out, Error *err);

/* The same for a slice of a list, whose total is the result of `count`. */
bool sql_slice(Transaction *tx, Sql sql, Sql count, RecordType type, Arena *arena, Listing *out,
               Error *err);

/* The record of the first row, or NULL, read in a transaction of its own. */
bool sql_find(Database *database, Sql sql, RecordType type, Arena *arena, const void **out,
              Error *err);
