/* What a Service is made of. */
#pragma once

#include "failures.h"
#include "fitd/base/locked.h"
#include "fitd/base/pool.h"
#include "fitd/service/idempotency.h"
#include "fitd/store/idempotency.h"
#include "generations.h"
#include "queue.h"
#include "registry.h"
#include "replication.h"

enum { DATASET_LOCKS = 64 };

struct Service {
    ServiceConfig config;
    Store *store;
    Generations *generations;
    Registry *registry;
    Queue *queue;
    Pool *cleaner; /* deletes what ended jobs leave */
    Failures *failures;
    Replication *replication;

    /* Held while models or jobs change, from the checks, through the commit, until the registry
     * and the queue agree with the store. It is taken before their locks, and by no reader. */
    pthread_mutex_t changes;

    /* The one that a data set's name hashes to is held while that data set changes. An append holds
     * it from reading the old rows to storing the new, so no change is lost in between. */
    pthread_mutex_t dataset_locks[DATASET_LOCKS];

    /* The idempotency keys of the calls in progress. A key is held before any lock above. */
    GHashTable *held_keys;
    pthread_mutex_t keys_lock;
    pthread_cond_t key_released;

    void (*job_ended)(void *context);
    void *job_ended_context;
};

/* Calls the hook, if the service runs and has one. */
void service_announce_job_end(Service *service);

static inline KeyRecord key_record(const KeyClaim *claim, const char *reply)
{
    return (KeyRecord){.key = claim->key, .fingerprint = claim->fingerprint, .reply = reply};
}

static inline Slice slice_of(Page page)
{
    return (Slice){page.limit, page.offset};
}
