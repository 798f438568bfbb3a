/* The system allocator behind arenas and buffers, with each block charged to the budget. */
#pragma once

#include "fitd/base/error.h"

/* Each returns NULL on failure, leaving any old block as it was. */
void *heap_zeroed(size_t bytes, Error *err);
void *heap_grow(void *block, size_t old_bytes, size_t bytes, Error *err);

void heap_free(void *block, size_t bytes);
