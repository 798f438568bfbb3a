/* The process's memory budget. Whatever grows with the data is charged to it, through an Arena or a
 * Buffer, so that a shortage fails one request or job and not the daemon. */
#pragma once

#include "fitd/base/error.h"

#include <stdatomic.h>

/* There is no limit until one is set. */
void budget_set_limit(size_t bytes);
size_t budget_limit(void);

/* The limit less the reserve, which is kept so that predictions go on while jobs use the rest. */
size_t budget_unreserved(void);
size_t budget_used(void);

/* Sets whether the calling thread may use the reserve. Returns the previous setting. */
bool budget_allow_reserve(bool allowed);

/* RESERVE_SCOPE; opens the reserve to the thread until the block ends, so that a call is answered
 * while uploads and jobs have taken the rest. */
typedef bool ReserveSetting;
static inline void reserve_restore(const ReserveSetting *previous)
{
    budget_allow_reserve(*previous);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReserveSetting, reserve_restore)
#define RESERVE_SCOPE                                                                              \
    g_auto(ReserveSetting) previous_reserve G_GNUC_UNUSED = budget_allow_reserve(true)

/* Registers a cache to shrink before an allocation is refused. `reclaim` returns false when it has
 * nothing left to free. It runs on whichever thread is allocating, so never allocate from the
 * budget while holding a lock that it takes. */
void budget_set_reclaimer(bool (*reclaim)(void *cache), void *cache);

/* The memory that one request or job holds. It shows whether the work would fit if it ran alone. */
typedef struct {
    atomic_ptrdiff_t held, peak;
    atomic_bool crowded_out;   /* its latest refusal would not have happened without other work */
    bool waits_before_refusal; /* see budget_retry_waiters */
} MemoryAccount;

/* Work that is refused memory soon frees all that it holds, which may be enough for the rest. So
 * accounts with `waits_before_refusal` are refused one at a time: the next waits until the last has
 * called this, and then tries again. Concurrent requests thus cannot all fail for each other's
 * memory. */
void budget_retry_waiters(const MemoryAccount *account);

/* Charges the calling thread's allocations to the account, which may be NULL. Returns the previous
 * account. */
MemoryAccount *budget_charge_to(MemoryAccount *account);
MemoryAccount *budget_account(void);

/* Turns ERR_MEMORY into ERR_UNAVAILABLE if the account's work may fit once other work ends. */
void budget_reclassify_error(const MemoryAccount *account, Error *err);

bool budget_acquire(size_t bytes, Error *err);
void budget_release(size_t bytes);
