#include "queue.h"

#include "fitd/base/budget.h"
#include "fitd/base/locked.h"
#include "fitd/base/pool.h"
#include "fitd/base/thread.h"

#include <time.h>

enum {
    COMPUTE_NICENESS = 10, /* predictions come before training when the two compete for a core */
    TRIAL_MILLISECONDS = 100,
    TRIAL_CHECK_MILLISECONDS = 10,
    MAX_TRIAL_MEMORY = 64 << 20,
    TRIAL_BUDGET_DIVISOR = 8, /* a trial may use at most this fraction, 1/8, of the budget */
};

typedef struct {
    Job *job;       /* NULL if the slot is free */
    bool contested; /* another job waits for the slot, or for the memory in it */

    /* The processor clock of the job's thread, once that has begun. Unlike wall time, processor
     * time does not depend on the machine's load. */
    bool timed;
    clockid_t clock;
    int64_t began;
} TrialSlot;

/* One caller's use of the slots. */
typedef struct CallerUsage {
    size_t running;
    uint64_t last_run, last_trial; /* the queue's count of starts at the time; 0 for never */
} CallerUsage;

struct Queue {
    Pool *runners; /* a thread for each slot */
    Pool *helpers; /* work on the cores that the runners leave idle */
    pthread_t timer;
    size_t threads;
    JobRunner run;
    void *context;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool may_start_jobs, closing;
    GQueue jobs;
    GHashTable *usages; /* a CallerUsage for each caller's name */
    uint64_t starts;
    size_t running, running_memory;
    TrialSlot trial;
};

static void job_free_plan(Job *job)
{
    g_clear_pointer(&job->training, training_free);
}

Job *job_new(void)
{
    return g_atomic_rc_box_new0(Job);
}

static void job_clear(void *context)
{
    Job *job = context;
    job_free_plan(job);
    g_free(job->model);
    g_free(job->caller);
    g_free(job->request);
}

void job_unref(Job *job)
{
    g_atomic_rc_box_release_full(job, job_clear);
}

static int64_t milliseconds_on(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Interrupts a contested trial when its time is up. */
static void *time_trials(void *context)
{
    Queue *queue = context;
    const TrialSlot *trial = &queue->trial;
    LOCK_SCOPE(&queue->lock);
    while (!queue->closing) {
        if (!trial->contested) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        if (trial->timed && milliseconds_on(trial->clock) - trial->began >= TRIAL_MILLISECONDS)
            trial->job->monitor.cancelled = true;
        pthread_mutex_unlock(&queue->lock);
        g_usleep(TRIAL_CHECK_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
        pthread_mutex_lock(&queue->lock);
    }
    return NULL;
}

Queue *queue_new(size_t threads, JobRunner run, void *context)
{
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){
        .runners = pool_new("job", threads + 1, COMPUTE_NICENESS),
        .helpers = pool_new("compute", threads, COMPUTE_NICENESS),
        .threads = threads,
        .run = run,
        .context = context,
        .usages = g_hash_table_new_full(string_hash, g_str_equal, g_free, g_free),
    };
    queue->timer = thread_start(time_trials, queue);
    parallel_use(queue->helpers);
    return queue;
}

void queue_free(Queue *queue)
{
    queue_stop(queue);
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    pthread_join(queue->timer, NULL);
    parallel_use(NULL);
    pool_free(queue->runners);
    pool_free(queue->helpers);
    g_queue_clear_full(&queue->jobs, (GDestroyNotify)job_unref);
    g_hash_table_unref(queue->usages);
    g_free(queue);
}

/* The caller of each function from here to put_back holds the queue's lock. */
static CallerUsage *usage_of(Queue *queue, const char *caller)
{
    const char *name = caller ? caller : "";
    CallerUsage *usage = g_hash_table_lookup(queue->usages, name);
    if (!usage) {
        usage = g_new0(CallerUsage, 1);
        g_hash_table_insert(queue->usages, g_strdup(name), usage);
    }
    return usage;
}

static void set_phase(Queue *queue, Job *job, JobPhase phase)
{
    if (job->phase == PHASE_ON_TRIAL)
        queue->trial = (TrialSlot){0};
    if (job->phase == PHASE_RUNNING) {
        job->usage->running--;
        queue->running--;
        queue->running_memory -= job->memory;
    }
    job->phase = phase;
    if (phase == PHASE_ON_TRIAL) {
        queue->trial.job = job;
        job->had_trial = true;
        job->usage->last_trial = ++queue->starts;
    }
    if (phase == PHASE_RUNNING) {
        job->usage->running++;
        job->usage->last_run = ++queue->starts;
        queue->running++;
        queue->running_memory += job->memory;
    }
}

static void run_task(void *context);

static void start(Queue *queue, Job *job, JobPhase phase)
{
    if (job->phase == PHASE_WAITING)
        pool_submit(queue->runners, run_task, job);
    set_phase(queue, job, phase);
}

static bool fits_beside_running(const Queue *queue, size_t memory)
{
    return queue->running_memory + memory <= budget_unreserved();
}

/* Starts the job in a regular slot if it fits. With no other job started it always fits, so a
 * job that is too large fails instead of waiting for ever. */
static bool take_slot(Queue *queue, Job *job)
{
    const Job *on_trial = queue->trial.job;
    if (queue->running == queue->threads ||
        (queue->running > 0 && !fits_beside_running(queue, job->memory)))
        return false;
    if (on_trial && on_trial != job &&
        !fits_beside_running(queue, job->memory + on_trial->memory)) {
        queue->trial.contested = true;
        return false;
    }
    start(queue, job, PHASE_RUNNING);
    return true;
}

static bool may_have_trial(const Queue *queue, const Job *job)
{
    return !job->had_trial && fits_beside_running(queue, job->memory) &&
           job->memory <= MIN(MAX_TRIAL_MEMORY, budget_unreserved() / TRIAL_BUDGET_DIVISOR);
}

/* The jobs that lack a regular slot and wait for no other job, in order of arrival. */
static GPtrArray *ready_jobs(const Queue *queue)
{
    g_autoptr(GHashTable) models = g_hash_table_new(string_hash, g_str_equal);
    GPtrArray *ready = g_ptr_array_new();
    for (GList *link = queue->jobs.head; link && queue->may_start_jobs; link = link->next) {
        Job *job = link->data;
        if (g_hash_table_add(models, job->model) && job->phase != PHASE_RUNNING)
            g_ptr_array_add(ready, job);
    }
    return ready;
}

/* The job whose turn it is for a regular slot, or NULL. */
static Job *next_to_run(const GPtrArray *ready)
{
    Job *next = NULL;
    for (size_t i = 0; i < ready->len; i++) {
        Job *job = ready->pdata[i];
        const CallerUsage *usage = job->usage;
        if (!next || usage->running < next->usage->running ||
            (usage->running == next->usage->running && usage->last_run < next->usage->last_run))
            next = job;
    }
    return next;
}

/* The smallest job of the caller whose turn it is for a trial, or NULL. Ties go to the newest. */
static Job *next_to_try(const Queue *queue, const GPtrArray *ready)
{
    Job *next = NULL;
    for (size_t i = 0; i < ready->len; i++) {
        Job *job = ready->pdata[i];
        uint64_t last = job->usage->last_trial;
        if (may_have_trial(queue, job) &&
            (!next || last < next->usage->last_trial ||
             (last == next->usage->last_trial && job->memory <= next->memory)))
            next = job;
    }
    return next;
}

static void start_jobs(Queue *queue)
{
    g_autoptr(GPtrArray) ready = ready_jobs(queue);
    queue->trial.contested = false;
    for (Job *job; (job = next_to_run(ready)) && take_slot(queue, job);)
        g_ptr_array_remove(ready, job);
    Job *next = next_to_try(queue, ready);
    if (next && queue->trial.job)
        queue->trial.contested = true;
    else if (next)
        start(queue, next, PHASE_ON_TRIAL);
    pthread_cond_broadcast(&queue->changed);
}

static void put_back(Queue *queue, Job *job)
{
    set_phase(queue, job, PHASE_WAITING);
    if (!job->monitor.cancelled) {
        job->runs_alone = true;
        /* An estimate above the budget keeps every other job from starting beside it. */
        job->memory = budget_unreserved() + 1;
    }
    job->monitor.cancelled = false;
}

static void begin_timing(Queue *queue, const Job *job)
{
    TrialSlot *trial = &queue->trial;
    LOCK_SCOPE(&queue->lock);
    if (trial->job == job && pthread_getcpuclockid(pthread_self(), &trial->clock) == 0) {
        trial->timed = true;
        trial->began = milliseconds_on(trial->clock);
    }
}

static void run_task(void *context)
{
    Job *job = context;
    Queue *queue = job->queue;
    begin_timing(queue, job);
    pool_enter(queue->helpers);
    bool done = queue->run(queue->context, job);
    job_free_plan(job);
    pool_leave(queue->helpers);

    LOCK_SCOPE(&queue->lock);
    if (done) {
        set_phase(queue, job, PHASE_WAITING);
        g_queue_remove(&queue->jobs, job);
        job_unref(job);
    } else if (job->ended) { /* it was withdrawn just now; run it again only to clean up */
        job->runs_alone = true;
        pool_submit(queue->runners, run_task, job);
    } else {
        put_back(queue, job);
    }
    start_jobs(queue);
}

void queue_start(Queue *queue)
{
    LOCK_SCOPE(&queue->lock);
    queue->may_start_jobs = true;
    start_jobs(queue);
}

void queue_stop(Queue *queue)
{
    LOCK_SCOPE(&queue->lock);
    queue->may_start_jobs = false;
    for (GList *link = queue->jobs.head; link; link = link->next) {
        Job *job = link->data;
        if (job->phase != PHASE_WAITING)
            job->monitor.cancelled = true;
    }
    while (queue->running > 0 || queue->trial.job)
        pthread_cond_wait(&queue->changed, &queue->lock);
}

size_t queue_length(Queue *queue, const char *caller)
{
    LOCK_SCOPE(&queue->lock);
    size_t count = 0;
    for (const GList *link = queue->jobs.head; link; link = link->next)
        count += g_strcmp0(((const Job *)link->data)->caller, caller) == 0;
    return count;
}

void queue_add(Queue *queue, Job *job)
{
    LOCK_SCOPE(&queue->lock);
    job->queue = queue;
    job->usage = usage_of(queue, job->caller);
    g_queue_push_tail(&queue->jobs, job);
    start_jobs(queue);
    if (job->phase == PHASE_WAITING)
        job_free_plan(job);
}

GSList *queue_withdraw(Queue *queue, int64_t id, const char *model)
{
    LOCK_SCOPE(&queue->lock);
    GSList *withdrawn = NULL;
    for (GList *link = queue->jobs.head, *next; link; link = next) {
        Job *job = link->data;
        next = link->next;
        if (model ? !g_str_equal(job->model, model) : job->id != id)
            continue;
        job->ended = true;
        job->monitor.cancelled = true;
        if (job->phase == PHASE_WAITING) {
            withdrawn = g_slist_prepend(withdrawn, job);
            g_queue_delete_link(&queue->jobs, link);
        }
    }
    start_jobs(queue);
    return withdrawn;
}

bool queue_status(Queue *queue, int64_t id, JobStatus *out)
{
    LOCK_SCOPE(&queue->lock);
    for (const GList *link = queue->jobs.head; link; link = link->next) {
        const Job *job = link->data;
        if (job->id == id && !job->ended) {
            *out =
                (JobStatus){job->phase != PHASE_WAITING, job->monitor.fraction, job->monitor.stage};
            return true;
        }
    }
    return false;
}
