/* Vector kernels for sets, held as lists of numbers or as bit masks. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    /* Puts distinct numbers in rising order. It is made for many short lists. */
    void (*sort)(uint32_t *members, size_t count);

    /* Sets `both` to a AND b, and counts its bits. */
    size_t (*intersect)(const uint64_t *a, const uint64_t *b, size_t words, uint64_t *both);
} SetKernels;

KERNEL_FAMILY(SetKernels, set_kernels)
