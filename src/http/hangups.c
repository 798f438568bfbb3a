#include "hangups.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

enum { KEEPALIVE_SECONDS = 10 };

int hangups_open(void)
{
    return epoll_create1(EPOLL_CLOEXEC);
}

/* If epoll refuses the socket, a hang-up goes unnoticed and the call runs to its end. */
void hangups_watch(int hangups, Client *client, void *owner)
{
    struct epoll_event event = {.events = EPOLLRDHUP | EPOLLET, .data.ptr = client};
    client->owner = owner;
    epoll_ctl(hangups, EPOLL_CTL_ADD, client->socket, &event);
}

void hangups_forget(int hangups, const Client *client)
{
    epoll_ctl(hangups, EPOLL_CTL_DEL, client->socket, NULL);
}

/* Sends the urgent byte only once, because a second would push the first into the client's
 * stream. TCP keep-alives detect a later close. */
static void probe(Client *client)
{
    if (client->probed)
        return;
    client->probed = true;
    send(client->socket, "\n", 1, MSG_OOB | MSG_DONTWAIT | MSG_NOSIGNAL);
    setsockopt(client->socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(client->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

void *hangups_next(int hangups)
{
    for (struct epoll_event event; epoll_wait(hangups, &event, 1, 0) == 1;) {
        Client *client = event.data.ptr;
        if (event.events & (EPOLLERR | EPOLLHUP))
            return client->owner;
        probe(client);
    }
    return NULL;
}
