/* How the service is doing, for readiness checks and metrics. */
#pragma once

#include "fitd/service/models.h"

typedef struct {
    bool has_read_copy;    /* at any time since the start */
    bool copy_is_readable; /* at the latest poll */
    bool copy_is_damaged;  /* at the latest check that completed */
    double lag_seconds;    /* the age of the primary's heartbeat; NaN if the copy has none */
} ReplicaStatus;

/* Returns false on a primary. It never blocks. */
bool status_of_replica(const Service *service, ReplicaStatus *out);

/* What a replica has yet to send to its primary. */
typedef struct {
    double bytes;
    double age_seconds; /* of the oldest batch; 0 for none, and NaN if the spool cannot be read */
    double refused;     /* the batches that were dropped on the primary's word, since the start */
} SpoolStatus;

SpoolStatus status_of_spool(const Service *service);

/* Fails if a primary's files have been deleted, replaced or moved. It waits for no lock. */
bool status_check_files(const Service *service, Error *err);

typedef struct {
    const char *state;
    size_t count;
} JobCount;

/* Counts a primary's stored jobs by state. The array ends with an entry whose state is NULL. */
bool status_count_jobs(Service *service, Arena *arena, const JobCount **out, Error *err);

typedef struct {
    const char *model;
    bool failed, refused; /* as in OutcomeRecord */
} ModelOutcome;

/* How each model's latest training and promotion ended, on a primary. The array ends with an entry
 * whose model is NULL. */
bool status_list_outcomes(Service *service, Arena *arena, const ModelOutcome **out, Error *err);

typedef struct {
    ModelRef ref;
    LoadedModel loaded;
} ServedModel;

/* A ServedModel for each version in memory, the most recently used first. */
GArray *status_loaded_versions(Service *service);
