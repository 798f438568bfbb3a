/* Chooses when, and by whom, the WAL is copied into its database and reset.
 *
 * When: a second after the last write, since SQLite silently drops a WAL from its first damaged
 * frame on; at a shorter lull once the WAL is large; and before any write that finds it full.
 *
 * The rule: the WAL is pinned (wal.h) except during a checkpoint, which holds the writers' turn. So
 * no write of ours resets the WAL, and nobody resets it while we write. That excludes three faults.
 *
 * 1. Before SQLite 3.51.3, walCheckpoint trusts a header that it read earlier. If another
 *    connection's write resets the WAL in between, frames are marked as copied that never were.
 *    Litestream's is the only write that can reset it, and follows its own checkpoint.
 *
 * 2. Litestream 0.5.10 reads the WAL, checkpoints, and then writes a row, which resets the WAL. It
 *    holds no lock in between, so it would miss a commit made after its read. We therefore unpin
 *    only when it has written since our last commit: its next round then reads all that we wrote.
 *
 * 3. A Litestream that starts, and finds the last frame that it sent still in the file, assumes
 * that no frame followed that one before a reset. While it is away, we reset only by truncating the
 *    file, which makes it send the whole database. */
#pragma once

#include "turns.h"
#include "wal.h"

typedef struct Checkpointer Checkpointer;

typedef enum {
    WRITE_LASTING,
    WRITE_AHEAD,       /* not flushed; more follows, so a checkpoint now would be in its way */
    WRITE_SHORT_LIVED, /* soon to be deleted, so not worth copying in a hurry */
    WRITE_EXPENDABLE,  /* its loss would not matter, so it leaves the database idle */
} WriteKind;

/* Takes the place of the connection's automatic checkpoints. */
Checkpointer *checkpointer_new(sqlite3 *writer, Wal *wal, Turns *turns, int page_size);
void checkpointer_free(Checkpointer *checkpointer);

/* Call before each read. It waits only if overlapping reads keep Litestream from a reset. */
void checkpointer_admit_reader(Checkpointer *checkpointer);

/* The rest are only for whoever has the turn. */

/* Call before each write. If the WAL is full, it waits for a checkpoint. */
void checkpointer_make_room(Checkpointer *checkpointer);

/* Says what the commits to come are. */
void checkpointer_expect(Checkpointer *checkpointer, WriteKind kind);

/* Checkpoints now if that needs no waiting, and otherwise soon. */
void checkpointer_hurry(Checkpointer *checkpointer);
