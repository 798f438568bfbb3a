/* Stores the failures of jobs. If the store refuses one, as on a full disk, it is kept in memory
 * and retried. Otherwise the job would still be unfinished in the store. It would run at the next
 * start, and its version could displace a newer one. */
#pragma once

#include "fitd/store/jobs.h"

typedef struct Failures Failures;

Failures *failures_new(Store *store);
void failures_free(Failures *failures);

/* The caller of each must hold the service's `changes` lock. */
void failures_add(Failures *failures, int64_t job, const Error *failure);
void failures_retry(Failures *failures);

/* Whether the store once refused this job's failure, so that its record may lack it.
 * Safe from any thread. */
bool failures_find_unstored(Failures *failures, int64_t job, Error *out);

/* Returns an error as the JSON that a job's record stores, or NULL on failure. The result belongs
 * to the arena. */
const char *failure_json(const Error *failure, Arena *arena, Error *err);
