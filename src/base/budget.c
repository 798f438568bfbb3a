#include "fitd/base/budget.h"

#include "fitd/base/locked.h"

#include <stdint.h>

enum {
    RESERVE_PARTS = 8,
    MAX_TURN_SECONDS = 2,
    BACKGROUND_PARTS = 64, /* connections and small calls always hold about 1/64 of the budget */
};

static atomic_size_t limit = SIZE_MAX / 2, used;
static _Thread_local bool reserve_allowed;
static _Thread_local MemoryAccount *charged;
static struct {
    bool (*reclaim)(void *cache);
    void *cache;
} reclaimer;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    const MemoryAccount *_Atomic account; /* it has been refused, and has yet to free its memory */
} turn = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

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
    return limit - limit / RESERVE_PARTS;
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
    MemoryAccount *before = charged;
    charged = account;
    return before;
}

MemoryAccount *budget_account(void)
{
    return charged;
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
    size_t room = ceiling - ceiling / BACKGROUND_PARTS;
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

/* Either takes the bytes, or makes it the account's turn to be refused. The wait is bounded,
 * because the account whose turn it is may carry on, or may need a lock that this thread holds. */
static bool take_in_turn(const MemoryAccount *account, size_t bytes, size_t ceiling)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += MAX_TURN_SECONDS;
    LOCK_SCOPE(&turn.lock);
    while (!try_take(bytes, ceiling)) {
        if (!turn.account || turn.account == account ||
            pthread_cond_clockwait(&turn.ended, &turn.lock, CLOCK_MONOTONIC, &deadline) != 0) {
            turn.account = account;
            return false;
        }
    }
    return true;
}

void budget_end_turn(const MemoryAccount *account)
{
    if (turn.account != account)
        return;
    LOCK_SCOPE(&turn.lock);
    if (turn.account == account)
        turn.account = NULL;
    pthread_cond_broadcast(&turn.ended);
}

static bool take(size_t bytes, size_t ceiling)
{
    do {
        if (try_take(bytes, ceiling))
            return true;
    } while (shrink_cache());
    return charged && charged->takes_turns && take_in_turn(charged, bytes, ceiling);
}

bool budget_acquire(size_t bytes, Error *err)
{
    size_t ceiling = reserve_allowed ? limit : budget_unreserved();
    if (bytes <= ceiling && take(bytes, ceiling)) {
        if (charged)
            charge(charged, bytes);
        return true;
    }
    if (charged)
        charged->crowded_out = would_fit_alone(charged, bytes, ceiling);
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
    if (charged)
        charged->held -= (ptrdiff_t)bytes;
}
