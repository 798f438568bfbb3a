/* How work learns that nobody wants it any more. A thread watches one flag at a time, and the
 * threads that help with its parallel_for watch the same one.
 *
 * Check only where failing leaves nothing half done: never between a commit and its reply. */
#pragma once

#include "fitd/base/error.h"

#include <stdatomic.h>

/* Sets the calling thread's flag, or none with NULL. */
void cancellation_watch(const atomic_bool *flag);
const atomic_bool *cancellation_flag(void);

/* Fails with ERR_CANCELLED once the thread's flag is set. It is cheap enough for every row. */
bool cancellation_check(Error *err);
