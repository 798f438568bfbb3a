#include "workers.h"

#include "dispatcher.h"
#include "fitd/base/locked.h"
#include "fitd/base/pool.h"

static const struct {
    const char *name;
    size_t divisor; /* of the number of threads */
    int niceness;
} tier_kinds[TIERS] = {
    [TIER_CONTROL] = {"http-control", 1, 0},      [TIER_SMALL_READS] = {"http-read", 1, 0},
    [TIER_SMALL_CHANGES] = {"http-change", 2, 0}, [TIER_MEDIUM] = {"http-medium", 2, 5},
    [TIER_LARGE] = {"http-large", 2, 10},
};

typedef struct Tier {
    TierKind kind;
    Pool *pool; /* gets a task for each call, and the task chooses which call to run */

    pthread_mutex_t lock;
    GQueue by_age;
    GSequence *by_size;
    bool oldest_is_next;
} Tier;

struct Workers {
    Tier tiers[TIERS];
};

Workers *workers_new(size_t threads)
{
    Workers *workers = g_new(Workers, 1);
    for (TierKind kind = 0; kind < TIERS; kind++) {
        size_t size = MAX(threads / tier_kinds[kind].divisor, 1);
        workers->tiers[kind] = (Tier){
            .kind = kind,
            .pool = pool_new(tier_kinds[kind].name, size, tier_kinds[kind].niceness),
            .by_size = g_sequence_new(NULL),
        };
    }
    return workers;
}

void workers_free(Workers *workers)
{
    for (Tier *tier = workers->tiers; tier < workers->tiers + TIERS; tier++) {
        pool_free(tier->pool);
        g_sequence_free(tier->by_size);
    }
    g_free(workers);
}

/* The caller holds the tier's lock. */
static void dequeue(Tier *tier, Call *call)
{
    g_queue_unlink(&tier->by_age, &call->link);
    g_sequence_remove(g_steal_pointer(&call->by_size_iter));
}

static Call *take_next(Tier *tier)
{
    LOCK_SCOPE(&tier->lock);
    if (g_queue_is_empty(&tier->by_age))
        return NULL;
    Call *call = tier->oldest_is_next ? g_queue_peek_head(&tier->by_age)
                                      : g_sequence_get(g_sequence_get_begin_iter(tier->by_size));
    tier->oldest_is_next = !tier->oldest_is_next;
    dequeue(tier, call);
    return call;
}

static void run_task(void *context)
{
    Tier *tier = context;
    Call *call = take_next(tier);
    if (!call)
        return; /* a call was withdrawn, and left this task with nothing to do */
    while (call->next && !call->waiting && call_tier(call) == tier->kind) {
        call_run_on_worker(call);
        if (call->spool.spooled)
            break; /* a stream that is written to a file also queues again for each part */
    }
    inbox_post(&call->dispatcher->returned, &call->link);
}

static int compare_sizes(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
    const Call *a = left, *b = right;
    return (a->expected_seconds > b->expected_seconds) -
           (a->expected_seconds < b->expected_seconds);
}

void workers_submit(Workers *workers, Call *call)
{
    Tier *tier = call->tier = &workers->tiers[call_tier(call)];
    pthread_mutex_lock(&tier->lock);
    g_queue_push_tail_link(&tier->by_age, &call->link);
    call->by_size_iter = g_sequence_insert_sorted(tier->by_size, call, compare_sizes, NULL);
    pthread_mutex_unlock(&tier->lock);
    pool_submit(tier->pool, run_task, tier);
}

bool workers_withdraw(Call *call)
{
    LOCK_SCOPE(&call->tier->lock);
    if (!call->by_size_iter)
        return false;
    dequeue(call->tier, call);
    return true;
}
