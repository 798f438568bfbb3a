#include "heap.h"

#include "fitd/base/budget.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static void *refuse(size_t bytes, Error *err)
{
    budget_give(bytes);
    error_set(err, ERR_MEMORY, NULL, 0, NULL,
              "the system refused %zu bytes of memory; send less data, or lower memory-limit to "
              "what the machine has",
              bytes);
    return NULL;
}

void *heap_zeroed(size_t bytes, Error *err)
{
    if (!budget_take(bytes, err))
        return NULL;
    char *block = calloc(1, bytes);
    if (!block)
        return refuse(bytes, err);

    /* Faulting in a large array 4 KB at a time costs more than a pass over it. */
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (bytes >= lead + HUGE_PAGE)
        madvise(block + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return block;
}

void *heap_grow(void *block, size_t old_bytes, size_t bytes, Error *err)
{
    if (!budget_take(bytes - old_bytes, err))
        return NULL;
    void *grown = realloc(block, bytes);
    return grown ? grown : refuse(bytes - old_bytes, err);
}

void heap_free(void *block, size_t bytes)
{
    if (!block)
        return;
    free(block);
    budget_give(bytes);
}
