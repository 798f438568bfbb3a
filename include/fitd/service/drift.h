/* The drift of the rows that versions have served. Days are counted from 1970, in UTC. */
#pragma once

#include "fitd/model/drift.h"
#include "fitd/service/models.h"

enum { DRIFT_KEPT_DAYS = 400, DRIFT_LISTED_DAYS = 30 };

static inline int64_t drift_today(void)
{
    return g_get_real_time() / G_TIME_SPAN_DAY;
}

typedef struct {
    int64_t first, last; /* both included */
} DriftPeriod;

/* Writes the members `rows`, `features`, `prediction` and `days`, for a model that has drift. They
 * are about the period or, if that is NULL, the latest rows and the last DRIFT_LISTED_DAYS. */
bool drift_write(Service *service, const char *name, const LoadedModel *loaded,
                 const DriftPeriod *period, Writer *out, uint64_t *rows, Error *err);

/* Adds counts that a replica made on a day, given in their stored form. A repeat adds nothing. */
bool drift_add_counts(Service *service, const char *name, const LoadedModel *loaded, int64_t day,
                      Text stored, const IdempotencyClaim *claim, Error *err);

typedef struct {
    const char *model;
    int64_t version;
    DriftSummary summary;
} VersionDrift;

/* Summarises the latest rows of the versions that are in use, the last served first. Those are the
 * versions that have an alias, or have served within the hour. It loads no model. */
bool drift_list_versions(Service *service, Arena *arena, VersionDrift **out, size_t *count,
                         Error *err);
