/* fitd: reads the settings, wires the layers together and serves until it is told to stop. */
#include "daemon/settings.h"
#include "daemon/supervisor.h"
#include "fitd/api/api.h"
#include "fitd/base/budget.h"
#include "fitd/base/heap.h"
#include "fitd/math/blas.h"
#include "fitd/service/backup.h"
#include "fitd/service/service.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { EXIT_USAGE = 2, MIN_WORKERS = 8 };

/* With these ignored, a closed connection or a file size limit fails one write, and does not
 * kill the process. */
static void ignore_write_signals(void)
{
    const struct sigaction ignore = {.sa_handler = SIG_IGN};
    sigaction(SIGPIPE, &ignore, NULL);
    sigaction(SIGXFSZ, &ignore, NULL);
}

/* The usual soft limit of 1024 protects programs that call select, which fitd does not. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static bool open_service(const DaemonSettings *settings, Service **out, Error *err)
{
    const ServiceConfig config = {
        .data_dir = settings->data_dir,
        .threads = settings->threads,
        .replica = settings->replica,
        .max_queued_jobs = settings->max_queued_jobs,
        .keep_versions = settings->keep_versions,
        .keep_jobs = settings->keep_jobs,
        .primary_url = settings->primary_url,
        .primary_token_file = settings->primary_token_file,
        .spool_limit = settings->spool_limit,
    };
    return service_open(&config, out, err);
}

static bool start_server(const DaemonSettings *settings, int socket, Service *service,
                         HttpServer **out, Error *err)
{
    const HttpConfig config = {
        .listen = settings->listen,
        .inherited_socket = socket,
        .threads = settings->http_threads,
        .workers = MAX(MIN_WORKERS, 2 * settings->threads), /* they also wait for the disk */
        .max_body = settings->max_body,
        .max_connections = settings->max_connections,
        .client_timeout = settings->client_timeout,
        .token_file = settings->token_file,
        .tls_cert = settings->tls_cert,
        .tls_key = settings->tls_key,
        .access_log = settings->access_log,
        .spool_dir = settings->data_dir,
        .cors_origins = settings->cors_origins,
        .allowed_hosts = settings->allowed_hosts,
        .routes = api_routes,
        .app = service,
        .admit = api_admit,
    };
    return http_server_start(&config, out, err);
}

static void wake_waiting_calls(void *server)
{
    http_server_wake(server);
}

static void announce(const DaemonSettings *settings, const HttpServer *server)
{
    g_autofree char *url = g_strdup_printf("%s://%s", settings->tls_cert ? "https" : "http",
                                           http_server_address(server));
    log_event(LOG_INFO,
              "fitd " FITD_VERSION " listening on %s (data in %s, %zu threads, %zu MiB, "
              "%s kernels, OpenBLAS %s)",
              url, settings->data_dir, settings->threads, settings->memory_limit >> 20,
              isa_name(isa_current()), blas_core());
    supervisor_report_ready(url);
}

static void handle_events_until_stopped(HttpServer *server)
{
    for (SupervisorEvent event; (event = supervisor_next_event()) != EVENT_STOP;) {
        Error err;
        if (event == EVENT_RELOAD && !http_server_reload(server, &err))
            log_event(LOG_ERROR, "the old tokens stay in force: %s", err.message);
        if (event == EVENT_WATCHDOG && http_server_is_alive(server))
            supervisor_report_alive();
        if (event == EVENT_TICK)
            heap_trim_if_idle();
    }
}

static bool prepare_to_compute(const DaemonSettings *settings, Error *err)
{
    log_set_level(settings->log_level);
    isa_select(settings->simd);
    heap_init();
    budget_set_limit(settings->memory_limit);
    return blas_init(err);
}

static bool serve(const DaemonSettings *settings, Error *err)
{
    int socket;
    TRY(supervisor_socket(&socket, err));
    TRY(supervisor_listen(err));
    raise_descriptor_limit();
    TRY(prepare_to_compute(settings, err));

    g_autoptr(Service) service = NULL;
    TRY(open_service(settings, &service, err));
    g_autoptr(HttpServer) server = NULL;
    TRY(start_server(settings, socket, service, &server, err));
    service_start(service, wake_waiting_calls, server);
    announce(settings, server);

    handle_events_until_stopped(server);
    log_event(LOG_INFO, "stopping");
    supervisor_report_stopping();
    http_server_stop(server);
    service_stop(service);
    return true;
}

static bool print_line(const char *line, Error *err)
{
    if (puts(line) == EOF || fflush(stdout) == EOF)
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot write the output: %s", g_strerror(errno));
    return true;
}

static bool print_token(const DaemonSettings *settings, Error *err)
{
    g_autofree char *line = NULL;
    TRY(http_token_line(settings->operand, settings->token_name, settings->token_patterns, &line,
                        err));
    return print_line(line, err);
}

static bool check_folder(const char *folder, Error *err)
{
    size_t versions, datasets;
    TRY(backup_check(folder, &versions, &datasets, err));
    g_autofree char *line =
        g_strdup_printf("%s is sound (versions: %zu, data sets: %zu)", folder, versions, datasets);
    return print_line(line, err);
}

static bool run(const DaemonSettings *settings, Error *err)
{
    switch (settings->command) {
    case COMMAND_VERSION:
        return print_line("fitd " FITD_VERSION, err);
    case COMMAND_TOKEN:
        return print_token(settings, err);
    case COMMAND_BACKUP:
        return prepare_to_compute(settings, err) &&
               backup_create(settings->data_dir, settings->operand, err);
    case COMMAND_CHECK:
        return prepare_to_compute(settings, err) && check_folder(settings->operand, err);
    default:
        return serve(settings, err);
    }
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    ignore_write_signals();
    if (supervisor_journals_stderr())
        log_use_journal_form();

    g_auto(Arena) arena = {0};
    g_auto(GStrv) environment = g_get_environ();
    DaemonSettings settings;
    Error err;
    if (!settings_load(argv, environment, &arena, &settings, &err)) {
        log_event(LOG_ERROR, "%s", err.message);
        return EXIT_USAGE;
    }
    if (!run(&settings, &err)) {
        log_event(LOG_ERROR, "%s", err.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
