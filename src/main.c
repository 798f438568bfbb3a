/* fitd: reads the settings, wires the layers together and serves until it is told to stop. */
#include "fitd/api/api.h"
#include "fitd/base/budget.h"
#include "fitd/math/blas.h"
#include "fitd/service/service.h"
#include "settings.h"

#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { EXIT_USAGE = 2, MIN_WORKERS = 8 };

static sem_t stop_requested;

static void request_stop(int signal G_GNUC_UNUSED)
{
    sem_post(&stop_requested);
}

/* A handler and not sigwait, since OpenBLAS starts threads before main, with no signal blocked. */
static void handle_signals(void)
{
    sem_init(&stop_requested, 0, 0);
    const struct sigaction stop = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);

    /* A closed connection or a file size limit is an error of the one write that meets it. */
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
    sigaction(SIGHUP, &ignore, NULL);
}

/* The usual soft limit of 1024 protects users of select, which we are not. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void wake_waiting_calls(void *server)
{
    http_server_wake(server);
}

static void announce(const Settings *settings, const HttpServer *server)
{
    log_event(LOG_INFO,
              "fitd " FITD_VERSION " listening on http://%s (data in %s, %zu threads, %zu MiB, "
              "%s kernels, OpenBLAS %s)",
              http_server_address(server), settings->data_dir, settings->threads,
              settings->memory_limit >> 20, isa_name(isa_current()), blas_core());
}

static bool serve(const Settings *settings, Error *err)
{
    log_set_level(settings->log_level);
    isa_select(settings->simd);
    budget_set_limit(settings->memory_limit);
    TRY(blas_init(err));

    g_autoptr(Service) service = NULL;
    const ServiceConfig storage = {.data_dir = settings->data_dir, .threads = settings->threads};
    TRY(service_open(&storage, &service, err));

    g_autoptr(HttpServer) server = NULL;
    const HttpConfig http = {
        .listen = settings->listen,
        .threads = settings->http_threads,
        .workers = MAX(MIN_WORKERS, 2 * settings->threads), /* they also wait for the disk */
        .max_body = settings->max_body,
        .spool_dir = settings->data_dir,
        .cors_origins = settings->cors_origins,
        .allowed_hosts = settings->allowed_hosts,
        .routes = api_routes,
        .app = service,
    };
    TRY(http_server_start(&http, &server, err));
    service_start(service, wake_waiting_calls, server);
    announce(settings, server);

    while (sem_wait(&stop_requested) != 0)
        continue;
    log_event(LOG_INFO, "stopping");
    http_server_stop(server);
    service_stop(service);
    return true;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    handle_signals();
    raise_descriptor_limit();

    g_auto(Arena) arena = {0};
    g_auto(GStrv) environment = g_get_environ();
    Settings settings;
    Error err;
    if (!settings_load(argv, environment, &arena, &settings, &err)) {
        log_event(LOG_ERROR, "%s", err.message);
        return EXIT_USAGE;
    }
    if (settings.show_version) {
        puts("fitd " FITD_VERSION);
        return EXIT_SUCCESS;
    }
    if (!serve(&settings, &err)) {
        log_event(LOG_ERROR, "%s", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
