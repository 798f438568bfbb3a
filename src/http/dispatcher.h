/* One HTTP thread's calls whose connections are suspended. Such a call is in one of these states:
 *
 *     queued     for a worker of its tier
 *     running    on that worker
 *     returned   in the inbox, on its way back to this thread
 *     parked     on no thread, until a wake, its deadline, a hang-up or a stop
 *
 *     suspend --> queued --> running --> returned --> resume, when it has something to send
 *                  ^  ^                   |    |
 *                  |  +-- another tier ---+    |
 *                  +--------- parked <---------+
 *
 * Invariants:
 *  - Every suspended call is resumed exactly once, by this thread. The library aborts if it is
 *    stopped with one, so a call that is not wanted is cancelled and awaited, never freed.
 *  - While a call is queued or running, this thread touches only its `watch` and `cancelled`.
 *  - A cancelled call fails before its next handler, or at the next cancellation_check.
 *  - A hang-up cancels a read and ends a wait. A change that arrived whole is still carried out.
 *  - A stop ends waits at once, and cancels any work that is unfinished a second later.
 *  - Control calls are short, and are never cancelled. */
#pragma once

#include "workers.h"

typedef struct Dispatcher {
    Workers *workers;
    Inbox returned;
    int hangups; /* readable when dispatcher_hear_hangups is due; -1 if it could not be opened */
    size_t suspended;
    GQueue parked;
    GQueue working;   /* those queued, running or returned that may be cancelled */
    int64_t deadline; /* when a wait or a stop's grace next ends, or NEVER */
} Dispatcher;

/* Workers write to the eventfd `signal` when they return a call. */
Dispatcher dispatcher_new(Workers *workers, int signal);
void dispatcher_clear(Dispatcher *dispatcher);

/* For a call with a `next`, and only within the library's request or content callback. */
void dispatcher_suspend(Dispatcher *dispatcher, Call *call);

/* Moves calls on. It is due after each signal and at the deadline; run the daemon afterwards. */
void dispatcher_review(Dispatcher *dispatcher);

void dispatcher_hear_hangups(Dispatcher *dispatcher);
