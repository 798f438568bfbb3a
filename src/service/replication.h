/* The thread that keeps replicas current. Litestream carries the bytes; a primary only adds a
 * heartbeat to them, and a replica watches its copy and has the registry forget what changed. */
#pragma once

#include "fitd/service/status.h"
#include "registry.h"

typedef struct Replication Replication;

/* A replica has looked at its copy once by the time this returns. */
Replication *replication_start(Store *store, Registry *registry, bool replica);
void replication_free(Replication *replication);

/* Never blocks. */
ReplicaStatus replication_status(const Replication *replication);
