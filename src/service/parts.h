/* The members of a Service, which the files of this folder share. */
#pragma once

#include "drift_keeper.h"
#include "failures.h"
#include "fitd/base/locked.h"
#include "fitd/base/pool.h"
#include "generations.h"
#include "logs.h"
#include "merger.h"
#include "performance.h"
#include "queue.h"
#include "replication.h"

enum { DATASET_LOCKS = 64 };

struct Service {
    ServiceConfig config;
    Store *store;
    Segments *segments;
    Generations *generations;
    Merger *merger;
    Registry *registry;
    DriftKeeper *drift;
    Forwarder *forwarder; /* NULL on a primary */
    Queue *queue;
    Pool *cleaner; /* merges segments, and erases rows that are no longer used */
    Failures *failures;
    Replication *replication;
    Logs *logs;
    RecentScores *recent_scores;

    /* Held while models or jobs change, from the checks, through the commit, until the registry and
     * the queue agree with the store. It is taken before their locks. Readers never take it. */
    pthread_mutex_t changes;
    pthread_cond_t job_changed; /* a job has ended, or its rows have been stored */

    /* A change to a data set holds the lock that its name hashes to. It holds it from
     * opening the old rows to its commit, so that no change in between is lost. */
    pthread_mutex_t dataset_locks[DATASET_LOCKS];

    /* The idempotency keys of the calls in progress. A key is held before any lock above. */
    GHashTable *held_keys;
    pthread_mutex_t keys_lock;
    pthread_cond_t key_released;

    void (*job_ended)(void *context);
    void *job_ended_context;
};

static inline pthread_mutex_t *dataset_lock(Service *service, const char *name)
{
    return &service->dataset_locks[g_str_hash(name) % DATASET_LOCKS];
}

/* Calls `job_ended`, if the service is running and has that hook. */
void service_announce_job_end(Service *service);

static inline IdempotencyRecord key_record(const IdempotencyClaim *claim, const char *reply)
{
    return (IdempotencyRecord){
        .key = claim->key, .fingerprint = claim->fingerprint, .reply = reply};
}

/* Fails with ERR_NOT_FOUND. */
bool no_such_model(const char *name, Error *err);

/* These apply keep-versions and keep-jobs. The caller holds the `changes` lock. */
void retention_prune_versions(Service *service, const char *model);
void retention_prune_jobs(Service *service);

/* Returns the space of what was pruned to the file system. The caller must not hold `changes`. */
void retention_free_space(Service *service);
