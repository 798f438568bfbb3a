/* Vector kernels for sets, held as lists of numbers or as bit masks. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

enum { LIST_PADDING = 16 };

typedef struct {
    /* Puts distinct numbers in rising order. It is made for many short lists. */
    void (*sort)(uint32_t *members, size_t count);

    /* Copies the lists that begin at these offsets, each with the 0 that ends it, and returns the
     * total length. It may read and write LIST_PADDING members past the end of either array. */
    size_t (*concatenate)(const uint32_t *lists, const uint32_t *starts, size_t count,
                          uint32_t *out);

    /* Sets `both` to a AND b, and counts its bits. */
    size_t (*intersect)(const uint64_t *a, const uint64_t *b, size_t words, uint64_t *both);
} SetKernels;

KERNEL_FAMILY(SetKernels, set_kernels)
