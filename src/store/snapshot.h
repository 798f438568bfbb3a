/* A file of a data folder as it is now, for a process that does not own the folder. Reading it
 * holds up no writer, and makes no file. */
#pragma once

#include "migration.h"

#include <sys/stat.h>

typedef struct {
    sqlite3 *connection;
    bool is_unlocked;
    struct stat status; /* of the file, when it was opened */
} Snapshot;

/* ERR_DAMAGED if the file is there, but cannot be read as a database. Clear the snapshot whether or
 * not this succeeds. */
bool snapshot_open(const char *folder, const DatabaseFormat *format, Snapshot *empty, Error *err);

/* Call it after reading. It fails if a daemon has started, and written to the file, meanwhile. */
bool snapshot_held_still(const Snapshot *snapshot, Error *err);

void snapshot_clear(Snapshot *snapshot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)
