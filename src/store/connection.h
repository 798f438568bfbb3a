/* A connection to an SQLite file, with its failures as Errors. One thread uses it at a time. */
#pragma once

#include "fitd/base/error.h"

#include <sqlite3.h>
#include <stdint.h>

/* Only other processes, such as Litestream, can make us wait. */
enum { BUSY_TIMEOUT_MS = 5000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* `access` has SQLITE_OPEN_READONLY or SQLITE_OPEN_READWRITE. The file must exist. */
bool connection_open(const char *path, int access, sqlite3 **out, Error *err);

/* Runs any number of statements that need no bound values. */
bool connection_run(sqlite3 *connection, const char *script, Error *err);

/* The value of a query that gives just one. */
bool connection_integer(sqlite3 *connection, const char *query, int64_t *out, Error *err);

/* Describes the connection's last failure, and returns false. */
bool connection_failure(sqlite3 *connection, Error *err);
