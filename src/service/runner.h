/* A job's life, from its acceptance to its end. This is the side of the store, whose record of a
 * job is in one of five states. queue.h has the side of the scheduler, which decides when an
 * unfinished job runs.
 *
 *     submit --> queued <--> running --> succeeded
 *                  |            |
 *                  +------------+------> failed or cancelled
 *
 * submit.c stores the rows and then the queued job, and hands the job to the queue. runner_run
 * marks it as running and counts an attempt, whether the queue gave it a regular slot or a trial.
 * The job goes back to queued in these cases:
 *
 *  - The queue interrupts it, because its trial is over or the daemon is stopping. The attempt
 *    is not counted.
 *  - It runs out of memory only because of other work. The attempt is not counted, and the queue
 *    next runs it with no other job.
 *  - The daemon dies. runner_recover queues it at the next start, and the attempt counts.
 *
 * Each time, it is planned again from its stored request and rows. It ends in one of these ways:
 *
 *     succeeded   publish.c stores its version, its state and any move of `live` together.
 *     failed      Training or publishing gave an error, or the daemon died in each of
 *                 MAX_ATTEMPTS runs. If the store refuses the failure, failures.h keeps it.
 *     cancelled   The job is cancelled, or its model is deleted. The store is changed first, and
 *                 then queue_withdraw stops the job.
 *
 * While its caller waits, a job may start before its rows are stored. Its generation is then 0, and
 * submit.c does not return until the job has ended or has been given its rows. If the daemon dies
 * first, the job was never acknowledged, and runner_recover fails it.
 *
 * Invariants:
 *
 *  - A job ends once: its outcome is stored and Job.ended is set under the service's `changes`
 *    lock, and the store refuses a second outcome.
 *  - A job holds the generation of its rows until it has ended and its thread has stopped.
 *  - Job.generation changes only from 0, under `changes`, and before the job has ended.
 *  - Users see a job as unfinished until Job.ended is set, by when its model can serve. */
#pragma once

#include "parts.h"

/* Makes a Job for the queue, and holds the generation of its rows. */
Job *runner_new_job(Service *service, const JobRecord *record);

/* Records the stored rows of a job that started without them, and holds them. Like runner_fail, it
 * does nothing if the job has ended. The caller of each must not hold `changes`. */
bool runner_give_rows(Service *service, Job *job, int64_t generation, Error *err);
void runner_fail(Service *service, const Job *job, const Error *failure);

/* Queues the jobs that the last run left unfinished. */
bool runner_recover(Service *service, Error *err);

/* A JobRunner, with the Service as its context. */
bool runner_run(void *context, Job *job);

/* Frees the jobs that queue_withdraw returned, and releases their rows. The caller must not hold
 * the service's `changes` lock. */
void runner_dismiss(Service *service, GSList *withdrawn);
