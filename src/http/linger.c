#include "linger.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <unistd.h>

void linger_add(Linger *linger, int socket)
{
    int copy = linger->count < LINGER_MAX_SOCKETS ? fcntl(socket, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return;
    linger->sockets[linger->count] = copy;
    linger->deadlines[linger->count++] =
        g_get_monotonic_time() + LINGER_SECONDS * G_TIME_SPAN_SECOND;
}

int64_t linger_watch(const Linger *linger, struct pollfd *events)
{
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < linger->count; i++) {
        events[i] = (struct pollfd){.fd = linger->sockets[i], .events = POLLIN};
        earliest = MIN(earliest, linger->deadlines[i]);
    }
    return earliest;
}

static bool is_still_sending(int socket)
{
    char discarded[64 << 10];
    ssize_t count = recv(socket, discarded, sizeof discarded, MSG_DONTWAIT);
    return count > 0 || (count < 0 && errno == EAGAIN);
}

void linger_drain(Linger *linger)
{
    for (size_t i = linger->count; i-- > 0;) {
        if (is_still_sending(linger->sockets[i]) && g_get_monotonic_time() < linger->deadlines[i])
            continue;
        close(linger->sockets[i]);
        linger->count--;
        linger->sockets[i] = linger->sockets[linger->count];
        linger->deadlines[i] = linger->deadlines[linger->count];
    }
}

void linger_clear(Linger *linger)
{
    while (linger->count > 0)
        close(linger->sockets[--linger->count]);
}
