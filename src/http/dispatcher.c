#include "dispatcher.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

enum { STOP_GRACE_SECONDS = 1, KEEPALIVE_SECONDS = 10 };

/* A call is WATCH_WORKING while it is queued, running or returned, unless it is a control call. */
static void watch_for_hangup(Dispatcher *dispatcher, Call *call, WatchState state)
{
    CallWatch *watch = &call->watch;
    if (state == watch->state)
        return;
    if (watch->state == WATCH_WORKING)
        g_queue_unlink(&dispatcher->working, &watch->link);
    if (state == WATCH_WORKING)
        g_queue_push_tail_link(&dispatcher->working, &watch->link);
    /* Registering the socket again reports any hang-up that was ignored in the last state. If
     * epoll refuses the socket, a hang-up goes unnoticed and the call runs to its end. */
    if (watch->state != WATCH_NONE)
        epoll_ctl(dispatcher->hangups, EPOLL_CTL_DEL, call->client->socket, NULL);
    if (state != WATCH_NONE)
        epoll_ctl(dispatcher->hangups, EPOLL_CTL_ADD, call->client->socket,
                  &(struct epoll_event){.events = EPOLLRDHUP | EPOLLET, .data.ptr = call});
    watch->state = state;
}

/* A queued call moves to the control tier, where a worker soon fails it and frees its inputs. */
static void cancel(Dispatcher *dispatcher, Call *call)
{
    if (!atomic_exchange(&call->cancelled, true) && workers_withdraw(call)) {
        call->expected_seconds = 0;
        workers_submit(dispatcher->workers, call);
    }
}

/* Cancels a call whose grace period has ended. Each call has one such period, so a request whose
 * body ends late still gets it, and a stream does not get another for each part. */
static void enforce_stop(Dispatcher *dispatcher, Call *call)
{
    CallWatch *watch = &call->watch;
    int64_t now = g_get_monotonic_time();
    if (watch->grace_end == 0)
        watch->grace_end = now + STOP_GRACE_SECONDS * G_TIME_SPAN_SECOND;
    if (now >= watch->grace_end)
        call->cancelled = true; /* queued calls all fail quickly now, so none is moved */
    else
        dispatcher->deadline = MIN(dispatcher->deadline, watch->grace_end);
}

static bool must_wait(const Call *call)
{
    return call->waiting && call->wakes_seen == call->server->wakes && !call->server->stopping &&
           g_get_monotonic_time() < call->deadline;
}

static void dispatch(Dispatcher *dispatcher, Call *call)
{
    if (must_wait(call)) {
        watch_for_hangup(dispatcher, call, WATCH_PARKED);
        g_queue_push_tail_link(&dispatcher->parked, &call->link);
        dispatcher->deadline = MIN(dispatcher->deadline, call->deadline);
    } else if (call->next) {
        bool is_control = call_tier(call) == TIER_CONTROL;
        watch_for_hangup(dispatcher, call, is_control ? WATCH_NONE : WATCH_WORKING);
        if (!is_control && call->server->stopping)
            enforce_stop(dispatcher, call);
        call->waiting = false;
        workers_submit(dispatcher->workers, call);
    } else {
        watch_for_hangup(dispatcher, call, WATCH_NONE);
        MHD_resume_connection(call->connection);
        dispatcher->suspended--;
    }
}

void dispatcher_suspend(Dispatcher *dispatcher, Call *call)
{
    MHD_suspend_connection(call->connection);
    dispatcher->suspended++;
    dispatch(dispatcher, call);
}

static void dispatch_all(Dispatcher *dispatcher, GQueue calls)
{
    while (!g_queue_is_empty(&calls))
        dispatch(dispatcher, g_queue_pop_head_link(&calls)->data);
}

void dispatcher_advance(Dispatcher *dispatcher)
{
    GQueue parked = dispatcher->parked;
    g_queue_init(&dispatcher->parked);
    dispatcher->deadline = NEVER;
    dispatch_all(dispatcher, parked);
    dispatch_all(dispatcher, inbox_take(&dispatcher->returned));
    const Call *first = g_queue_peek_head(&dispatcher->working);
    if (first && first->server->stopping)
        for (GList *link = dispatcher->working.head; link; link = link->next)
            enforce_stop(dispatcher, link->data);
}

/* A client that has closed its socket and one that has only finished sending look the same until
 * something is sent to them. So such a client is sent one byte of TCP urgent data. A closed socket
 * answers with a reset, and an open one leaves the byte out of the stream that it reads. A second
 * byte would push the first into the stream, so TCP keep-alives detect a later close. */
static void probe(Client *client)
{
    if (client->probed)
        return;
    client->probed = true;
    send(client->socket, "\n", 1, MSG_OOB | MSG_DONTWAIT | MSG_NOSIGNAL);
    setsockopt(client->socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(client->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

void dispatcher_handle_hangups(Dispatcher *dispatcher)
{
    for (struct epoll_event event; epoll_wait(dispatcher->hangups, &event, 1, 0) == 1;) {
        Call *call = event.data.ptr;
        if (!(event.events & (EPOLLERR | EPOLLHUP))) {
            probe(call->client);
        } else if (call->watch.state == WATCH_PARKED) {
            call->deadline = g_get_monotonic_time();
            g_queue_unlink(&dispatcher->parked, &call->link);
            dispatch(dispatcher, call);
        } else if (!call_is_change(call)) {
            cancel(dispatcher, call);
        }
    }
}
