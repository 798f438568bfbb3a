/* Runs the calls that are too slow for their HTTP thread. Such a call has its connection
 * suspended, so that libmicrohttpd leaves it alone while a worker runs its handlers. Each HTTP
 * thread has one dispatcher, and a suspended call is in one of four states:
 *
 *     queued     It waits for a worker of its tier (workers.h).
 *     running    A worker is running its handlers.
 *     returned   The worker has posted it to this thread's inbox.
 *     parked     A handler called http_wait. The call holds no thread, and waits for
 *                http_server_wake, its deadline, a hang-up or a stop.
 *
 *     suspend --> queued --> running --> returned --> resume, when it has something to send
 *                  ^  ^                   |    |
 *                  |  +-- another tier ---+    |
 *                  +--------- parked <---------+
 *
 * A streamed reply goes round once for each of its parts.
 *
 * Invariants:
 *  - Every suspension ends in exactly one resume, made by this thread. libmicrohttpd aborts if
 *    it is stopped with a connection suspended, so an unwanted call is never just freed: it is
 *    cancelled, and the thread waits for it to return.
 *  - While a call is queued or running, this thread changes only its `watch` and `cancelled`.
 *  - A cancelled call fails before its next handler, or at its next cancellation_check.
 *  - When a client hangs up, a call that only reads is cancelled and a parked call stops
 *    waiting. A call that makes a change is still carried out, provided that its request arrived
 *    whole.
 *  - When the server stops, parked calls stop waiting at once, and work that is still unfinished
 *    a second later is cancelled.
 *  - Control calls are short, and are never cancelled. */
#pragma once

#include "workers.h"

typedef struct Dispatcher {
    Workers *workers;
    Inbox returned; /* workers post their finished calls here */

    int hangups; /* an epoll set of the suspended sockets, or -1; the loop owns and polls it */
    size_t suspended;
    GQueue parked;
    GQueue working;   /* the calls that are not parked and may be cancelled */
    int64_t deadline; /* when a wait or a grace period next ends, or NEVER */
} Dispatcher;

/* Suspends a call that has a `next` handler. Call it only from libmicrohttpd's request or
 * content callback. */
void dispatcher_suspend(Dispatcher *dispatcher, Call *call);

/* Moves the returned and parked calls to their next states. Call it after each signal and at
 * `deadline`, and run the daemon afterwards. */
void dispatcher_advance(Dispatcher *dispatcher);

/* Call it when `hangups` is readable. */
void dispatcher_handle_hangups(Dispatcher *dispatcher);
