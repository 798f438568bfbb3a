#include "clients.h"

#include "fitd/base/budget.h"
#include "fitd/base/heap.h"

#include <sys/socket.h>

enum { MIN_BYTES_PER_SECOND = 500, OVER_LIMIT_SECONDS = 5, SWEEP_SECONDS = 1 };

bool clients_have_room(const Clients *clients)
{
    return clients->over_limit < MAX_CLIENTS_OVER_LIMIT ||
           (clients->quota->in_use < clients->quota->limit &&
            budget_used() + clients->quota->bytes <= budget_limit());
}

static bool take_from_quota(ConnectionQuota *quota)
{
    Error refusal;
    if (!heap_charge(quota->bytes, &refusal))
        return false;
    size_t in_use = quota->in_use;
    while (in_use < quota->limit)
        if (atomic_compare_exchange_weak(&quota->in_use, &in_use, in_use + 1))
            return true;
    heap_refund(quota->bytes);
    return false;
}

Client *clients_add(Clients *clients, int socket)
{
    Client *client = g_new(Client, 1);
    *client = (Client){
        .link.data = client, .socket = socket, .within_limit = take_from_quota(clients->quota)};
    clients->over_limit += !client->within_limit;
    g_queue_push_tail_link(&clients->all, &client->link);
    int64_t now = g_get_monotonic_time();
    clients_reset_deadline(clients, client, now);
    if (clients->next_sweep == NEVER)
        clients->next_sweep = now + SWEEP_SECONDS * G_TIME_SPAN_SECOND;
    return client;
}

void clients_remove(Clients *clients, Client *client)
{
    if (client->within_limit) {
        clients->quota->in_use--;
        heap_refund(clients->quota->bytes);
    } else {
        clients->over_limit--;
    }
    g_queue_unlink(&clients->all, &client->link);
    g_free(client);
}

void clients_reset_deadline(const Clients *clients, Client *client, int64_t now)
{
    client->deadline =
        now + (client->within_limit ? clients->timeout : OVER_LIMIT_SECONDS * G_TIME_SPAN_SECOND);
}

void clients_extend_deadline(const Clients *clients, Client *client, size_t bytes, int64_t now)
{
    int64_t extension = (int64_t)bytes * G_TIME_SPAN_SECOND / MIN_BYTES_PER_SECOND;
    int64_t latest = now + clients->timeout;
    client->deadline = MIN(client->deadline, latest - extension) + extension;
}

/* libmicrohttpd 0.9.75 misses a close that arrives together with data, and would hold the half body
 * until the timeout. Shutting the side that has already ended raises the event again. */
static void repeat_hang_up(int socket)
{
    if (recv(socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) == 0)
        shutdown(socket, SHUT_RD);
}

void clients_sweep(Clients *clients)
{
    int64_t now = g_get_monotonic_time();
    if (now < clients->next_sweep)
        return;
    for (const GList *link = clients->all.head; link; link = link->next) {
        const Client *client = link->data;
        if (now >= client->deadline)
            shutdown(client->socket, SHUT_RDWR);
        else if (client->uploading)
            repeat_hang_up(client->socket);
    }
    clients->next_sweep = clients->all.head ? now + SWEEP_SECONDS * G_TIME_SPAN_SECOND : NEVER;
}
