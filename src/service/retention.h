/* The settings keep-versions and keep-jobs. What cannot be deleted now is logged, and goes with the
 * next. */
#pragma once

#include "parts.h"

/* Call each under `changes`. */
void retention_prune_versions(Service *service, const char *model);
void retention_prune_jobs(Service *service);

/* Returns the space of what was pruned to the file system. Call it without `changes`. */
void retention_free_space(Service *service);
