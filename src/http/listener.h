/* The listening socket, and the one thread that accepts its connections. */
#pragma once

#include "fitd/http/http.h"

typedef struct Listener Listener;

/* Takes ownership of a connected socket. */
typedef void (*AcceptCallback)(void *context, int socket);

/* Takes the inherited socket, or else binds `listen`. Without a token file, the address must be
 * loopback. Clients wait in the kernel's backlog until listener_start. */
bool listener_open(const HttpConfig *config, Listener **out, Error *err);
void listener_start(Listener *listener, AcceptCallback accepted, void *context);

/* The ADDRESS:PORT, with the port that was actually bound. */
const char *listener_address(const Listener *listener);

/* Hands over the clients that have already connected, and closes the socket. */
void listener_stop(Listener *listener);
void listener_free(Listener *listener);
