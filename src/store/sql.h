/* Statements with bound values, and their rows as records. */
#pragma once

#include "database.h"
#include "fitd/store/store.h"

typedef struct {
    int type; /* SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL */
    int64_t integer;
    double real;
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

/* NaN binds SQL's NULL. */
static inline SqlValue sql_real(double real)
{
    return (SqlValue){.type = SQLITE_FLOAT, .real = real};
}

/* A NULL pointer binds SQL's NULL. */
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

/* Runs one statement in a write transaction of its own. */
bool sql_change(Database *database, Sql sql, Error *err);

/* The same for a deletion of what nothing refers to, which the next start repeats if a crash undoes
 * it. Erasing takes room in the WAL, so on a full disk this draws on the reserve. `out` is as for
 * sql_integer. */
bool sql_delete_unused(Database *database, Sql sql, int64_t *out, Error *err);

typedef struct SqlRow SqlRow;
int64_t row_integer(SqlRow *row, int column);
double row_real(SqlRow *row, int column); /* NaN for NULL */
Text row_blob(SqlRow *row, int column);   /* a copy in the arena */

/* Each copies a column's text into the arena; a failure to copy fails the whole query. Damage
 * can put NULL in any column, so row_text returns "" for it, and only row_optional_text returns
 * NULL. */
const char *row_text(SqlRow *row, int column);
const char *row_optional_text(SqlRow *row, int column);

/* The same for a column that holds a JSON object, which replies include unparsed. If it holds
 * anything else, this returns `substitute`, or fails the whole query if that is NULL. */
const char *row_object(SqlRow *row, int column, const char *substitute);

typedef struct {
    size_t size;
    void (*read)(SqlRow *row, void *record);
} RecordType;

/* Makes a record of each row; the listing's total is their count. */
bool sql_list(Transaction *tx, Sql sql, RecordType type, Arena *arena, Listing *out, Error *err);

/* The same for a page of a list, whose total is the result of `count`. */
bool sql_page(Transaction *tx, Sql sql, Sql count, RecordType type, Arena *arena, Listing *out,
              Error *err);

/* Reads the first row in a transaction of its own. `out` is the address of a pointer, which is set
 * to the record or to NULL. */
bool sql_find(Database *database, Sql sql, RecordType type, Arena *arena, void *out, Error *err);
