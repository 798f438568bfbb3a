/* A consistent read-only view of one database, for a process that does not own the data folder.
 * Reading it blocks no writer, and creates no file. */
#pragma once

#include "migration.h"

#include <sys/stat.h>

typedef struct {
    sqlite3 *connection;
    bool is_immutable;
    struct stat status; /* of the file, when it was opened */
} Snapshot;

/* `snapshot` must be {0}; clear it whether or not this succeeds. Fails with ERR_DAMAGED if the
 * file exists but cannot be read as a database. */
bool snapshot_open(const char *folder, const DatabaseFormat *format, Snapshot *snapshot,
                   Error *err);

/* Call it after reading. It fails if a daemon has started, and written to the file, meanwhile. */
bool snapshot_check_unchanged(const Snapshot *snapshot, Error *err);

void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)
