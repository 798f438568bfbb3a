/* What SQLite's interface does not offer of a WAL: who else uses it, and a way to stop it from
 * being reset. Both go through the lock bytes of the -shm file, which all versions of SQLite share.
 */
#pragma once

#include "connection.h"

typedef struct Wal Wal;

/* The connection is in WAL mode. Free the result only after every connection to the file is closed,
 * since closing any descriptor of a file drops all the process's locks on it. */
bool wal_open(sqlite3 *connection, Wal **out, Error *err);
void wal_free(Wal *wal);

/* While it is pinned, no connection in any process can reset or truncate the WAL: it only grows. */
void wal_pin(Wal *wal);
void wal_unpin(Wal *wal);

/* Whether another process has the database open, and whether one is reading it. */
bool wal_has_outside_user(const Wal *wal);
bool wal_has_outside_reader(const Wal *wal);

/* Changes at each reset; 0 for an empty WAL. */
uint64_t wal_salt(const Wal *wal);

/* Sets the disk to work, so that the flush to come has little left to wait for. */
void wal_begin_flushing(const Wal *wal);
