/* All that the daemon keeps: data sets, jobs and models, over one data folder.
 * Every function that takes a Service, here and in the neighbouring headers, is thread-safe. */
#pragma once

#include "fitd/base/error.h"
#include "fitd/base/patterns.h"
#include "fitd/base/text.h"

typedef struct Service Service;

typedef struct {
    const char *data_dir; /* created if absent; only one service may use it */
    size_t threads;       /* for computing, shared by all jobs */
    bool replica;         /* serve the copy of models.db that another program keeps in the folder */

    size_t max_queued_jobs; /* counting those that run; 0 for no limit */
    size_t keep_versions;   /* per model, besides older ones with an alias; 0 for all */
    size_t keep_jobs;       /* the finished jobs to keep; 0 for all */

    /* For a replica: where it sends its logged rows and drift counts. Each may be NULL. */
    const char *primary_url, *primary_token_file;
    size_t spool_limit; /* in bytes, on what waits to be sent */
} ServiceConfig;

/* Set the memory limit first. The service makes the lower-priority compute pool, gives it to
 * parallel_for and becomes the budget's reclaimer, so a process has one service at a time. */
bool service_open(const ServiceConfig *config, Service **out, Error *err);

/* Fails on a replica, which must not be asked about data sets or jobs, or to change a model. */
bool service_require_primary(const Service *service, Error *err);

/* Begins to run jobs, first those that the last run left unfinished. `job_ended`, which may be
 * NULL, is called on any thread after a job has ended, until service_stop returns. It must not
 * call the service. */
void service_start(Service *service, void (*job_ended)(void *context), void *context);

/* Interrupts the running jobs, which the next start runs again, and waits for their threads. */
void service_stop(Service *service);

/* Stops the service if it still runs. */
void service_free(Service *service);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Service, service_free)
