/* What SQLite's interface does not offer for a WAL: finding out who else uses it, and preventing
 * its reset. Both work through the lock bytes of the -shm file, which are the same in all
 * versions of SQLite. */
#pragma once

#include "connection.h"

typedef struct Wal Wal;

/* The connection is in WAL mode. Free the result only after every connection to the file is closed,
 * since closing any descriptor of a file drops all the process's locks on it. */
bool wal_open(sqlite3 *connection, Wal **out, Error *err);
void wal_free(Wal *wal);

/* While it is pinned, no connection in any process can reset or truncate the WAL: it only grows. */
void wal_set_pinned(Wal *wal, bool pinned);

/* Whether another process has the database open, and whether one is reading it. */
bool wal_is_open_elsewhere(const Wal *wal);
bool wal_is_read_elsewhere(const Wal *wal);

bool wal_is_empty(const Wal *wal);

/* The salt in the WAL's header, which changes at each reset. It is 0 for an empty WAL. */
uint64_t wal_salt(const Wal *wal);

/* Starts writing the WAL to the disk without waiting, so that the next sync is short. */
void wal_start_writeback(const Wal *wal);
