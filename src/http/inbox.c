#include "inbox.h"

#include "fitd/base/locked.h"

#include <sys/eventfd.h>

void inbox_post(Inbox *inbox, GList *link)
{
    pthread_mutex_lock(&inbox->lock);
    g_queue_push_tail_link(&inbox->items, link);
    pthread_mutex_unlock(&inbox->lock);
    eventfd_write(inbox->signal, 1);
}

GQueue inbox_take(Inbox *inbox)
{
    LOCK_SCOPE(&inbox->lock);
    GQueue taken = inbox->items;
    g_queue_init(&inbox->items);
    return taken;
}
