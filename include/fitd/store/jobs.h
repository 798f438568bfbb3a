/* models.db: training jobs. They share a file with the versions so that a job's success, its
 * version and the move of `live` are one transaction. */
#pragma once

#include "fitd/store/models.h"

typedef enum {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_SUCCEEDED,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_STATES
} JobState;

/* The states' names in the database and the API. */
extern const char *const job_state_names[JOB_STATES];

typedef struct {
    int64_t id;
    const char *model;
    const char *caller;  /* who submitted it; NULL without tokens */
    const char *tags;    /* for its version; NULL stores none */
    const char *request; /* a JSON object */
    int64_t generation;  /* of its rows, in datasets.db; 0 if they are not stored */
    int64_t memory;      /* the bytes that it should need */
    JobState state;
    int64_t attempts;

    /* These are set once the job has succeeded. */
    int64_t version;
    const char *summary;      /* the version's, or NULL if that has been deleted */
    const char *version_tags; /* as they are now */
    bool promoted;
    const char *promotion; /* why it was promoted or not */

    const char *error; /* a JSON object, once it has failed or been cancelled */
    const char *created, *started, *finished;
    IdempotencyRecord key; /* stored with it, if it has a key; never read back */
} JobRecord;

/* Queues a job with the record's model, caller, tags, request, generation, memory and key. */
bool store_add_job(Store *store, const JobRecord *record, int64_t *id, Error *err);
bool store_set_job_generation(Store *store, int64_t id, int64_t generation, Error *err);

/* The first marks a queued job as running, and counts an attempt. The second undoes both. */
bool store_begin_job(Store *store, int64_t id, Error *err);
bool store_requeue_job(Store *store, int64_t id, Error *err);

/* Ends an unfinished job as JOB_FAILED or JOB_CANCELLED. */
bool store_abandon_job(Store *store, int64_t id, JobState state, const char *error, Error *err);

/* Ends a running job and gives its model the next version; a promoted one becomes `live`. The
 * version's caller and tags are the job's, and not those of `added`. */
bool store_succeed_job(Store *store, int64_t id, const AddedVersion *added, int64_t *version,
                       Error *err);

/* Queues again the jobs that a crash left running. A job that has already had `attempts`
 * attempts fails with `error` instead. Lists the JobRecords of all unfinished jobs, oldest
 * first. */
bool store_recover_jobs(Store *store, int64_t attempts, const char *error, Arena *arena,
                        Listing *out, Error *err);

bool store_count_jobs(Store *store, size_t counts[JOB_STATES], Error *err);

/* Deletes all finished jobs except the `keep` that finished last. */
bool store_prune_jobs(Store *store, size_t keep, Error *err);

/* Sets `out` to NULL if there is no such job. */
bool store_find_job(Store *store, int64_t id, Arena *arena, const JobRecord **out, Error *err);

/* Lists one model's JobRecords, newest first, or those of all models if `model` is NULL. Models
 * outside the patterns are left out. */
bool store_list_jobs(Store *store, const char *model, NamePatterns patterns, Page page,
                     Arena *arena, Listing *out, Error *err);
