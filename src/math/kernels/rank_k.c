/* A tile of dot products is summed lane by lane in registers, so columns need no transposing. */
#include "fitd/math/rank_k.h"

#include "simd.h"

#include <glib.h>

enum {
    TILE_I = 4,
    TILE_J = VEC_REGISTERS == 32 ? 6 : 3,
    TILE = TILE_I * TILE_J,
    BAND = 64, /* vectors of A that stay in the second-level cache while B streams past */
};

/* The sums of neighbouring lanes: those of a, then those of b. */
static inline Vec add_pairs(Vec a, Vec b)
{
#if defined(KERNEL_ISA_avx512)
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14) +
           __builtin_shufflevector(a, b, 1, 3, 5, 7, 9, 11, 13, 15);
#elif defined(KERNEL_ISA_avx2)
    return __builtin_shufflevector(a, b, 0, 2, 4, 6) + __builtin_shufflevector(a, b, 1, 3, 5, 7);
#else
    return __builtin_shufflevector(a, b, 0, 2) + __builtin_shufflevector(a, b, 1, 3);
#endif
}

/* Lane i of the result is the sum of vectors[i], which it overwrites. */
SPECIALISED Vec sum_each(Vec *vectors)
{
    UNROLLED
    for (int halving = 1; halving <= __builtin_ctz(LANES); halving++) {
        size_t count = (size_t)LANES >> halving;
        UNROLLED
        for (size_t i = 0; i < count; i++)
            vectors[i] = add_pairs(vectors[2 * i], vectors[2 * i + 1]);
    }
    return vectors[0];
}

SPECIALISED void multiply_step(const double *const *a, const double *const *b, size_t at,
                               size_t count, Vec *sums)
{
    Vec right[TILE_J];
    UNROLLED
    for (size_t j = 0; j < TILE_J; j++)
        right[j] = vec_load_some(b[j] + at, count);
    UNROLLED
    for (size_t i = 0; i < TILE_I; i++) {
        Vec left = vec_load_some(a[i] + at, count);
        UNROLLED
        for (size_t j = 0; j < TILE_J; j++)
            sums[i * TILE_J + j] = vec_fma(left, right[j], sums[i * TILE_J + j]);
    }
}

/* A tile that overhangs the edge repeats the last vector, and drops those products. */
static void update_tile(const RankUpdate *update, size_t top, size_t left)
{
    const double *a[TILE_I], *b[TILE_J];
    UNROLLED
    for (size_t i = 0; i < TILE_I; i++)
        a[i] = update->a + MIN(top + i, update->last - 1) * update->stride;
    UNROLLED
    for (size_t j = 0; j < TILE_J; j++)
        b[j] = update->b + MIN(left + j, update->last - 1) * update->stride;

    Vec sums[TILE] = {0};
    size_t at = 0;
    for (; at + LANES <= update->length; at += LANES)
        multiply_step(a, b, at, LANES, sums);
    if (at < update->length)
        multiply_step(a, b, at, update->length % LANES, sums);

    double totals[TILE + LANES] = {0};
    UNROLLED
    for (size_t t = 0; t < TILE; t += LANES)
        vec_store(totals + t, sum_each(sums + t));

    for (size_t i = MAX(top, left); i < MIN(top + TILE_I, update->last); i++) {
        double *c = update->c + i * update->c_stride + left;
        const double *row = totals + (i - top) * TILE_J;
        for (size_t j = 0; j < MIN(TILE_J, i + 1 - left); j++)
            c[j] += row[j];
    }
}

static void update(const RankUpdate *update)
{
    for (size_t band = update->first; band < update->last; band += BAND) {
        size_t end = MIN(band + BAND, update->last);
        for (size_t left = 0; left < end; left += TILE_J)
            for (size_t top = band; top < end; top += TILE_I)
                if (left < top + TILE_I)
                    update_tile(update, top, left);
    }
}

const RankKernels KERNELS(rank_kernels) = {.update = update};
