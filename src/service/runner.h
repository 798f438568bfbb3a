/* A job's life after it is accepted: its run, and each way in which it can end. */
#pragma once

#include "fitd/store/jobs.h"
#include "parts.h"

/* A job for the queue. Its generation is held until it ends. */
Job *runner_new_job(Service *service, const JobRecord *record);

/* Queues the jobs that the last run left unfinished. */
bool runner_recover(Service *service, Error *err);

/* A JobRunner, with the Service as its context. */
bool runner_run(void *context, Job *job);

/* Disposes of what queue_withdraw returned. Call it without `changes`. */
void runner_dismiss(Service *service, GSList *withdrawn);
