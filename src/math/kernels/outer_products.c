/* A tile of C is summed in registers. The tiles of one panel of its columns are taken in turn, so
 * that those columns of the rows stay in the first-level cache (Goto and van de Geijn, 2008). */
#include "fitd/math/outer_products.h"

#include "simd.h"

#include <glib.h>

enum {
    TILE_ROWS = VEC_REGISTERS / 4,
    EDGE_ROWS = TILE_ROWS / 2, /* of a tile that finishes a panel */
    TILE_VECS = 3,
    PANEL_COLUMNS = TILE_VECS * LANES,
};

typedef struct {
    size_t top, left;
    size_t first_run, end_run; /* the upcoming runs that it fetches */
} Tile;

SPECIALISED void add_row(const double *row, Tile tile, size_t rows, size_t vecs,
                         Vec sums[][TILE_VECS])
{
    Vec right[TILE_VECS];
    UNROLLED
    for (size_t v = 0; v < vecs; v++)
        right[v] = vec_load(row + tile.left + v * LANES);
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < vecs; v++)
            sums[i][v] = vec_fma(vec_splat(row[tile.top + i]), right[v], sums[i][v]);
    }
}

/* Adds the first `width` of the sums. */
SPECIALISED void add_sums(const Vec *sums, size_t vecs, size_t width, double *c)
{
    UNROLLED
    for (size_t v = 0, at = 0; v < vecs; v++, at += LANES) {
        if (at + LANES <= width)
            vec_store(c + at, vec_load(c + at) + sums[v]);
        else if (at < width)
            vec_store_first(c + at, vec_load_first(c + at, width - at) + sums[v], width - at);
    }
}

SPECIALISED void add_tile(const OuterBlock *block, Tile tile, size_t rows, size_t vecs)
{
    Vec sums[TILE_ROWS][TILE_VECS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < vecs; v++)
            sums[i][v] = vec_splat(0);
    }
    const double *row = block->rows;
    size_t r = 0;
    for (; r + LINE_DOUBLES <= block->count; r += LINE_DOUBLES) {
        for (size_t run = tile.first_run; run < tile.end_run; run++)
            __builtin_prefetch(block->upcoming[run] + r, 0, 2);
#pragma GCC unroll 2
        for (size_t step = 0; step < LINE_DOUBLES; step++, row += block->stride)
            add_row(row, tile, rows, vecs, sums);
    }
    for (; r < block->count; r++, row += block->stride)
        add_row(row, tile, rows, vecs, sums);
    UNROLLED
    for (size_t i = 0; i < rows; i++)
        if (tile.top + i < block->last)
            add_sums(sums[i], vecs, tile.top + i + 1 - tile.left,
                     block->c + (tile.top + i) * block->c_stride + tile.left);
}

/* Near the diagonal, a tile is narrower than the panel. */
SPECIALISED void add_tile_of_height(const OuterBlock *block, Tile tile, size_t rows)
{
    size_t width = MIN(tile.top + rows, block->last) - tile.left;
    if (width <= LANES)
        add_tile(block, tile, rows, 1);
    else if (width <= 2 * (size_t)LANES)
        add_tile(block, tile, rows, 2);
    else
        add_tile(block, tile, rows, TILE_VECS);
}

static void add_block(const OuterBlock *block)
{
    size_t last = block->last;
    size_t tiles = last * (last + PANEL_COLUMNS) / 2 / ((size_t)TILE_ROWS * PANEL_COLUMNS) + 1;
    size_t runs_per_tile = block->n_upcoming / tiles + 1;
    for (Tile tile = {0}; tile.left < last; tile.left += PANEL_COLUMNS) {
        for (tile.top = MAX(block->first, tile.left); tile.top < last; tile.top += TILE_ROWS) {
            tile.first_run = tile.end_run;
            tile.end_run = MIN(tile.first_run + runs_per_tile, block->n_upcoming);
            if (last - tile.top > EDGE_ROWS)
                add_tile_of_height(block, tile, TILE_ROWS);
            else
                add_tile_of_height(block, tile, EDGE_ROWS);
        }
    }
}

static void add_sparse(const OuterRow *row, double *c, size_t c_stride)
{
    for (size_t e = 0; e < row->count; e++) {
        double value = row->values[e], *sums = c + row->columns[e] * c_stride;
        size_t j = 0;
        for (; j + LANES <= row->n_dense; j += LANES)
            vec_store(sums + j,
                      vec_fma(vec_splat(value), vec_load(row->dense + j), vec_load(sums + j)));
        for (; j < row->n_dense; j++)
            sums[j] += value * row->dense[j];
        for (size_t other = 0; other <= e; other++)
            sums[row->columns[other]] += value * row->values[other];
    }
}

const OuterKernels KERNELS(outer_kernels) = {.add_block = add_block, .add_sparse = add_sparse};
