/* Hashes of rows, built up a cell at a time. Models store them, so they must never change. */
#pragma once

#include "fitd/math/isa.h"

#include <stddef.h>
#include <stdint.h>

#define HASH_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)
enum { HASH_SHIFT = 29 };

static inline uint64_t hash_combine(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * HASH_MULTIPLIER;
    return hash ^ hash >> HASH_SHIFT;
}

/* Round numbers differ only in their high bits, which multiplication does not carry downwards. */
static inline uint64_t hash_cell(uint64_t hash, uint64_t cell)
{
    return hash_combine(hash, cell ^ cell >> 32);
}

typedef struct {
    /* Sets each hash to hash_cell(hash, sort_key(number)). */
    void (*add_numbers)(uint64_t *hashes, const double *numbers, size_t count);
} HashKernels;

KERNEL_FAMILY(HashKernels, hash_kernels)
