/* Gets a replica's logged rows and drift counts to the primary, through its public API.
 *
 *     the log's writer, the drift keeper --add--> the spool --post--> the primary
 *
 * Invariants:
 *  - A request leaves the spool only once the primary has accepted it or refused it for good.
 *  - It has the same Idempotency-Key each time, so posting it twice changes nothing.
 *  - Each model's requests are posted in order. One model's trouble does not stop the others'.
 *  - Drift counts are not added to a spool that is half full, so they never crowd out rows. */
#pragma once

#include "fitd/service/status.h"

typedef struct Forwarder Forwarder;

/* Without `primary_url` it sends nothing, and fails every batch of the log. */
Forwarder *forwarder_new(Service *service);

/* Measures the spool, and checks that the token can be read. */
bool forwarder_open(Forwarder *forwarder, Error *err);

/* Posting goes on between these two. Requests may be added at any time. */
void forwarder_start(Forwarder *forwarder);
void forwarder_stop(Forwarder *forwarder);

void forwarder_free(Forwarder *forwarder);

/* `counts` are in their stored form. */
void forwarder_add_drift(Forwarder *forwarder, const ModelRef *version, int64_t day, Text counts);
