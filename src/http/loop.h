/* An HTTP thread: one libmicrohttpd daemon, driven by our own loop. The library's own epoll thread
 * stalls when exactly 128 events are ready, and its pool does not spread connections evenly.
 *
 * Only this thread calls the daemon. Other threads leave new sockets and finished calls in its
 * inboxes. */
#pragma once

#include "workers.h"

typedef struct EventLoop EventLoop;

/* `number` counts the server's loops from 0. */
bool loop_start(ServerState *server, Workers *workers, size_t number, EventLoop **out, Error *err);

/* Takes ownership of a connected socket. */
void loop_add_socket(EventLoop *loop, int socket);

/* Wakes the loop, so that it reads the server's `wakes` and `stopping` again. */
void loop_signal(EventLoop *loop);

/* One loop's part of http_server_is_alive. */
bool loop_is_alive(EventLoop *loop);

/* Once the server is stopping, waits for the calls in flight and closes every connection. */
void loop_join(EventLoop *loop);
void loop_free(EventLoop *loop);
