/* Left alone, glibc keeps freed blocks of up to 32 MB in each thread's heap, where no other thread
 * can use them. So we have large blocks mapped, and keep the spare ones, for all threads. We also
 * count what goes back to glibc, which it may be keeping.
 *
 * Of still larger blocks only the latest is kept, for the next large buffer. A request for zeroed
 * memory frees it instead, since its owner may touch little of it. */
#include "fitd/base/heap.h"

#include "fitd/base/budget.h"
#include "fitd/base/locked.h"

#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4 << 10,
    HUGE_PAGE = 2 << 20,
    MIN_MAPPED_BYTES = 256 << 10,
    MAX_HEAP_TOP_BYTES = 1 << 20, /* free at the end of a thread's heap, which no trim reaches */
    MAX_SPARES = 128,
    MAX_SPARE_BYTES = 32 << 20,
    MAX_ALL_SPARE_BYTES = 64 << 20,
    LARGEST_SPARE_DIVISOR = 16, /* of the limit */
    MAX_EXCESS_BYTES = 4 << 20, /* may be kept even when the whole limit is in use */
    MAX_SKIPPED_TRIMS = 10,     /* heap_trim_if_idle trims once in this many calls, even if busy */
};

typedef struct {
    void *block;
    size_t bytes;
} SpareBlock;

static struct {
    pthread_mutex_t lock;
    SpareBlock items[MAX_SPARES]; /* the oldest first */
    size_t count;
    SpareBlock largest; /* one of over MAX_SPARE_BYTES, or none */
    atomic_size_t bytes;
} spares = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The bytes given back to glibc since the latest trim. A thread that soon reuses what it freed,
 * as when serving predictions, never touches the shared count. */
static atomic_size_t freed;
static _Thread_local size_t freed_by_thread;

void heap_init(void)
{
    mallopt(M_MMAP_THRESHOLD, MIN_MAPPED_BYTES);
    mallopt(M_TRIM_THRESHOLD, MAX_HEAP_TOP_BYTES);
}

/* The caller holds the lock. */
static SpareBlock remove_spare(size_t index)
{
    SpareBlock spare = spares.items[index];
    memmove(spares.items + index, spares.items + index + 1,
            (--spares.count - index) * sizeof spare);
    spares.bytes -= spare.bytes;
    ASAN_UNPOISON_MEMORY_REGION(spare.block, spare.bytes);
    return spare;
}

/* glibc maps a large block only if no free space in its heap will hold it. So the pages that a
 * large block leaves behind may stay resident until a trim, like those of a small one. */
static void free_spare(SpareBlock spare)
{
    free(spare.block);
    freed += spare.bytes;
}

static void *resize(void *block, size_t old_bytes, size_t bytes)
{
    if (old_bytes < MIN_MAPPED_BYTES)
        return realloc(block, bytes);
    uintptr_t address = (uintptr_t)block;
    void *resized = realloc(block, bytes);
    if (resized)
        freed += (uintptr_t)resized == address ? old_bytes - MIN(old_bytes, bytes) : old_bytes;
    return resized;
}

static SpareBlock exchange_largest(SpareBlock spare)
{
    ASAN_POISON_MEMORY_REGION(spare.block, spare.bytes);
    LOCK_SCOPE(&spares.lock);
    SpareBlock before = spares.largest;
    spares.largest = spare;
    spares.bytes += spare.bytes - before.bytes;
    ASAN_UNPOISON_MEMORY_REGION(before.block, before.bytes);
    return before;
}

static bool free_oldest_spare(void)
{
    pthread_mutex_lock(&spares.lock);
    SpareBlock oldest = spares.count > 0 ? remove_spare(0) : (SpareBlock){0};
    pthread_mutex_unlock(&spares.lock);
    if (!oldest.block)
        oldest = exchange_largest((SpareBlock){0});
    free_spare(oldest);
    return oldest.bytes > 0;
}

static void keep_spare(SpareBlock spare)
{
    ASAN_POISON_MEMORY_REGION(spare.block, spare.bytes);
    pthread_mutex_lock(&spares.lock);
    while (spares.count == MAX_SPARES ||
           spares.bytes - spares.largest.bytes + spare.bytes > MAX_ALL_SPARE_BYTES) {
        SpareBlock oldest = remove_spare(0);
        pthread_mutex_unlock(&spares.lock);
        free_spare(oldest);
        pthread_mutex_lock(&spares.lock);
    }
    spares.items[spares.count++] = spare;
    spares.bytes += spare.bytes;
    pthread_mutex_unlock(&spares.lock);
}

/* Removes the spare block that is nearest in size, if there is one within a factor of two. */
static SpareBlock take_spare(size_t bytes)
{
    LOCK_SCOPE(&spares.lock);
    size_t best = MAX_SPARES, min_gap = bytes / 2;
    for (size_t i = 0; i < spares.count; i++) {
        size_t size = spares.items[i].bytes;
        size_t gap = size > bytes ? (size - bytes) / 2 : bytes - size;
        if (gap <= min_gap) {
            best = i;
            min_gap = gap;
        }
    }
    return best < MAX_SPARES ? remove_spare(best) : (SpareBlock){0};
}

static void trim(void)
{
    if (atomic_exchange(&freed, 0) > 0)
        malloc_trim(0);
}

static bool keeps_too_much(void)
{
    size_t kept = spares.bytes + freed;
    return kept > MAX_EXCESS_BYTES && budget_used() + kept > budget_limit();
}

static void make_room(void)
{
    while (keeps_too_much())
        if (freed > MAX_EXCESS_BYTES || !free_oldest_spare())
            trim();
}

void heap_trim_if_idle(void)
{
    static size_t kept_before, skipped_trims;
    size_t kept = spares.bytes + freed;
    if (kept == kept_before || ++skipped_trims == MAX_SKIPPED_TRIMS) {
        for (size_t i = 0; i <= MAX_SPARES && free_oldest_spare(); i++)
            continue;
        trim();
        skipped_trims = 0;
    }
    kept_before = kept;
}

bool heap_charge(size_t bytes, Error *err)
{
    TRY(budget_acquire(bytes, err));
    freed_by_thread -= MIN(freed_by_thread, bytes);
    make_room();
    return true;
}

void heap_refund(size_t bytes)
{
    budget_release(bytes);
    freed_by_thread += bytes;
    if (freed_by_thread >= MIN_MAPPED_BYTES) {
        freed += freed_by_thread;
        freed_by_thread = 0;
    }
}

/* A mapped block ends in a page that it only partly uses. */
static size_t cost_of(size_t bytes)
{
    return bytes < MIN_MAPPED_BYTES ? bytes : MIN(bytes, SIZE_MAX - PAGE) + PAGE;
}

static void *refuse(size_t bytes, Error *err)
{
    budget_release(bytes);
    error_set(err, ERR_MEMORY, NULL, 0, NULL,
              "the system refused %zu bytes of memory; send less data, or lower memory-limit to "
              "what the machine has",
              bytes);
    return NULL;
}

static void *map(size_t bytes, bool zeroed)
{
    bool is_largest = bytes > MAX_SPARE_BYTES;
    SpareBlock spare = is_largest ? exchange_largest((SpareBlock){0}) : take_spare(bytes);
    if (is_largest && zeroed) {
        free_spare(spare);
        spare = (SpareBlock){0};
    }
    make_room();
    char *block = spare.block ? resize(spare.block, spare.bytes, bytes) : calloc(1, bytes);
    if (!block) {
        free(spare.block);
        return NULL;
    }

    /* Faulting in a large array 4 KB at a time costs more than a pass over it. The advice covers
     * the whole mapping, since one that it had split could not be resized in place. */
    size_t lead = (uintptr_t)block % PAGE;
    if (bytes >= HUGE_PAGE)
        madvise(block - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
    return spare.block && zeroed ? memset(block, 0, bytes) : block;
}

void *heap_zeroed(size_t bytes, Error *err)
{
    bool mapped = bytes >= MIN_MAPPED_BYTES;
    if (!(mapped ? budget_acquire(cost_of(bytes), err) : heap_charge(bytes, err)))
        return NULL;
    void *block = mapped ? map(bytes, true) : calloc(1, bytes);
    return block ? block : refuse(cost_of(bytes), err);
}

void *heap_grow(void *block, size_t old_bytes, size_t bytes, Error *err)
{
    size_t more = cost_of(bytes) - cost_of(old_bytes);
    if (!heap_charge(more, err))
        return NULL;
    bool is_new_mapping = old_bytes == 0 && bytes >= MIN_MAPPED_BYTES;
    void *grown = is_new_mapping ? map(bytes, false) : resize(block, old_bytes, bytes);
    return grown ? grown : refuse(more, err);
}

void *heap_shrink(void *block, size_t old_bytes, size_t bytes)
{
    heap_refund(cost_of(old_bytes) - cost_of(bytes));
    return g_realloc(block, bytes);
}

void heap_free(void *block, size_t bytes)
{
    if (!block)
        return;
    if (bytes >= MIN_MAPPED_BYTES && bytes <= MAX_SPARE_BYTES) {
        keep_spare((SpareBlock){block, bytes});
        budget_release(cost_of(bytes));
    } else if (bytes > MAX_SPARE_BYTES && bytes <= budget_limit() / LARGEST_SPARE_DIVISOR) {
        free_spare(exchange_largest((SpareBlock){block, bytes}));
        budget_release(cost_of(bytes));
    } else {
        free(block);
        heap_refund(cost_of(bytes));
    }
}
