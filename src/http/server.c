/* One listener deals connections in turn to the loops, which share a pool of workers. */
#include "listener.h"
#include "loop.h"

#include <sys/resource.h>

enum { MAX_CONNECTIONS = 16384 };

struct HttpServer {
    Site site;
    Listener *listener;
    Pool *workers;
    Loop **loops;
    size_t loop_count, next_loop;
};

/* A quarter of the descriptors is left for databases and spooled bodies. */
static unsigned connections_per_loop(size_t loops)
{
    struct rlimit descriptors = {0};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (unsigned)chunks_of(MIN(descriptors.rlim_cur / 4 * 3, MAX_CONNECTIONS), loops);
}

static void deal(void *context, int socket)
{
    HttpServer *server = context;
    loop_adopt(server->loops[server->next_loop++ % server->loop_count], socket);
}

bool http_server_start(const HttpConfig *config, HttpServer **out, Error *err)
{
    g_autoptr(HttpServer) server = g_new0(HttpServer, 1);
    server->site.config = *config;
    TRY(access_init(&server->site.access, config->cors_origins, config->allowed_hosts, err));
    TRY(listener_open(config->listen, &server->listener, err));
    server->workers = pool_new("http-worker", config->workers, 0);
    server->loops = g_new0(Loop *, config->threads);
    for (; server->loop_count < config->threads; server->loop_count++)
        TRY(loop_start(&server->site, server->workers, connections_per_loop(config->threads),
                       &server->loops[server->loop_count], err));
    listener_start(server->listener, deal, server);
    *out = g_steal_pointer(&server);
    return true;
}

const char *http_server_address(const HttpServer *server)
{
    return listener_address(server->listener);
}

void http_server_wake(HttpServer *server)
{
    server->site.wakes++;
    for (size_t i = 0; i < server->loop_count; i++)
        loop_signal(server->loops[i]);
}

void http_server_stop(HttpServer *server)
{
    if (!server->listener || server->site.stopping)
        return;
    listener_stop(server->listener);
    server->site.stopping = true;
    http_server_wake(server);
    for (size_t i = 0; i < server->loop_count; i++)
        loop_join(server->loops[i]);
    g_clear_pointer(&server->workers, pool_free);
}

void http_server_free(HttpServer *server)
{
    http_server_stop(server);
    for (size_t i = 0; i < server->loop_count; i++)
        loop_free(server->loops[i]);
    g_free(server->loops);
    g_clear_pointer(&server->listener, listener_free);
    access_clear(&server->site.access);
    g_free(server);
}
