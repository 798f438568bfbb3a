#include "connection.h"

#include "fitd/base/patterns.h"

#include <errno.h>

/* SQLite also gives NULL when it is out of memory, and that must not allow every name. */
static const char *text_argument(sqlite3_value *value)
{
    bool is_null = sqlite3_value_type(value) == SQLITE_NULL;
    const char *text = (const char *)sqlite3_value_text(value);
    return text || is_null ? text : "";
}

/* The SQL function allows_model(models, name). */
static void allows_model(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
    const char *name = text_argument(values[1]);
    sqlite3_result_int(context,
                       patterns_match(text_argument(values[0]), text_of(name ? name : "")));
}

/* The SQL function allows_dataset(models, datasets, name). */
static void allows_dataset(sqlite3_context *context, int count G_GNUC_UNUSED,
                           sqlite3_value **values)
{
    NamePatterns patterns = {text_argument(values[0]), text_argument(values[1])};
    const char *name = text_argument(values[2]);
    sqlite3_result_int(context, patterns_allow_dataset(patterns, name ? name : ""));
}

static bool add_function(sqlite3 *connection, const char *name, int count,
                         void (*function)(sqlite3_context *, int, sqlite3_value **), Error *err)
{
    return sqlite3_create_function(connection, name, count, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   NULL, function, NULL, NULL) == SQLITE_OK ||
           connection_failure(connection, err);
}

bool connection_open(const char *path, int access, sqlite3 **out, Error *err)
{
    g_autoptr(sqlite3) connection = NULL;
    if (sqlite3_open_v2(path, &connection, access | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        int cause = sqlite3_system_errno(connection);
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot open %s: %s", path,
                    cause ? g_strerror(cause) : sqlite3_errmsg(connection));
    }
    sqlite3_busy_timeout(connection, BUSY_TIMEOUT_MS);
    TRY(add_function(connection, "allows_model", 2, allows_model, err));
    TRY(add_function(connection, "allows_dataset", 3, allows_dataset, err));
    *out = g_steal_pointer(&connection);
    return true;
}

bool connection_run(sqlite3 *connection, const char *script, Error *err)
{
    return sqlite3_exec(connection, script, NULL, NULL, NULL) == SQLITE_OK ||
           connection_failure(connection, err);
}

bool connection_integer(sqlite3 *connection, const char *query, int64_t *out, Error *err)
{
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(connection, query, -1, &statement, NULL) != SQLITE_OK ||
        sqlite3_step(statement) != SQLITE_ROW)
        return connection_failure(connection, err);
    *out = sqlite3_column_int64(statement, 0);
    return true;
}

bool connection_failure(sqlite3 *connection, Error *err)
{
    int code = sqlite3_errcode(connection), cause = sqlite3_system_errno(connection);
    const char *message = sqlite3_errmsg(connection);
    const char *path = sqlite3_db_filename(connection, "main");
    bool no_room = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;

    if (code == SQLITE_FULL || (code == SQLITE_IOERR && no_room))
        return fail(err, ERR_DISK_FULL, NULL,
                    "the disk is full; delete data sets or models, or make room on it");
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return fail(err, ERR_DAMAGED, NULL, "%s is damaged (%s); restore it from a backup", path,
                    message);
    if (code == SQLITE_BUSY)
        return fail(err, ERR_UNAVAILABLE, NULL,
                    "another program has locked %s; try again when it has finished", path);
    /* A file that may not be written opens all the same, and fails at its first write. */
    if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN)
        return fail(err, ERR_UNAVAILABLE, NULL,
                    "cannot use %s (%s); check that fitd's user may write to the folder and all "
                    "its files",
                    path, message);
    return fail(err, ERR_INTERNAL, NULL, "%s failed: %s", path, message);
}
