/* Applies the settings keep-versions and keep-jobs. A failure to delete is only logged, since
 * the next pruning tries again. */
#pragma once

#include "parts.h"

/* The caller holds the service's `changes` lock. */
void retention_prune_versions(Service *service, const char *model);
void retention_prune_jobs(Service *service);

/* Returns the space of what was pruned to the file system. The caller must not hold `changes`. */
void retention_free_space(Service *service);
