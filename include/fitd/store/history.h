/* models.db: what happened to each model. The transaction that makes a change also stores its
 * event. Events outlive their versions, jobs and model; the newest 10,000 of each name are kept. */
#pragma once

#include "fitd/base/attribution.h"
#include "fitd/store/store.h"

typedef struct {
    const char *model;
    const char *event; /* one of the names that docs/api.md lists, such as "promoted" */
    int64_t version;   /* 0 for none */
    Attribution by;
    int64_t job;              /* 0 for none */
    const char *alias;        /* the one that changed, or NULL */
    int64_t previous_version; /* that the alias named before, or 0 */
    const char *time;         /* set in records that are read */
} EventRecord;

/* Lists the model's EventRecords, newest first. */
bool store_list_events(Store *store, const char *model, Page page, Arena *arena, Listing *out,
                       Error *err);

typedef struct {
    const char *model;
    bool failed; /* of its jobs that were not cancelled, the latest failed */

    /* A version was refused and still exists, and live has not been set since. */
    bool refused;
} OutcomeRecord;

/* Lists an OutcomeRecord for each model, and for each other name whose job failed in the last
 * week. It is for a primary only. */
bool store_list_outcomes(Store *store, Arena *arena, Listing *out, Error *err);
