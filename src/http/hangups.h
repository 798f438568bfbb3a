/* Finds the callers who have gone while their connections are suspended, which the library hides.
 *
 * A client that has closed its socket and one that has only finished sending look the same until
 * something is sent to them. So such a client is sent one byte of TCP urgent data. A closed socket
 * answers with a reset, and an open one leaves the byte out of the stream that it reads. */
#pragma once

#include "clients.h"

/* An epoll descriptor, to be polled and closed by the caller; -1 on failure. */
int hangups_open(void);

/* Starts and stops watching a client's socket. */
void hangups_watch(int hangups, Client *client, void *owner);
void hangups_forget(int hangups, const Client *client);

/* The owner of a watched client that has gone, or NULL if there are no more. */
void *hangups_next(int hangups);
