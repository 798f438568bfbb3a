/* The threads that keep replicas current. Litestream carries the bytes; a primary only adds a
 * heartbeat to them, and a replica watches its copy and has the registry forget what changed.
 * A replica also checks the whole of its copy for damage, over and over. */
#pragma once

#include "fitd/service/status.h"
#include "registry.h"

typedef struct Replication Replication;

/* A replica has looked at its copy once by the time this returns. */
Replication *replication_start(Store *store, Registry *registry, bool replica);
void replication_free(Replication *replication);

/* A replica whose tables are damaged cannot know what a reference means, so it serves no model.
 * It never blocks. */
bool replication_may_serve(const Replication *replication, Error *err);

/* On a replica, damage is the copy's, and another server may not have it: makes the error
 * ERR_UNAVAILABLE, and has the copy checked at once. Returns false. */
bool replication_load_failed(Replication *replication, Error *err);

/* Never blocks. */
ReplicaStatus replication_status(const Replication *replication);
