/* A loop lives on its caller's stack and is listed in the pool while it has indices to give out.
 * Idle threads join it, and the caller waits only for those that did, so a loop never waits for a
 * busy pool and nesting cannot deadlock. */
#include "fitd/base/pool.h"

#include "fitd/base/budget.h"
#include "fitd/base/cancellation.h"
#include "fitd/base/locked.h"
#include "fitd/base/thread.h"

#include <sched.h>
#include <stdint.h>
#include <sys/resource.h>
#include <unistd.h>

/* Solvers run short loops back to back, and waking a thread costs more than such a loop. So a
 * thread that has just worked on a loop spins for this long, waiting for the next, before it
 * sleeps. */
enum { SPIN_MICROSECONDS = 200 };

typedef struct {
    void (*run)(void *context);
    void *context;
} PoolTask;

typedef struct ParallelLoop {
    struct ParallelLoop *older;
    LoopBody body;
    void *context;
    const atomic_bool *cancelled; /* the caller's flag */
    size_t count;
    atomic_size_t next;
    size_t lanes;          /* given out so far */
    atomic_size_t helpers; /* still at work */
    size_t failed_index;
    Error *err;
    MemoryAccount *account; /* the caller's */
} ParallelLoop;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived, helper_left;
    atomic_size_t arrivals; /* changes whenever work comes */
    GQueue tasks;
    ParallelLoop *loops;
    size_t awake;    /* of its threads */
    size_t external; /* other threads that count as its own; see pool_enter */
    bool closing;
    const char *name;
    int niceness;
    size_t size;
    pthread_t threads[];
};

static Pool *compute;

/* Spins until `value` differs from `from`, or for SPIN_MICROSECONDS at most. */
static void spin_until_changed(const atomic_size_t *value, size_t from)
{
    int64_t deadline = g_get_monotonic_time() + SPIN_MICROSECONDS;
    while (*value == from && g_get_monotonic_time() < deadline)
        sched_yield();
}

static void run_indices(Pool *pool, ParallelLoop *loop, size_t lane)
{
    Error error;
    MemoryAccount *own = budget_charge_to(loop->account);
    for (size_t index; (index = loop->next++) < loop->count;) {
        if (cancellation_check(&error) && loop->body(loop->context, index, lane, &error))
            continue;
        loop->next = loop->count;
        LOCK_SCOPE(&pool->lock);
        if (index < loop->failed_index) {
            loop->failed_index = index;
            *loop->err = error;
        }
    }
    budget_charge_to(own);
}

/* Each of these is called with the lock held, and returns whether it found work. */
static bool run_task(Pool *pool)
{
    g_autofree PoolTask *task = g_queue_pop_head(&pool->tasks);
    if (!task)
        return false;
    pthread_mutex_unlock(&pool->lock);
    task->run(task->context);
    pthread_mutex_lock(&pool->lock);
    return true;
}

static bool help_loop(Pool *pool)
{
    ParallelLoop *loop = pool->loops;
    while (loop && (loop->next >= loop->count || loop->lanes == pool->size))
        loop = loop->older;
    if (!loop)
        return false;
    size_t lane = loop->lanes++;
    loop->helpers++;
    pthread_mutex_unlock(&pool->lock);
    cancellation_watch(loop->cancelled);
    run_indices(pool, loop, lane);
    cancellation_watch(NULL);
    pthread_mutex_lock(&pool->lock);
    loop->helpers--;
    pthread_cond_broadcast(&pool->helper_left);
    return true;
}

static void *work(void *argument)
{
    Pool *pool = argument;
    pthread_setname_np(pthread_self(), pool->name);
    if (pool->niceness > 0) /* on Linux, priority belongs to the thread */
        setpriority(PRIO_PROCESS, (id_t)gettid(), getpriority(PRIO_PROCESS, 0) + pool->niceness);

    pthread_mutex_lock(&pool->lock);
    pool->awake++;
    for (bool helped = false;;) {
        if (run_task(pool))
            continue;
        bool has_core = pool->awake + pool->external <= pool->size;
        if (has_core && help_loop(pool)) {
            helped = true;
        } else if (pool->closing) {
            break;
        } else if (has_core && helped) {
            size_t arrivals = pool->arrivals;
            pthread_mutex_unlock(&pool->lock);
            spin_until_changed(&pool->arrivals, arrivals);
            pthread_mutex_lock(&pool->lock);
            helped = pool->arrivals != arrivals;
        } else {
            pool->awake--;
            pthread_cond_wait(&pool->work_arrived, &pool->lock);
            pool->awake++;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

Pool *pool_new(const char *name, size_t threads, int niceness)
{
    Pool *pool = g_malloc0(sizeof *pool + threads * sizeof(pthread_t));
    pool->name = name;
    pool->niceness = niceness;
    pool->size = threads;
    for (size_t i = 0; i < threads; i++)
        pool->threads[i] = thread_start(work, pool);
    return pool;
}

void pool_submit(Pool *pool, void (*task)(void *context), void *context)
{
    PoolTask *entry = g_memdup2(&(PoolTask){task, context}, sizeof *entry);
    LOCK_SCOPE(&pool->lock);
    g_queue_push_tail(&pool->tasks, entry);
    pool->arrivals++;
    pthread_cond_signal(&pool->work_arrived);
}

void pool_enter(Pool *pool)
{
    LOCK_SCOPE(&pool->lock);
    pool->external++;
}

void pool_leave(Pool *pool)
{
    LOCK_SCOPE(&pool->lock);
    pool->external--;
    pthread_cond_signal(&pool->work_arrived);
}

void pool_free(Pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->size; i++)
        pthread_join(pool->threads[i], NULL);
    g_free(pool);
}

void parallel_use(Pool *pool)
{
    compute = pool;
}

size_t parallel_lanes(void)
{
    return compute ? compute->size : 1;
}

static void publish_loop(Pool *pool, ParallelLoop *loop)
{
    LOCK_SCOPE(&pool->lock);
    loop->older = pool->loops;
    pool->loops = loop;
    pool->arrivals++;
    for (size_t busy = pool->awake + pool->external; busy < pool->size; busy++)
        pthread_cond_signal(&pool->work_arrived);
}

static void withdraw_loop(Pool *pool, ParallelLoop *loop)
{
    size_t helpers = loop->helpers;
    if (helpers > 0)
        spin_until_changed(&loop->helpers, helpers);
    LOCK_SCOPE(&pool->lock);
    ParallelLoop **link = &pool->loops;
    while (*link != loop)
        link = &(*link)->older;
    *link = loop->older;
    while (loop->helpers > 0)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
}

bool parallel_for(size_t count, LoopBody body, void *context, Error *err)
{
    if (count <= 1 || parallel_lanes() == 1) {
        for (size_t index = 0; index < count; index++)
            TRY(cancellation_check(err) && body(context, index, 0, err));
        return true;
    }
    ParallelLoop loop = {.body = body,
                         .context = context,
                         .cancelled = cancellation_flag(),
                         .count = count,
                         .lanes = 1,
                         .failed_index = SIZE_MAX,
                         .err = err,
                         .account = budget_account()};
    publish_loop(compute, &loop);
    run_indices(compute, &loop, 0);
    withdraw_loop(compute, &loop);
    return loop.failed_index == SIZE_MAX;
}
