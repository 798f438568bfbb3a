/* A queue through which other threads pass sockets and calls to an HTTP thread. Posting wakes
 * that thread through an eventfd. */
#pragma once

#include <glib.h>
#include <pthread.h>

typedef struct {
    int signal; /* several inboxes may share one */
    pthread_mutex_t lock;
    GQueue items;
} Inbox;

/* Safe from any thread. */
void inbox_post(Inbox *inbox, GList *link);

/* Takes all the items. Read the eventfd first, so that a later post signals again. */
GQueue inbox_take(Inbox *inbox);
