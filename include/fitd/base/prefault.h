/* Faults in the pages of a large block that is about to be filled, and leaves its bytes as they
 * are. A new page costs more than a pass over it, and on a virtual machine many times more. */
#pragma once

#include "fitd/base/error.h"

/* Divides the block among the compute threads. Threads that met its pages as they filled it would
 * often fault on the same one, and each clear a page for it. */
bool prefault_in_parallel(void *block, size_t bytes, Error *err);

typedef struct Prefault Prefault;

/* Works back from the block's end on a thread of its own, while the caller fills it from the start.
 * Returns NULL if the block is too small to gain, or there is no thread to be had. */
Prefault *prefault_start(void *block, size_t bytes);

/* Call it before the block is freed. */
void prefault_stop(Prefault *prefault);
