/* One thread's connections, and the limits on their number and their pace. The library's timeout
 * counts only silence, so by itself it would let a byte now and then hold a connection for ever. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define NEVER INT64_MAX

/* What the libraries allocate for a connection. */
enum { CONNECTION_BYTES = 34 << 10, TLS_CONNECTION_BYTES = 64 << 10 };

/* Shared by a server's threads. */
typedef struct {
    size_t limit;
    size_t bytes; /* that each draws on the budget */
    atomic_size_t taken;
} Seats;

typedef struct {
    GList link;
    int socket;
    bool seated;      /* else it is past the limit, and stays only to be told so */
    bool uploading;   /* its request has begun, and its body has not ended */
    bool probed;      /* see hangups.h */
    void *owner;      /* as given to hangups_watch */
    int64_t deadline; /* for what it has yet to send; NEVER while the turn is ours */
} Client;

enum { CLIENTS_MAX_UNSEATED = 32 };

typedef struct {
    Seats *seats;
    int64_t timeout; /* in microseconds */
    GQueue all;
    size_t unseated;
    int64_t next_sweep; /* NEVER if there is nobody to sweep */
} Clients;

/* Whether another could be served, or at least be told why not. */
bool clients_have_room(const Clients *clients);

Client *clients_add(Clients *clients, int socket);
void clients_remove(Clients *clients, Client *client);

/* Gives the client the timeout to send a request's headers, or the start of its body. */
void clients_await(const Clients *clients, Client *client);

/* Bytes of a body earn time at a fixed rate, though never more than the timeout in hand. */
void clients_credit(const Clients *clients, Client *client, size_t bytes);

/* Once `next_sweep` has come, shuts the sockets of those who are late or have given up an upload,
 * for the library to close. */
void clients_sweep(Clients *clients);
