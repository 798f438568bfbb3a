#include "loop.h"

#include "dispatcher.h"
#include "fitd/base/log.h"
#include "fitd/base/thread.h"
#include "linger.h"
#include "reply.h"
#include "target.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { GRACE_SECONDS = 5 }; /* for clients to finish sending or reading when we stop */

/* While a TLS handshake waits for its client, libmicrohttpd keeps asking to be run again at
 * once. To avoid spinning, the loop sleeps briefly after some iterations with no event and no
 * call to serve. An event ends the sleep. The count exceeds the number of steps in which the
 * library reads the longest headers. */
enum { MAX_IDLE_ITERATIONS = 256, IDLE_SLEEP_MILLISECONDS = 10 };

struct EventLoop {
    const ServerState *server;
    size_t number;
    struct MHD_Daemon *daemon;
    int daemon_events, signal;
    pthread_t thread;
    atomic_bool responded; /* to a signal, since the latest loop_is_alive */
    Inbox new_sockets;

    /* Only the loop's thread uses the rest. */
    Clients clients;
    uint64_t next_id; /* starts at random, so that request ids are unique */
    size_t calls, idle_iterations;
    Dispatcher dispatcher;
    int64_t polled_at, stop_deadline;
    Linger linger;
};

void loop_signal(EventLoop *loop)
{
    eventfd_write(loop->signal, 1);
}

bool loop_is_alive(EventLoop *loop)
{
    bool responded = atomic_exchange(&loop->responded, false);
    loop_signal(loop);
    return responded;
}

void loop_add_socket(EventLoop *loop, int socket)
{
    inbox_post(&loop->new_sockets, g_list_prepend(NULL, GINT_TO_POINTER(socket)));
}

static void add_connection(EventLoop *loop, int socket)
{
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (!clients_have_room(&loop->clients) ||
        getpeername(socket, (struct sockaddr *)&peer, &size) != 0)
        close(socket);
    else if (MHD_add_connection(loop->daemon, socket, (struct sockaddr *)&peer, size) != MHD_YES)
        log_event(LOG_WARNING, "dropped a new connection: %s", g_strerror(errno));
}

static void handle_signal(EventLoop *loop)
{
    eventfd_read(loop->signal, &(eventfd_t){0});
    loop->responded = true;
    for (GQueue sockets = inbox_take(&loop->new_sockets); !g_queue_is_empty(&sockets);)
        add_connection(loop, GPOINTER_TO_INT(g_queue_pop_head(&sockets)));
    dispatcher_advance(&loop->dispatcher);
}

/* Called only when the socket has room, so a slow client holds one part and no thread. */
static ssize_t on_stream_read(void *context, uint64_t position G_GNUC_UNUSED, char *bytes,
                              size_t room)
{
    Call *call = context;
    ssize_t count = reply_read_part(call, bytes, room);
    if (count == 0)
        dispatcher_suspend(call->dispatcher, call);
    return count;
}

static enum MHD_Result answer(EventLoop *loop, Call *call, const char *method, const char *url)
{
    enum MHD_Result queued = reply_send(call, on_stream_read);
    int64_t microseconds = g_get_monotonic_time() - call->began;
    traffic_count(loop->server->traffic, loop->number, call->http.route, call->http.status,
                  microseconds);
    if (loop->server->config.access_log)
        reply_log(call, method, url, microseconds);
    return queued;
}

static Call *open_call(EventLoop *loop, struct MHD_Connection *connection, const char *url)
{
    Call *call = call_new(loop->server, connection, url, loop->next_id++);
    call->dispatcher = &loop->dispatcher;
    call->client =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    clients_reset_deadline(&loop->clients, call->client, call->began);
    call->client->uploading = true;
    loop->calls++;
    loop->idle_iterations = 0;
    return call;
}

/* libmicrohttpd calls this for the headers, for each piece of the body, at the body's end, and
 * then repeatedly until a reply is queued. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state)
{
    EventLoop *loop = context;
    Call *call = *state;
    if (!call) {
        *state = call = open_call(loop, connection, url);
        if (call_begin(call, method, version))
            return MHD_YES;
        /* The library closes the connection after a reply that comes before the request's end. */
        linger_add(&loop->linger, call->client->socket);
        return answer(loop, call, method, url);
    }
    if (*piece_size > 0) {
        clients_extend_deadline(&loop->clients, call->client, *piece_size, loop->polled_at);
        bool wanted = call_receive(call, piece, *piece_size);
        *piece_size = 0;
        return wanted ? MHD_YES : MHD_NO;
    }
    bool just_ended = call->client->uploading;
    if (just_ended) {
        call->client->uploading = false;
        call->client->deadline = NEVER;
        call_run_inline(call, loop->polled_at);
    }
    if (!call->next)
        return answer(loop, call, method, url);
    /* Suspend on the second call after the body, not the first. After a suspension on the first,
     * the library would read again on resuming, and drop a client that has closed its sending
     * side. If we just return, it stops reading and calls again at once. */
    if (!just_ended)
        dispatcher_suspend(&loop->dispatcher, call);
    return MHD_YES;
}

static void on_request_end(void *context, struct MHD_Connection *connection G_GNUC_UNUSED,
                           void **state, enum MHD_RequestTerminationCode code G_GNUC_UNUSED)
{
    EventLoop *loop = context;
    Call *call = g_steal_pointer(state);
    if (call) {
        clients_reset_deadline(&loop->clients, call->client, loop->polled_at);
        call_free(call);
        loop->calls--;
    }
}

static void on_connection(void *context, struct MHD_Connection *connection, void **client,
                          enum MHD_ConnectionNotificationCode code)
{
    EventLoop *loop = context;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *client = clients_add(
            &loop->clients,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else
        clients_remove(&loop->clients, *client);
}

static size_t leave_escaped(void *context G_GNUC_UNUSED,
                            struct MHD_Connection *connection G_GNUC_UNUSED, char *text)
{
    return strlen(text);
}

/* The timeout for poll, in milliseconds. */
static int time_to_sleep(const EventLoop *loop, int64_t deadline)
{
    MHD_UNSIGNED_LONG_LONG wanted;
    int64_t sleep = MHD_get_timeout(loop->daemon, &wanted) == MHD_YES ? (int64_t)wanted : INT_MAX;
    if (loop->idle_iterations >= MAX_IDLE_ITERATIONS && loop->calls == loop->dispatcher.suspended)
        sleep = MAX(sleep, IDLE_SLEEP_MILLISECONDS);
    if (deadline == NEVER)
        return (int)sleep;
    int64_t left = (deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND + 1;
    return (int)CLAMP(left, 0, sleep);
}

/* Returns whether the loop was signalled. */
static bool wait_for_events(EventLoop *loop)
{
    enum { SIGNAL, DAEMON, HANGUPS, LINGERING };
    struct pollfd events[LINGERING + LINGER_MAX_SOCKETS];
    events[SIGNAL] = (struct pollfd){.fd = loop->signal, .events = POLLIN};
    events[DAEMON] = (struct pollfd){.fd = loop->daemon_events, .events = POLLIN};
    events[HANGUPS] = (struct pollfd){.fd = loop->dispatcher.hangups, .events = POLLIN};
    int64_t deadline = linger_watch(&loop->linger, events + LINGERING);
    deadline = MIN(deadline, MIN(loop->dispatcher.deadline, loop->stop_deadline));
    deadline = MIN(deadline, loop->clients.next_sweep);
    int ready = poll(events, LINGERING + loop->linger.count, time_to_sleep(loop, deadline));
    loop->idle_iterations = ready > 0 ? 0 : loop->idle_iterations + 1;
    if (events[HANGUPS].revents != 0)
        dispatcher_handle_hangups(&loop->dispatcher);
    return events[SIGNAL].revents != 0;
}

static bool may_stop(EventLoop *loop)
{
    /* Handlers are always waited for, as the library aborts if stopped with a suspended connection.
     * The grace period starts again after them, for their replies. */
    if (loop->dispatcher.suspended > 0) {
        loop->stop_deadline = NEVER;
        return false;
    }
    int64_t now = g_get_monotonic_time();
    if (loop->stop_deadline == NEVER)
        loop->stop_deadline = now + GRACE_SECONDS * G_TIME_SPAN_SECOND;
    return loop->calls == 0 || now >= loop->stop_deadline;
}

static void *run(void *context)
{
    EventLoop *loop = context;
    pthread_setname_np(pthread_self(), "http");
    budget_allow_reserve(true);
    for (bool stopping = false; !stopping || !may_stop(loop);) {
        bool signalled = wait_for_events(loop);
        /* Read the flag before the inbox, so that the last sockets accepted are served. */
        stopping = loop->server->stopping;
        int64_t deadline = loop->dispatcher.deadline;
        if (signalled || stopping)
            handle_signal(loop);
        else if (deadline != NEVER && g_get_monotonic_time() >= deadline)
            dispatcher_advance(&loop->dispatcher);
        linger_drain(&loop->linger);
        loop->polled_at = g_get_monotonic_time();
        MHD_run(loop->daemon);
        clients_sweep(&loop->clients);
    }
    MHD_stop_daemon(loop->daemon);
    linger_clear(&loop->linger);
    return NULL;
}

static struct MHD_Daemon *start_daemon(EventLoop *loop)
{
    const ServerState *server = loop->server;
    /* clang-format off */
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME | server->tls.flags,
        0, NULL, NULL, on_request, loop,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, loop,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, loop,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_URI_LOG_CALLBACK, query_hide_separators, NULL,
        MHD_OPTION_STRICT_FOR_CLIENT, head_strictness(),
        MHD_OPTION_CONNECTION_LIMIT, UINT_MAX, /* clients_have_room decides */
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)server->config.client_timeout,
        MHD_OPTION_ARRAY, server->tls.options,
        MHD_OPTION_END);
    /* clang-format on */
}

/* The library gives no reason, but a failed system call leaves one in errno. */
static bool explain_failure(const ServerState *server, int cause, Error *err)
{
    if (server->tls.cert && cause != EMFILE && cause != ENFILE && cause != ENOMEM)
        return fail(err, ERR_INVALID, "tls-cert",
                    "cannot use tls-cert %s with tls-key %s; give a PEM certificate and its own "
                    "key, with no passphrase",
                    server->config.tls_cert, server->config.tls_key);
    return fail(err, ERR_UNAVAILABLE, "http-threads",
                "cannot start an HTTP thread (%s); lower http-threads", g_strerror(cause));
}

bool loop_start(ServerState *server, Workers *workers, size_t number, EventLoop **out, Error *err)
{
    int signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    EventLoop *loop = g_new(EventLoop, 1);
    *loop = (EventLoop){
        .server = server,
        .number = number,
        .responded = true,
        .signal = signal,
        .new_sockets.signal = signal,
        .clients = {.quota = &server->quota,
                    .timeout = (int64_t)server->config.client_timeout * G_TIME_SPAN_SECOND,
                    .next_sweep = NEVER},
        .next_id = (uint64_t)g_random_int() << 32 | g_random_int(),
        .dispatcher = {workers,
                       {.signal = signal},
                       epoll_create1(EPOLL_CLOEXEC),
                       .deadline = NEVER},
        .stop_deadline = NEVER,
    };
    loop->daemon = signal >= 0 && loop->dispatcher.hangups >= 0 ? start_daemon(loop) : NULL;
    if (!loop->daemon) {
        int cause = errno;
        loop_free(loop);
        return explain_failure(server, cause, err);
    }
    loop->daemon_events = MHD_get_daemon_info(loop->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    loop->thread = thread_start(run, loop);
    *out = loop;
    return true;
}

void loop_join(EventLoop *loop)
{
    pthread_join(loop->thread, NULL);
}

void loop_free(EventLoop *loop)
{
    if (loop->signal >= 0)
        close(loop->signal);
    if (loop->dispatcher.hangups >= 0)
        close(loop->dispatcher.hangups);
    g_free(loop);
}
