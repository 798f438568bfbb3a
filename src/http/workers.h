/* The threads that run suspended calls. They are split into tiers by the work that a call expects,
 * so that a call waits only for others of its own size. Within a tier the smallest call and the
 * oldest take turns, so the small get through and the large are not starved. */
#pragma once

#include "call.h"

typedef struct Workers Workers;

/* The tiers of control calls and small reads get `threads` each, and the others half as many. */
Workers *workers_new(size_t threads);

/* Returns when every submitted call has run. */
void workers_free(Workers *workers);

/* Runs the call's handlers until it has its reply, waits or outgrows its tier. Then posts it to its
 * `returns`. */
void workers_submit(Workers *workers, Call *call);

/* Takes back a submitted call, unless a thread has begun on it. */
bool workers_withdraw(Call *call);
