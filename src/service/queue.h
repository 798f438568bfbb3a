/* The scheduler: it holds the unfinished jobs in memory, and decides when each starts. It knows
 * nothing of the store. There are `threads` regular slots, and one extra slot for trials. A job
 * is in one of three phases:
 *
 *     waiting    It needs an earlier job of its model to end, a free slot, or memory.
 *     running    It has a regular slot.
 *     on trial   It runs in the extra slot, ahead of its turn.
 *
 *     add --> waiting <--> running ----> ended
 *                ^            ^            ^
 *                v            |            |
 *             on trial -------+------------+
 *
 * Trials keep short jobs from waiting behind long ones. A job's duration is not known in
 * advance, so each job that needs little memory may have one trial, and a short job ends within
 * it. A longer job goes on in the extra slot, and moves to a regular one when its turn comes.
 * But if it has used TRIAL_MILLISECONDS of processor time and another job needs its slot or its
 * memory, it is interrupted, and later starts again from the beginning.
 *
 * Callers share the slots. A free slot goes to the caller who holds the fewest, and among those to
 * the one who was last given a slot the longest ago. Callers also take turns at the extra slot.
 *
 * A job that runs out of memory only because of other work also goes back to waiting, and then
 * runs with no other job. queue_withdraw ends a job in any phase.
 *
 * Invariants:
 *  - The list of jobs is in order of arrival, and a job keeps its place until it ends.
 *  - Of each model's jobs, only the first is ever started.
 *  - A caller's jobs get regular slots in order of arrival, passing over only those that wait for
 *    their model.
 *  - While the job whose turn it is waits for memory, no other gets a regular slot. So smaller jobs
 *    cannot starve it.
 *  - The started jobs' estimates of memory fit in the budget together, unless only one is
 *    started.
 *  - A started job is removed only by the thread that runs it. */
#pragma once

#include "fitd/model/train.h"

typedef enum { PHASE_WAITING, PHASE_RUNNING, PHASE_ON_TRIAL } JobPhase;

typedef struct {
    int64_t id;
    char *model;
    char *caller;       /* NULL without tokens */
    char *request;      /* the recipe, as JSON */
    int64_t generation; /* the id of its stored table, or 0 until it has one; see runner.h */
    size_t memory;      /* the estimate of its peak, in bytes */

    Training *training; /* NULL unless its plan, with its rows, is in memory */

    ProgressMonitor monitor;
    atomic_bool ended; /* its outcome is decided, though its thread may still be running */

    /* Only the queue changes these. */
    struct Queue *queue;
    struct CallerUsage *usage;
    JobPhase phase;
    bool had_trial;
    bool runs_alone; /* other work left it too little memory, so it now runs with no other job */
} Job;

Job *job_new(void);
static inline Job *job_ref(Job *job)
{
    return g_atomic_rc_box_acquire(job);
}
void job_unref(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_unref)

/* How the log names a job: "job 7", or with tokens "job 7 of growth". */
#define JOB_FORMAT "job %" G_GINT64_FORMAT "%s%s"
#define JOB_ARGS(job) (job)->id, (job)->caller ? " of " : "", (job)->caller ? (job)->caller : ""

typedef struct Queue Queue;

/* Runs a job on one of the queue's threads, and returns whether it has ended. If not, the job
 * waits again: for its turn if its monitor was cancelled, and otherwise until it can run with no
 * other job. */
typedef bool (*JobRunner)(void *context, Job *job);

/* The queue also makes the pool that serves parallel_for. */
Queue *queue_new(size_t threads, JobRunner run, void *context);
void queue_free(Queue *queue);

/* No job starts until queue_start. Stopping cancels the monitors of the running jobs, without
 * ending them, and waits for their threads. */
void queue_start(Queue *queue);
void queue_stop(Queue *queue);

/* The number of this caller's jobs. */
size_t queue_length(Queue *queue, const char *caller);

/* Takes ownership of the job. If the job cannot start at once its plan is released, so that
 * waiting costs no memory. */
void queue_add(Queue *queue, Job *job);

/* Ends and cancels the job with this id, or all of this model's; the other is 0 or NULL.
 * Returns the Jobs that had not started, which are now the caller's. */
GSList *queue_withdraw(Queue *queue, int64_t id, const char *model);

typedef struct {
    bool running;
    double progress;
    const char *stage; /* NULL until the work names one */
} JobStatus;

/* Returns false if the job has ended. */
bool queue_status(Queue *queue, int64_t id, JobStatus *out);
