#include "fitd/base/budget.h"

#include "fitd/base/locked.h"

#include <stdint.h>

enum {
    RESERVE_DIVISOR = 8, /* the reserve is an eighth of the limit */
    MAX_RETRY_WAIT_SECONDS = 2,
    BACKGROUND_DIVISOR = 64, /* connections and small calls always hold about 1/64 of the budget */
};

static atomic_size_t limit = SIZE_MAX / 2, used;
static _Thread_local bool reserve_allowed;
static _Thread_local MemoryAccount *thread_account;
static struct {
    bool (*reclaim)(void *cache);
    void *cache;
} reclaimer;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    const MemoryAccount *_Atomic account; /* it has been refused, and has yet to free its memory */
} last_refused = {.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER};

void budget_set_limit(size_t bytes)
{
    limit = MIN(bytes, SIZE_MAX / 2);
}

size_t budget_limit(void)
{
    return limit;
}

size_t budget_unreserved(void)
{
    return limit - limit / RESERVE_DIVISOR;
}

size_t budget_used(void)
{
    return used;
}

bool budget_allow_reserve(bool allowed)
{
    bool previous = reserve_allowed;
    reserve_allowed = allowed;
    return previous;
}

void budget_set_reclaimer(bool (*reclaim)(void *cache), void *cache)
{
    reclaimer.reclaim = reclaim;
    reclaimer.cache = cache;
}

MemoryAccount *budget_charge_to(MemoryAccount *account)
{
    MemoryAccount *before = thread_account;
    thread_account = account;
    return before;
}

MemoryAccount *budget_account(void)
{
    return thread_account;
}

void budget_reclassify_error(const MemoryAccount *account, Error *err)
{
    if (err->kind == ERR_MEMORY && account->crowded_out)
        error_set(err, ERR_UNAVAILABLE, NULL, 0, NULL,
                  "other work holds the memory that this needs; try again shortly, or raise "
                  "memory-limit");
}

static void charge(MemoryAccount *account, size_t bytes)
{
    ptrdiff_t held = atomic_fetch_add(&account->held, (ptrdiff_t)bytes) + (ptrdiff_t)bytes;
    if (held > atomic_load_explicit(&account->peak, memory_order_relaxed))
        atomic_store_explicit(&account->peak, held, memory_order_relaxed);
}

static bool would_fit_alone(const MemoryAccount *account, size_t bytes, size_t ceiling)
{
    ptrdiff_t held = account->held;
    size_t room = ceiling - ceiling / BACKGROUND_DIVISOR;
    return bytes <= room && held <= (ptrdiff_t)(room - bytes);
}

/* The cache's memory was never charged to the caller, so freeing it must not be credited there. */
static bool shrink_cache(void)
{
    MemoryAccount *account = budget_charge_to(NULL);
    bool freed = reclaimer.reclaim && reclaimer.reclaim(reclaimer.cache);
    budget_charge_to(account);
    return freed;
}

static bool try_take(size_t bytes, size_t ceiling)
{
    size_t before = atomic_load_explicit(&used, memory_order_relaxed);
    while (before <= ceiling - bytes)
        if (atomic_compare_exchange_weak(&used, &before, before + bytes))
            return true;
    return false;
}

/* Waits for the account that was last refused to free its memory, and tries again. If that fails,
 * this account becomes the last refused. The wait is bounded, because the other may carry on, or
 * may need a lock that this thread holds. */
static bool take_after_refused(const MemoryAccount *account, size_t bytes, size_t ceiling)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += MAX_RETRY_WAIT_SECONDS;
    LOCK_SCOPE(&last_refused.lock);
    while (!try_take(bytes, ceiling)) {
        if (!last_refused.account || last_refused.account == account ||
            pthread_cond_clockwait(&last_refused.freed, &last_refused.lock, CLOCK_MONOTONIC,
                                   &deadline) != 0) {
            last_refused.account = account;
            return false;
        }
    }
    return true;
}

void budget_retry_waiters(const MemoryAccount *account)
{
    if (last_refused.account != account)
        return;
    LOCK_SCOPE(&last_refused.lock);
    if (last_refused.account == account)
        last_refused.account = NULL;
    pthread_cond_broadcast(&last_refused.freed);
}

static bool take(size_t bytes, size_t ceiling)
{
    do {
        if (try_take(bytes, ceiling))
            return true;
    } while (shrink_cache());
    return thread_account && thread_account->waits_before_refusal &&
           take_after_refused(thread_account, bytes, ceiling);
}

bool budget_acquire(size_t bytes, Error *err)
{
    size_t ceiling = reserve_allowed ? limit : budget_unreserved();
    if (bytes <= ceiling && take(bytes, ceiling)) {
        if (thread_account)
            charge(thread_account, bytes);
        return true;
    }
    if (thread_account)
        thread_account->crowded_out = would_fit_alone(thread_account, bytes, ceiling);
    size_t taken = used;
    g_autofree char *needed = g_format_size(bytes);
    g_autofree char *left = g_format_size(ceiling - MIN(taken, ceiling));
    return fail(err, ERR_MEMORY, NULL,
                "this needs %s more memory and only %s of the budget is free; send less data, "
                "or raise memory-limit",
                needed, left);
}

void budget_release(size_t bytes)
{
    used -= bytes;
    if (thread_account)
        thread_account->held -= (ptrdiff_t)bytes;
}
