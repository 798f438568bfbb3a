/* The kernels of fitd/math/hashing.h. */
#include "fitd/math/hashing.h"

#include "fitd/math/sort.h"
#include "simd.h"

typedef uint64_t HashVec __attribute__((vector_size(sizeof(Vec))));

static void add_numbers(uint64_t *hashes, const double *numbers, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        __builtin_prefetch(numbers + i + STREAM_AHEAD);
        Vec number = vec_load(numbers + i) + 0.0; /* -0 becomes 0 */
        HashVec bits = (HashVec)number, hash;
        HashVec key = (bits ^ (-(bits >> 63) | UINT64_C(1) << 63)) | ~(HashVec)(number <= INFINITY);
        memcpy(&hash, hashes + i, sizeof hash);
        hash = (hash ^ key ^ key >> 32) * HASH_MULTIPLIER;
        hash ^= hash >> HASH_SHIFT;
        memcpy(hashes + i, &hash, sizeof hash);
    }
    for (; i < count; i++)
        hashes[i] = hash_cell(hashes[i], sort_key(numbers[i]));
}

const HashKernels KERNELS(hash_kernels) = {.add_numbers = add_numbers};
