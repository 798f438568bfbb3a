#include "fitd/base/budget.h"

#include <stdatomic.h>
#include <stdint.h>

enum { RESERVE_PARTS = 8 };

static atomic_size_t limit = SIZE_MAX / 2, used;
static _Thread_local bool reserve_allowed;
static struct {
    bool (*reclaim)(void *cache);
    void *cache;
} reclaimer;

void budget_set_limit(size_t bytes)
{
    limit = MIN(bytes, SIZE_MAX / 2);
}

size_t budget_limit(void)
{
    return limit;
}

size_t budget_share(void)
{
    return limit - limit / RESERVE_PARTS;
}

size_t budget_used(void)
{
    return used;
}

void budget_allow_reserve(bool allowed)
{
    reserve_allowed = allowed;
}

void budget_set_reclaimer(bool (*reclaim)(void *cache), void *cache)
{
    reclaimer.reclaim = reclaim;
    reclaimer.cache = cache;
}

static bool try_take(size_t bytes, size_t ceiling)
{
    size_t before = atomic_load_explicit(&used, memory_order_relaxed);
    while (before <= ceiling - bytes)
        if (atomic_compare_exchange_weak(&used, &before, before + bytes))
            return true;
    return false;
}

bool budget_take(size_t bytes, Error *err)
{
    size_t ceiling = reserve_allowed ? limit : budget_share();
    if (bytes <= ceiling) {
        do {
            if (try_take(bytes, ceiling))
                return true;
        } while (reclaimer.reclaim && reclaimer.reclaim(reclaimer.cache));
    }
    size_t taken = used;
    g_autofree char *needed = g_format_size(bytes);
    g_autofree char *left = g_format_size(ceiling - MIN(taken, ceiling));
    return fail(err, ERR_MEMORY, NULL,
                "this needs %s more memory and only %s of the budget is free; send less data, wait "
                "for other work to end, or raise memory-limit",
                needed, left);
}

void budget_give(size_t bytes)
{
    used -= bytes;
}
