#include "mappings.h"

#include "fitd/base/budget.h"
#include "fitd/base/locked.h"
#include "fitd/base/thread.h"

#include <sys/mman.h>

enum { DROP_INTERVAL_MICROSECONDS = 1000 };

struct Mappings {
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    GHashTable *lengths; /* by address */
    size_t total_bytes;
    bool stopping;
};

static void drop_pages(void *address, void *length, void *context G_GNUC_UNUSED)
{
    madvise(address, GPOINTER_TO_SIZE(length), MADV_DONTNEED);
}

/* Sleeps until something is mapped. Returns false if the thread must stop. */
static bool drop_if_crowded(Mappings *mappings)
{
    LOCK_SCOPE(&mappings->lock);
    while (mappings->total_bytes == 0 && !mappings->stopping)
        pthread_cond_wait(&mappings->changed, &mappings->lock);
    if (budget_used() + mappings->total_bytes > budget_limit() / 2)
        g_hash_table_foreach(mappings->lengths, drop_pages, NULL);
    return !mappings->stopping;
}

static void *run(void *mappings)
{
    pthread_setname_np(pthread_self(), "http-mappings");
    while (drop_if_crowded(mappings))
        g_usleep(DROP_INTERVAL_MICROSECONDS);
    return NULL;
}

Mappings *mappings_new(void)
{
    Mappings *mappings = g_new(Mappings, 1);
    *mappings = (Mappings){
        .lengths = g_hash_table_new(NULL, NULL),
    };
    mappings->thread = thread_start(run, mappings);
    return mappings;
}

void mappings_free(Mappings *mappings)
{
    pthread_mutex_lock(&mappings->lock);
    mappings->stopping = true;
    pthread_cond_signal(&mappings->changed);
    pthread_mutex_unlock(&mappings->lock);
    pthread_join(mappings->thread, NULL);

    g_hash_table_unref(mappings->lengths);
    g_free(mappings);
}

const char *mappings_add(Mappings *mappings, int file, size_t length)
{
    void *address = mmap(NULL, length, PROT_READ, MAP_SHARED, file, 0);
    if (address == MAP_FAILED)
        return NULL;
    LOCK_SCOPE(&mappings->lock);
    g_hash_table_insert(mappings->lengths, address, GSIZE_TO_POINTER(length));
    mappings->total_bytes += length;
    pthread_cond_signal(&mappings->changed);
    return address;
}

void mappings_remove(Mappings *mappings, Text mapping)
{
    /* Forget the address first, or the thread might drop whatever is mapped there next. */
    pthread_mutex_lock(&mappings->lock);
    g_hash_table_remove(mappings->lengths, mapping.bytes);
    mappings->total_bytes -= mapping.length;
    pthread_mutex_unlock(&mappings->lock);
    munmap((void *)mapping.bytes, mapping.length);
}
