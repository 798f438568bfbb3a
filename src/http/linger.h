/* Closing a socket with unread bytes resets it, and a client that reads only once it has sent
 * everything, as Python's does, then never sees the refusal that is waiting for it. So after an
 * early reply we hold the socket open for a while and throw away what arrives. */
#pragma once

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

enum { LINGER_MAX_SOCKETS = 64, LINGER_SECONDS = 10 };

typedef struct {
    size_t count;
    int sockets[LINGER_MAX_SOCKETS];
    int64_t deadlines[LINGER_MAX_SOCKETS];
} Linger;

/* Keeps a duplicate of the socket, if there is room. */
void linger_add(Linger *linger, int socket);

/* Fills one entry for each socket, and returns the earliest deadline or INT64_MAX. */
int64_t linger_watch(const Linger *linger, struct pollfd *events);

/* Discards what has arrived, and closes the sockets that have ended or run out of time. */
void linger_drain(Linger *linger);

void linger_clear(Linger *linger);
