#include "dispatcher.h"

#include "hangups.h"

#include <unistd.h>

enum { STOP_GRACE_SECONDS = 1 };

Dispatcher dispatcher_new(Workers *workers, int signal)
{
    return (Dispatcher){.workers = workers,
                        .returned = inbox_new(signal),
                        .hangups = hangups_open(),
                        .deadline = NEVER};
}

void dispatcher_clear(Dispatcher *dispatcher)
{
    if (dispatcher->hangups >= 0)
        close(dispatcher->hangups);
    inbox_clear(&dispatcher->returned);
}

static void set_state(Dispatcher *dispatcher, Call *call, WatchState state)
{
    Watch *watch = &call->watch;
    if (state == watch->state)
        return;
    if (watch->state == WATCH_WORKING)
        g_queue_unlink(&dispatcher->working, &watch->link);
    if (state == WATCH_WORKING)
        g_queue_push_tail_link(&dispatcher->working, &watch->link);
    /* Watching afresh repeats a hang-up that the last state ignored. */
    if (watch->state != WATCH_NONE)
        hangups_forget(dispatcher->hangups, call->client);
    if (state != WATCH_NONE)
        hangups_watch(dispatcher->hangups, call->client, call);
    watch->state = state;
}

/* A queued call goes to the control tier, which only has to fail it and free its inputs. */
static void cancel(Dispatcher *dispatcher, Call *call)
{
    if (!atomic_exchange(&call->cancelled, true) && workers_withdraw(call)) {
        call->seconds = 0;
        workers_submit(dispatcher->workers, call);
    }
}

/* The grace is the call's own, so that a request whose body ends late still gets one, and a stream
 * does not get one for each part. */
static void enforce_stop(Dispatcher *dispatcher, Call *call)
{
    Watch *watch = &call->watch;
    int64_t now = g_get_monotonic_time();
    if (watch->grace_end == 0)
        watch->grace_end = now + STOP_GRACE_SECONDS * G_TIME_SPAN_SECOND;
    if (now >= watch->grace_end)
        call->cancelled = true; /* the queues drain at once, so nothing is withdrawn */
    else
        dispatcher->deadline = MIN(dispatcher->deadline, watch->grace_end);
}

static bool must_wait(const Call *call)
{
    return call->waiting && call->wakes_seen == call->site->wakes && !call->site->stopping &&
           g_get_monotonic_time() < call->deadline;
}

static void dispatch(Dispatcher *dispatcher, Call *call)
{
    if (must_wait(call)) {
        set_state(dispatcher, call, WATCH_PARKED);
        g_queue_push_tail_link(&dispatcher->parked, &call->link);
        dispatcher->deadline = MIN(dispatcher->deadline, call->deadline);
    } else if (call->next) {
        bool is_control = call_tier(call) == TIER_CONTROL;
        set_state(dispatcher, call, is_control ? WATCH_NONE : WATCH_WORKING);
        if (!is_control && call->site->stopping)
            enforce_stop(dispatcher, call);
        call->waiting = false;
        workers_submit(dispatcher->workers, call);
    } else {
        set_state(dispatcher, call, WATCH_NONE);
        MHD_resume_connection(call->connection);
        dispatcher->suspended--;
    }
}

void dispatcher_suspend(Dispatcher *dispatcher, Call *call)
{
    MHD_suspend_connection(call->connection);
    dispatcher->suspended++;
    call->returns = &dispatcher->returned;
    dispatch(dispatcher, call);
}

static void dispatch_all(Dispatcher *dispatcher, GQueue calls)
{
    while (!g_queue_is_empty(&calls))
        dispatch(dispatcher, g_queue_pop_head_link(&calls)->data);
}

void dispatcher_review(Dispatcher *dispatcher)
{
    GQueue parked = dispatcher->parked;
    g_queue_init(&dispatcher->parked);
    dispatcher->deadline = NEVER;
    dispatch_all(dispatcher, parked);
    dispatch_all(dispatcher, inbox_take(&dispatcher->returned));
    const Call *first = g_queue_peek_head(&dispatcher->working);
    if (first && first->site->stopping)
        for (GList *link = dispatcher->working.head; link; link = link->next)
            enforce_stop(dispatcher, link->data);
}

void dispatcher_hear_hangups(Dispatcher *dispatcher)
{
    for (Call *call; (call = hangups_next(dispatcher->hangups));) {
        if (call->watch.state == WATCH_PARKED) {
            call->deadline = g_get_monotonic_time();
            g_queue_unlink(&dispatcher->parked, &call->link);
            dispatch(dispatcher, call);
        } else if (!call_is_change(call)) {
            cancel(dispatcher, call);
        }
    }
}
