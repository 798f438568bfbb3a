#include "listener.h"

#include "fitd/base/log.h"
#include "fitd/base/thread.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { RETRY_MILLISECONDS = 250 };

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} SocketAddress;

struct Listener {
    int socket, stop_event;
    char *address;
    pthread_t thread;
    AcceptCallback accepted; /* NULL unless the thread runs */
    void *context;
};

static bool parse_address(const char *text, SocketAddress *out)
{
    const char *colon = strrchr(text, ':');
    guint64 port;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT16_MAX, &port, NULL))
        return false;
    if (text[0] == '[' && colon[-1] == ']') {
        g_autofree char *host = g_strndup(text + 1, (size_t)(colon - text) - 2);
        out->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        return inet_pton(AF_INET6, host, &out->v6.sin6_addr) == 1;
    }
    g_autofree char *host = g_strndup(text, (size_t)(colon - text));
    out->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    const char *numeric = g_str_equal(host, "localhost") ? "127.0.0.1" : host;
    return inet_pton(AF_INET, numeric, &out->v4.sin_addr) == 1;
}

static char *format_address(const SocketAddress *address)
{
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET6)
        return g_strdup_printf("[%s]:%u",
                               inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host),
                               ntohs(address->v6.sin6_port));
    return g_strdup_printf("%s:%u", inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host),
                           ntohs(address->v4.sin_port));
}

static bool is_loopback(const SocketAddress *address)
{
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool check_exposure(const HttpConfig *config, const SocketAddress *address, Error *err)
{
    if (is_loopback(address))
        return true;
    g_autofree char *text = format_address(address);
    if (!config->token_file)
        return fail(err, ERR_FORBIDDEN, "listen",
                    "will not listen on %s without tokens; set token-file, or use a loopback "
                    "address such as 127.0.0.1",
                    text);
    if (!config->tls_cert)
        log_event(LOG_WARNING, "tokens sent to %s travel unencrypted; set tls-cert and tls-key",
                  text);
    return true;
}

static bool bind_socket(Listener *listener, const HttpConfig *config, SocketAddress *address,
                        Error *err)
{
    if (!parse_address(config->listen, address))
        return fail(err, ERR_INVALID, "listen",
                    "cannot listen on \"%s\": write an address and a port, such as 127.0.0.1:8642 "
                    "or [::1]:8642",
                    config->listen);
    TRY(check_exposure(config, address, err));
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    listener->socket = fd;
    socklen_t size = sizeof *address;
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, &address->any, size) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, &address->any, &size) != 0)
        return fail(err, ERR_UNAVAILABLE, "listen",
                    "cannot listen on %s (%s); choose another address or port with --listen",
                    config->listen, g_strerror(errno));
    return true;
}

static bool inherit_socket(Listener *listener, const HttpConfig *config, SocketAddress *address,
                           Error *err)
{
    int fd = config->inherited_socket, listening = 0;
    listener->socket = fd;
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &(socklen_t){sizeof listening});
    getsockname(fd, &address->any, &(socklen_t){sizeof *address});
    bool internet = address->any.sa_family == AF_INET || address->any.sa_family == AF_INET6;
    if (!listening || !internet || fcntl(fd, F_SETFL, O_NONBLOCK) != 0)
        return fail(err, ERR_INVALID, "listen",
                    "the inherited socket is not a listening TCP socket; give the socket unit "
                    "ListenStream=ADDRESS:PORT and Accept=no");
    return check_exposure(config, address, err);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listener, listener_free)

bool listener_open(const HttpConfig *config, Listener **out, Error *err)
{
    g_autoptr(Listener) listener = g_new(Listener, 1);
    *listener = (Listener){.socket = -1, .stop_event = -1};
    SocketAddress address = {.v6 = {0}};
    TRY(config->inherited_socket ? inherit_socket(listener, config, &address, err)
                                 : bind_socket(listener, config, &address, err));
    listener->address = format_address(&address);
    listener->stop_event = eventfd(0, EFD_CLOEXEC);
    if (listener->stop_event < 0)
        return fail(err, ERR_UNAVAILABLE, "listen", "cannot listen on %s: %s", listener->address,
                    g_strerror(errno));
    *out = g_steal_pointer(&listener);
    return true;
}

static void accept_waiting(Listener *listener)
{
    for (int count = 0; count < SOMAXCONN; count++) {
        int client = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (client >= 0) {
            listener->accepted(listener->context, client);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != ECONNABORTED) {
            /* We are probably out of descriptors. The socket stays readable, so without a pause
             * this thread would spin. */
            log_event(LOG_WARNING, "cannot accept a connection: %s", g_strerror(errno));
            g_usleep(RETRY_MILLISECONDS * G_TIME_SPAN_MILLISECOND);
            return;
        }
    }
}

static void *accept_until_stopped(void *context)
{
    Listener *listener = context;
    pthread_setname_np(pthread_self(), "http-accept");
    struct pollfd events[] = {{.fd = listener->stop_event, .events = POLLIN},
                              {.fd = listener->socket, .events = POLLIN}};
    while (!events[0].revents) {
        poll(events, G_N_ELEMENTS(events), -1);
        accept_waiting(listener);
    }
    return NULL;
}

void listener_start(Listener *listener, AcceptCallback accepted, void *context)
{
    listener->accepted = accepted;
    listener->context = context;
    listener->thread = thread_start(accept_until_stopped, listener);
}

const char *listener_address(const Listener *listener)
{
    return listener->address;
}

void listener_stop(Listener *listener)
{
    if (listener->accepted) {
        eventfd_write(listener->stop_event, 1);
        pthread_join(listener->thread, NULL);
        listener->accepted = NULL;
    }
    if (listener->socket >= 0)
        close(listener->socket);
    listener->socket = -1;
}

void listener_free(Listener *listener)
{
    listener_stop(listener);
    if (listener->stop_event >= 0)
        close(listener->stop_event);
    g_free(listener->address);
    g_free(listener);
}
