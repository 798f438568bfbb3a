/* The threads that keep replicas current. Litestream copies models.db from the primary to each
 * replica's folder, and fitd does three things around that:
 *
 *     primary   Writes the time into models.db each second, while Litestream runs. The age of
 *               this heartbeat in a replica's copy is that replica's lag.
 *     replica   Polls the copy four times a second, and invalidates the cached references that
 *               now mean another blob.
 *     replica   Checks the whole copy for damage, over and over, on a second thread.
 *
 * The latest check that completed puts a replica in one of three states:
 *
 *     no damage        It serves every model.
 *     damaged model    It reports that it is not ready, and serves the models that load.
 *     damaged tables   It cannot know what a reference means, so it serves no model.
 *
 * Invariants:
 *  - A poll reads the heartbeat before the references, so the lag is never understated.
 *  - While the copy is absent or unreadable, the state stays as it was, and models that are
 *    already in memory go on being served.
 *  - A replica never writes to its copy. */
#pragma once

#include "registry.h"

typedef struct Replication Replication;

/* A replica has polled its copy once by the time this returns. */
Replication *replication_start(Store *store, Registry *registry, bool replica);
void replication_free(Replication *replication);

/* Fails on a replica whose tables are damaged. It never blocks. */
bool replication_may_serve(const Replication *replication, Error *err);

/* Call it when a model fails to load. On a replica, damage may be in this copy alone, so the
 * error becomes ERR_UNAVAILABLE, which sends the client to another server, and the copy is
 * checked soon. Always returns false. */
bool replication_load_failed(Replication *replication, Error *err);

/* Never blocks. */
ReplicaStatus replication_status(const Replication *replication);
