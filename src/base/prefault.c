#include "fitd/base/prefault.h"

#include "fitd/base/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, MIN_BYTES = 16 << 20 };

struct Prefault {
    char *first; /* of the huge pages that lie wholly in the block */
    size_t pages;
    pthread_t thread;
    atomic_bool stopping;
};

static Prefault pages_of(char *block, size_t bytes)
{
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    return bytes < MIN_BYTES
               ? (Prefault){0}
               : (Prefault){.first = block + lead, .pages = (bytes - lead) / HUGE_PAGE};
}

/* If this fails, the page is simply faulted in when it is used. */
static bool fault_page(void *context, size_t page, size_t lane G_GNUC_UNUSED,
                       Error *err G_GNUC_UNUSED)
{
    const Prefault *prefault = context;
    madvise(prefault->first + page * HUGE_PAGE, HUGE_PAGE, MADV_POPULATE_WRITE);
    return true;
}

bool prefault_in_parallel(void *block, size_t bytes, Error *err)
{
    Prefault prefault = pages_of(block, bytes);
    return parallel_for(prefault.pages, fault_page, &prefault, err);
}

static void *fault_from_end(void *context)
{
    Prefault *prefault = context;
    pthread_setname_np(pthread_self(), "prefault");
    for (size_t page = prefault->pages; page-- > 0 && !prefault->stopping;)
        fault_page(prefault, page, 0, NULL);
    return NULL;
}

Prefault *prefault_start(void *block, size_t bytes)
{
    g_autofree Prefault *prefault = g_new(Prefault, 1);
    *prefault = pages_of(block, bytes);
    if (prefault->pages == 0 ||
        pthread_create(&prefault->thread, NULL, fault_from_end, prefault) != 0)
        return NULL;
    return g_steal_pointer(&prefault);
}

void prefault_stop(Prefault *prefault)
{
    prefault->stopping = true;
    pthread_join(prefault->thread, NULL);
    g_free(prefault);
}
