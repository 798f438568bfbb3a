/* An HTTP thread: one libmicrohttpd daemon, driven by our own loop. The library's own epoll thread
 * stalls when exactly 128 events are ready, and its pool does not spread connections evenly.
 *
 * Only this thread calls the daemon. Other threads leave new sockets and finished calls in its
 * inboxes. */
#pragma once

#include "workers.h"

typedef struct Loop Loop;

/* `number` counts the site's loops from 0. */
bool loop_start(Site *site, Workers *workers, size_t number, Loop **out, Error *err);

/* Takes ownership of a connected socket. */
void loop_adopt(Loop *loop, int socket);

/* Has the loop look at the site's `wakes` and `stopping` again. */
void loop_signal(Loop *loop);

/* As http_server_is_alive. */
bool loop_is_alive(Loop *loop);

/* Once the site is stopping, waits for the calls in flight and closes every connection. */
void loop_join(Loop *loop);
void loop_free(Loop *loop);
