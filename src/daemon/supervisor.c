#include "supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* Several, so that one missed on a busy machine is not fatal. */
enum { FEEDS_PER_WATCHDOG_PERIOD = 4 };

static struct {
    int reader, writer;
} orders;

static void on_signal(int signal)
{
    int saved = errno;
    unsigned char order = signal == SIGHUP ? ORDER_RELOAD : ORDER_STOP;
    G_GNUC_UNUSED ssize_t written = write(orders.writer, &order, sizeof order);
    errno = saved;
}

/* A handler and not signalfd, since OpenBLAS starts threads before main, with no signal blocked. */
bool supervisor_listen(Error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot open a pipe: %s", g_strerror(errno));
    orders.reader = ends[0];
    orders.writer = ends[1];

    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    return true;
}

static int64_t next_feed_after(int64_t now)
{
    uint64_t period;
    if (sd_watchdog_enabled(false, &period) <= 0)
        return INT64_MAX;
    return now + (int64_t)MAX(period / FEEDS_PER_WATCHDOG_PERIOD, G_TIME_SPAN_MILLISECOND);
}

Order supervisor_next_order(void)
{
    static int64_t next_feed, next_tidy;
    unsigned char order;
    while (read(orders.reader, &order, sizeof order) != sizeof order) {
        int64_t now = g_get_monotonic_time();
        if (next_feed == 0)
            next_feed = next_feed_after(now);
        if (now >= next_feed) {
            next_feed = 0;
            return ORDER_SHOW_LIFE;
        }
        if (now >= next_tidy) {
            next_tidy = now + G_TIME_SPAN_SECOND;
            return ORDER_TIDY;
        }
        struct pollfd event = {.fd = orders.reader, .events = POLLIN};
        poll(&event, 1, (int)((MIN(next_feed, next_tidy) - now) / G_TIME_SPAN_MILLISECOND) + 1);
    }
    return (Order)order;
}

bool supervisor_socket(int *out, Error *err)
{
    int count = sd_listen_fds(false);
    if (count < 0)
        return fail(err, ERR_INVALID, NULL, "cannot take the socket that LISTEN_FDS names: %s",
                    g_strerror(-count));
    if (count > 1)
        return fail(err, ERR_INVALID, NULL,
                    "was handed %d sockets, and serves one; to change the address in a drop-in, "
                    "put an empty ListenStream= before the new one",
                    count);
    *out = count == 1 ? SD_LISTEN_FDS_START : 0;
    return true;
}

/* The variable alone proves nothing: a child inherits it even if its output is redirected. */
bool supervisor_journals_stderr(void)
{
    struct stat stream;
    TRY(fstat(STDERR_FILENO, &stream) == 0);
    g_autofree char *identity =
        g_strdup_printf("%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return g_strcmp0(g_getenv("JOURNAL_STREAM"), identity) == 0;
}

void supervisor_report_ready(const char *url)
{
    sd_notifyf(false, "READY=1\nSTATUS=Serving %s", url);
}

void supervisor_report_alive(void)
{
    sd_notify(false, "WATCHDOG=1");
}

void supervisor_report_stopping(void)
{
    sd_notify(false, "STOPPING=1\nSTATUS=Finishing the calls in flight");
}
