/* The kernel of fitd/math/quickscorer.h. */
#include "fitd/math/quickscorer.h"

#include "simd.h"

enum { TILE_VECS = QUICK_ROWS / LANES < 8 ? QUICK_ROWS / LANES : 8, TILE_ROWS = TILE_VECS * LANES };

/* Each clears the split's left leaves in the lanes that go right. */
#if defined(KERNEL_ISA_avx512)

static inline Mask after_comparison(Mask leaves, Vec cells, const QuickSplit *split)
{
    __mmask8 right = _mm512_cmp_pd_mask(vec_splat(split->operand.number), cells, _CMP_LT_OQ);
    __m512i left_leaves = _mm512_set1_epi64((int64_t)split->left_leaves);
    return (Mask)_mm512_mask_andnot_epi64((__m512i)leaves, right, left_leaves, (__m512i)leaves);
}

#else

static inline Mask after_comparison(Mask leaves, Vec cells, const QuickSplit *split)
{
    return leaves & ~((cells > split->operand.number) & (int64_t)split->left_leaves);
}

#endif

static inline Mask after_mask(Mask leaves, Vec cells, const QuickSplit *split)
{
    Mask right = ((Mask)cells & (int64_t)split->operand.bits) != 0;
    return leaves & ~(right & (int64_t)split->left_leaves);
}

SPECIALISED void add_tile(const QuickTree *tree, const QuickValue *cells, double *sums)
{
    Mask leaves[TILE_VECS];
    UNROLLED
    for (size_t v = 0; v < TILE_VECS; v++)
        leaves[v] = ~(Mask){0};
    const QuickSplit *split = tree->splits;
    for (const QuickSplit *end = split + tree->comparisons; split < end; split++) {
        UNROLLED
        for (size_t v = 0; v < TILE_VECS; v++)
            leaves[v] = after_comparison(leaves[v],
                                         vec_load(&cells[split->column + v * LANES].number), split);
    }
    for (const QuickSplit *end = split + tree->masks; split < end; split++) {
        UNROLLED
        for (size_t v = 0; v < TILE_VECS; v++)
            leaves[v] =
                after_mask(leaves[v], vec_load(&cells[split->column + v * LANES].number), split);
    }
    uint64_t bits[TILE_ROWS];
    UNROLLED
    for (size_t v = 0; v < TILE_VECS; v++) {
        Mask remaining = leaves[v];
        memcpy(bits + v * LANES, &remaining, sizeof remaining);
    }
    const double *values = tree->leaves;
#pragma GCC unroll 4
    for (size_t row = 0; row < TILE_ROWS; row++)
        sums[row] += values[(unsigned)__builtin_ctzll(bits[row])];
}

static void add_leaves(const QuickTree *trees, size_t count, size_t step, const QuickValue *cells,
                       double sums[QUICK_ROWS])
{
    for (size_t tree = 0; tree < count; tree++)
        for (size_t row = 0; row < QUICK_ROWS; row += TILE_ROWS)
            add_tile(&trees[tree * step], cells + row, sums + row);
}

const QuickScorerKernels KERNELS(quickscorer_kernels) = {.add_leaves = add_leaves};
