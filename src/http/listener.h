/* The listening socket, and the one thread that accepts its connections. */
#pragma once

#include "fitd/http/http.h"

typedef struct Listener Listener;

/* Takes ownership of a connected socket. */
typedef void (*Accepted)(void *context, int socket);

/* Takes the inherited socket, or else binds `listen`. Without a token file, either must be on
 * loopback. Clients queue until listener_start. */
bool listener_open(const HttpConfig *config, Listener **out, Error *err);
void listener_start(Listener *listener, Accepted accepted, void *context);

/* With the port that was bound. */
const char *listener_address(const Listener *listener);

/* Hands over the clients that have already connected, and closes the socket. */
void listener_stop(Listener *listener);
void listener_free(Listener *listener);
