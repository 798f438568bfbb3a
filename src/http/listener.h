/* The listening socket, and the one thread that accepts its connections. */
#pragma once

#include "fitd/base/error.h"

typedef struct Listener Listener;

/* Takes ownership of a connected socket. */
typedef void (*Accepted)(void *context, int socket);

/* Binds ADDRESS:PORT, which must be a loopback address. Clients queue until listener_start. */
bool listener_open(const char *address, Listener **out, Error *err);
void listener_start(Listener *listener, Accepted accepted, void *context);

/* With the port that was bound. */
const char *listener_address(const Listener *listener);

/* Hands over the clients that have already connected, and closes the socket. */
void listener_stop(Listener *listener);
void listener_free(Listener *listener);
