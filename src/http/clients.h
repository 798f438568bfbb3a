/* One thread's connections, and the limits on their number and their speed. libmicrohttpd's
 * timeout counts only silence, so with that alone a client could hold a connection for ever by
 * sending a byte now and then. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER INT64_MAX

/* What the libraries allocate for a connection. */
enum { CONNECTION_BYTES = 34 << 10, TLS_CONNECTION_BYTES = 64 << 10 };

/* The limit on open connections, which a server's threads share. */
typedef struct {
    size_t limit;
    size_t bytes; /* that each connection takes from the memory budget */
    atomic_size_t in_use;
} ConnectionQuota;

typedef struct {
    GList link;
    int socket;
    bool within_limit; /* if not, it is kept only to be sent a 503 */
    bool uploading;    /* its request has begun, and its body has not ended */
    bool probed;       /* it has been sent the urgent byte (see dispatcher.c) */
    int64_t deadline;  /* for its next bytes; NEVER while it waits for our reply */
} Client;

enum { MAX_CLIENTS_OVER_LIMIT = 32 };

typedef struct {
    ConnectionQuota *quota;
    int64_t timeout; /* in microseconds */
    GQueue all;
    size_t over_limit;
    int64_t next_sweep; /* NEVER if there are no clients */
} Clients;

/* Whether a new connection could be served, or at least be sent a 503. */
bool clients_have_room(const Clients *clients);

Client *clients_add(Clients *clients, int socket);
void clients_remove(Clients *clients, Client *client);

/* Gives the client the full timeout to send a request's headers, or the start of its body. */
void clients_reset_deadline(const Clients *clients, Client *client, int64_t now);

/* Moves the deadline later in proportion to the bytes of body received, but never further ahead
 * than the full timeout. This enforces a minimum upload rate. */
void clients_extend_deadline(const Clients *clients, Client *client, size_t bytes, int64_t now);

/* Once `next_sweep` has come, shuts down the sockets of clients that are past their deadline or
 * have abandoned an upload. libmicrohttpd then closes them. */
void clients_sweep(Clients *clients);
