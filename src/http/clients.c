#include "clients.h"

#include "fitd/base/budget.h"
#include "fitd/base/heap.h"

#include <sys/socket.h>

enum { SLOWEST_BYTES_PER_SECOND = 500, UNSEATED_SECONDS = 5, SWEEP_SECONDS = 1 };

static int64_t seconds_from_now(int64_t seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}

bool clients_have_room(const Clients *clients)
{
    return clients->unseated < CLIENTS_MAX_UNSEATED ||
           (clients->seats->taken < clients->seats->limit &&
            budget_used() + clients->seats->bytes <= budget_limit());
}

static bool take_seat(Seats *seats)
{
    Error refusal;
    TRY(heap_charge(seats->bytes, &refusal));
    size_t taken = seats->taken;
    while (taken < seats->limit)
        if (atomic_compare_exchange_weak(&seats->taken, &taken, taken + 1))
            return true;
    heap_refund(seats->bytes);
    return false;
}

Client *clients_add(Clients *clients, int socket)
{
    Client *client = g_new(Client, 1);
    *client = (Client){.link.data = client, .socket = socket, .seated = take_seat(clients->seats)};
    clients->unseated += !client->seated;
    g_queue_push_tail_link(&clients->all, &client->link);
    clients_await(clients, client);
    if (clients->next_sweep == NEVER)
        clients->next_sweep = seconds_from_now(SWEEP_SECONDS);
    return client;
}

void clients_remove(Clients *clients, Client *client)
{
    if (client->seated) {
        clients->seats->taken--;
        heap_refund(clients->seats->bytes);
    } else {
        clients->unseated--;
    }
    g_queue_unlink(&clients->all, &client->link);
    g_free(client);
}

void clients_await(const Clients *clients, Client *client)
{
    client->deadline = client->seated ? g_get_monotonic_time() + clients->timeout
                                      : seconds_from_now(UNSEATED_SECONDS);
}

void clients_credit(const Clients *clients, Client *client, size_t bytes)
{
    int64_t earned = (int64_t)bytes * G_TIME_SPAN_SECOND / SLOWEST_BYTES_PER_SECOND;
    int64_t most = g_get_monotonic_time() + clients->timeout;
    client->deadline = MIN(client->deadline, most - earned) + earned;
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
    clients->next_sweep = clients->all.head ? seconds_from_now(SWEEP_SECONDS) : NEVER;
}
