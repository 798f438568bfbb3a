/* The unfinished jobs, in memory, and the choice of when each starts. It knows nothing of the
 * store. A job is in one of these states:
 *
 *     waiting    for an earlier job of its model, for a slot or for memory
 *     running    in one of the `threads` slots, to its end
 *     on trial   running in the one extra slot, ahead of its turn
 *
 *     add --> waiting --> running --> ended
 *              |   ^        ^           ^
 *              v   |        |           |
 *             on trial -----+-----------+
 *
 * Nothing tells beforehand how long a job will take, so each one with little memory gets one trial.
 * A short job ends within it. A longer one goes on until its turn comes, unless it has had
 * TRIAL_MILLISECONDS of processor time and stands in another's way; then it is interrupted, and
 * starts afresh in its turn. A running job that others crowd out of memory also goes back to wait.
 *
 * Invariants:
 *  - The list is in order of arrival, and a job keeps its place in it until it ends.
 *  - Only the first job of a model is ever started.
 *  - Slots are given in that order. Only a job that waits for its model is passed over, so one that
 *    waits for memory is delayed by later jobs for at most one trial.
 *  - The memory of the started jobs fits the budget, unless there is only one.
 *  - A started job is freed only by its own thread. */
#pragma once

#include "fitd/base/progress.h"
#include "fitd/table/table.h"

typedef enum { PHASE_WAITING, PHASE_RUNNING, PHASE_ON_TRIAL } JobPhase;

typedef struct {
    int64_t id;
    char *model;
    char *request;
    int64_t generation;
    size_t memory;

    /* NULL and empty unless the rows are in memory. */
    Table *table;
    Warnings warnings;

    Monitor monitor;
    atomic_bool ended; /* its outcome is settled, even if its thread has yet to notice */

    /* The queue's own. */
    struct Queue *queue;
    JobPhase phase;
    bool tried; /* it has had its trial */
    bool alone; /* it was crowded out, and now has the whole budget */
} Job;

void job_free(Job *job);

typedef struct Queue Queue;

/* Runs a job on one of the queue's threads. False puts it back: to run in its turn if its monitor
 * was cancelled, and otherwise with no other job. */
typedef bool (*JobRunner)(void *context, Job *job);

/* The queue also makes the pool that serves parallel_for. */
Queue *queue_new(size_t threads, JobRunner run, void *context);
void queue_free(Queue *queue);

/* No job starts until queue_start. Stopping cancels the monitors of the running jobs, without
 * ending them, and waits for their threads. */
void queue_start(Queue *queue);
void queue_stop(Queue *queue);

size_t queue_length(Queue *queue);

/* Takes the job. If it cannot start at once its table is let go, so waiting costs no memory. */
void queue_add(Queue *queue, Job *job);

/* Ends and cancels the job with this id, or all of this model's; the other is 0 or NULL.
 * Returns the Jobs that had not started, which are now the caller's. */
GSList *queue_withdraw(Queue *queue, int64_t id, const char *model);

typedef struct {
    bool running;
    double progress;
    const char *stage; /* NULL until the work names one */
} JobStatus;

/* False if the job has ended. */
bool queue_status(Queue *queue, int64_t id, JobStatus *out);
