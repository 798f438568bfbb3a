/* The process's memory budget. Whatever grows with the data is drawn from it, by way of an Arena
 * or a Buffer, so that a shortage fails one request or job and not the daemon. */
#pragma once

#include "fitd/base/error.h"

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

bool budget_take(size_t bytes, Error *err);
void budget_give(size_t bytes);
