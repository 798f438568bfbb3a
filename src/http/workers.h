/* The threads that run suspended calls. They are split into tiers by the work that a call
 * expects, so that a call waits only for others of its own size. A tier alternates between its
 * smallest call and its oldest, so small calls are quick and large ones are not starved. */
#pragma once

#include "call.h"

typedef struct Workers Workers;

/* The tiers of control calls and small reads get `threads` each, and the others half as many. */
Workers *workers_new(size_t threads);

/* Returns when every submitted call has run. */
void workers_free(Workers *workers);

/* Queues the call. A worker runs its handlers until it has its reply, waits or outgrows its
 * tier, and then posts it to its dispatcher's inbox. */
void workers_submit(Workers *workers, Call *call);

/* Takes back a submitted call, unless a thread has begun on it. */
bool workers_withdraw(Call *call);
