#include "supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* The watchdog gets several pings in each period, so that missing one on a busy machine is not
 * fatal. */
enum { PINGS_PER_WATCHDOG_PERIOD = 4 };

enum { READ_END, WRITE_END };
static int signal_pipe[2];

static void on_signal(int signal)
{
    int saved = errno;
    unsigned char event = signal == SIGHUP ? EVENT_RELOAD : EVENT_STOP;
    G_GNUC_UNUSED ssize_t written = write(signal_pipe[WRITE_END], &event, sizeof event);
    errno = saved;
}

/* This uses a handler rather than signalfd, because OpenBLAS starts threads before main with no
 * signal blocked. */
bool supervisor_listen(Error *err)
{
    if (pipe2(signal_pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(err, ERR_UNAVAILABLE, NULL, "cannot open a pipe: %s", g_strerror(errno));

    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    return true;
}

static int64_t next_ping_after(int64_t now)
{
    uint64_t period;
    if (sd_watchdog_enabled(false, &period) <= 0)
        return INT64_MAX;
    return now + (int64_t)MAX(period / PINGS_PER_WATCHDOG_PERIOD, G_TIME_SPAN_MILLISECOND);
}

SupervisorEvent supervisor_next_event(void)
{
    static int64_t next_ping, next_tick;
    unsigned char event;
    while (read(signal_pipe[READ_END], &event, sizeof event) != sizeof event) {
        int64_t now = g_get_monotonic_time();
        if (next_ping == 0)
            next_ping = next_ping_after(now);
        if (now >= next_ping) {
            next_ping = 0;
            return EVENT_WATCHDOG;
        }
        if (now >= next_tick) {
            next_tick = now + G_TIME_SPAN_SECOND;
            return EVENT_TICK;
        }
        struct pollfd readable = {.fd = signal_pipe[READ_END], .events = POLLIN};
        poll(&readable, 1, (int)((MIN(next_ping, next_tick) - now) / G_TIME_SPAN_MILLISECOND) + 1);
    }
    return (SupervisorEvent)event;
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
    if (fstat(STDERR_FILENO, &stream) != 0)
        return false;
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
