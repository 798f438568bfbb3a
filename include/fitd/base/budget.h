/* The process's memory budget. Whatever grows with the data is charged to it, through an Arena or a
 * Buffer, so that a shortage fails one request or job and not the daemon. */
#pragma once

#include "fitd/base/error.h"

#include <stdatomic.h>

/* There is no limit until one is set. */
void budget_set_limit(size_t bytes);
size_t budget_limit(void);

/* The limit less the reserve, which is kept so that predictions go on while jobs use the rest. */
size_t budget_share(void);
size_t budget_used(void);

/* Sets whether the calling thread may use the reserve. */
void budget_allow_reserve(bool allowed);

/* Registers a cache to shrink before an allocation is refused. `reclaim` returns false when it has
 * nothing left to free. It runs on whichever thread is allocating, so never allocate from the
 * budget while holding a lock that it takes. */
void budget_set_reclaimer(bool (*reclaim)(void *cache), void *cache);

/* The memory that one request or job holds. It shows whether the work would fit if it ran alone. */
typedef struct {
    atomic_ptrdiff_t held, peak;
    atomic_bool crowded_out; /* its latest refusal would not have happened without other work */
} Account;

/* Charges the calling thread's allocations to the account, which may be NULL. Returns the previous
 * account. */
Account *budget_charge_to(Account *account);
Account *budget_account(void);

/* Turns ERR_MEMORY into ERR_UNAVAILABLE if the account's work may fit once other work ends. */
void budget_explain(const Account *account, Error *err);

bool budget_take(size_t bytes, Error *err);
void budget_give(size_t bytes);
