/* The system allocator behind arenas and buffers, with each block charged to the budget.
 *
 * Freed memory is kept for a while, since faulting in new pages slows a fit. It goes back to the
 * system when keeping it would exceed the limit, and when work has ended. */
#pragma once

#include "fitd/base/error.h"

/* Call it before any thread starts. */
void heap_init(void);

/* Each returns NULL on failure, leaving any old block as it was. */
void *heap_zeroed(size_t bytes, Error *err);
void *heap_grow(void *block, size_t old_bytes, size_t bytes, Error *err);

void *heap_shrink(void *block, size_t old_bytes, size_t bytes);
void heap_free(void *block, size_t bytes);

/* These account for small blocks that come straight from malloc, such as a library's. */
bool heap_charge(size_t bytes, Error *err);
void heap_refund(size_t bytes);

/* Returns freed memory to the system if work has paused. One thread calls it, about each second. */
void heap_trim_if_idle(void);
