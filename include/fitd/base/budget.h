/* The process's memory budget. Whatever grows with the data is drawn from it, by way of an Arena
 * or a Buffer, so that a shortage fails one request or job and not the daemon. */
#pragma once

#include "fitd/base/error.h"

#include <stdatomic.h>

/* There is no limit until one is set. */
void budget_set_limit(size_t bytes);
size_t budget_limit(void);

/* The limit less the reserve, which is kept so that predictions go on while jobs use the rest. */
size_t budget_share(void);
size_t budget_used(void);

/* Opens or closes the reserve to the calling thread. */
void budget_allow_reserve(bool allowed);

/* Names a cache to shrink before a draw is refused. `reclaim` returns false when it has nothing
 * left to free. It runs on any thread that draws, so never draw while holding a lock it takes. */
void budget_set_reclaimer(bool (*reclaim)(void *cache), void *cache);

/* What one request or job has drawn, which tells a passing shortage from a lasting one. */
typedef struct {
    atomic_ptrdiff_t held, peak;
    atomic_bool crowded_out; /* its latest refusal was only for what other work held */
} Account;

/* Charges the calling thread's draws to the account, which may be NULL. Returns the one before. */
Account *budget_charge_to(Account *account);
Account *budget_account(void);

/* Makes a refusal of memory ERR_UNAVAILABLE if the account's work may fit once other work ends. */
void budget_explain(const Account *account, Error *err);

bool budget_take(size_t bytes, Error *err);
void budget_give(size_t bytes);
