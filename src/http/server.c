/* Starts and stops the server's threads. One listener assigns connections round-robin to the
 * event loops, which share the workers. */
#include "listener.h"
#include "loop.h"

#include <sys/resource.h>

struct HttpServer {
    ServerState state;
    Listener *listener;
    Workers *workers;
    EventLoop **loops;
    size_t loop_count, next_loop;
};

/* A quarter of the descriptors is left for databases and spooled bodies, and three quarters of the
 * memory for work. */
static size_t connection_limit(size_t wanted, size_t bytes_each)
{
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    size_t possible = MIN(descriptors.rlim_cur / 4 * 3, budget_limit() / 4 / bytes_each);
    return MIN(possible, wanted ? wanted : HTTP_DEFAULT_MAX_CONNECTIONS);
}

static bool state_init(ServerState *state, const HttpConfig *config, Error *err)
{
    state->config = *config;
    if (config->client_timeout == 0)
        state->config.client_timeout = HTTP_DEFAULT_CLIENT_TIMEOUT;
    state->quota.bytes = config->tls_cert ? TLS_CONNECTION_BYTES : CONNECTION_BYTES;
    state->quota.limit = connection_limit(config->max_connections, state->quota.bytes);
    state->traffic = traffic_new(config->routes, config->threads);
    state->mappings = mappings_new();
    TRY(access_init(&state->access, config, err));
    return tls_init(&state->tls, config->tls_cert, config->tls_key, err);
}

static void assign_round_robin(void *context, int socket)
{
    HttpServer *server = context;
    loop_add_socket(server->loops[server->next_loop++ % server->loop_count], socket);
}

bool http_server_start(const HttpConfig *config, HttpServer **out, Error *err)
{
    g_autoptr(HttpServer) server = g_new0(HttpServer, 1);
    TRY(state_init(&server->state, config, err));
    TRY(listener_open(config, &server->listener, err));
    server->workers = workers_new(config->workers);
    server->loops = g_new0(EventLoop *, config->threads);
    for (; server->loop_count < config->threads; server->loop_count++)
        TRY(loop_start(&server->state, server->workers, server->loop_count,
                       &server->loops[server->loop_count], err));
    listener_start(server->listener, assign_round_robin, server);
    *out = g_steal_pointer(&server);
    return true;
}

const char *http_server_address(const HttpServer *server)
{
    return listener_address(server->listener);
}

bool http_server_reload(HttpServer *server, Error *err)
{
    Tokens *tokens = server->state.access.tokens;
    return !tokens || tokens_reload(tokens, err);
}

bool http_server_is_alive(HttpServer *server)
{
    size_t alive = 0;
    for (size_t i = 0; i < server->loop_count; i++)
        alive += loop_is_alive(server->loops[i]);
    return alive == server->loop_count;
}

void http_server_wake(HttpServer *server)
{
    server->state.wakes++;
    for (size_t i = 0; i < server->loop_count; i++)
        loop_signal(server->loops[i]);
}

void http_server_stop(HttpServer *server)
{
    if (!server->listener || server->state.stopping)
        return;
    listener_stop(server->listener);
    server->state.stopping = true;
    http_server_wake(server);
    for (size_t i = 0; i < server->loop_count; i++)
        loop_join(server->loops[i]);
    g_clear_pointer(&server->workers, workers_free);
}

void http_server_free(HttpServer *server)
{
    http_server_stop(server);
    for (size_t i = 0; i < server->loop_count; i++)
        loop_free(server->loops[i]);
    g_free(server->loops);
    g_clear_pointer(&server->listener, listener_free);
    tls_clear(&server->state.tls);
    access_clear(&server->state.access);
    traffic_free(server->state.traffic);
    mappings_free(server->state.mappings);
    g_free(server);
}
