/* A few vectors of B are transposed into a panel that stays in the first-level cache. A tile of C
 * is then a sum of outer products, held in registers, and needs no sums across lanes (Goto and van
 * de Geijn, 2008). */
#include "fitd/math/rank_k.h"

#include "simd.h"

#include <glib.h>

enum {
    TILE_ROWS = VEC_REGISTERS / 4,
    EDGE_ROWS = 2, /* of the tiles that finish a panel */
    TILE_VECS = 3,
    PANEL_COLUMNS = TILE_VECS * LANES,
    LINE_DOUBLES = 8,
};

typedef struct {
    const RankUpdate *update;
    size_t left;                      /* its first column of C */
    size_t from, depth;               /* the part of each vector that it holds */
    size_t fetched, fetches_per_tile; /* counts of the upcoming runs */
    Vec values[RANK_K_DEPTH][TILE_VECS];
} Panel;

/* Parting even lanes from odd ones, log2(LANES) times over, transposes a square. */
SPECIALISED void transpose(Vec *square)
{
    UNROLLED
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        Vec parted[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES / 2; i++) {
            parted[i] = vec_even_lanes(square[2 * i], square[2 * i + 1]);
            parted[i + LANES / 2] = vec_odd_lanes(square[2 * i], square[2 * i + 1]);
        }
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            square[i] = parted[i];
    }
}

SPECIALISED void pack_square(Panel *panel, const double *const *b, size_t v, size_t k, size_t count)
{
    Vec square[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        square[i] = vec_load_some(b[i] + k, count);
    transpose(square);
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        panel->values[k + i][v] = square[i];
}

/* Whatever overhangs the edge of C repeats the last vector, and those products are dropped. */
static inline const double *vector_at(const Panel *panel, const double *vectors, size_t index)
{
    return vectors + MIN(index, panel->update->last - 1) * panel->update->stride + panel->from;
}

static void pack(Panel *panel)
{
    for (size_t v = 0; v < TILE_VECS && panel->left + v * LANES < panel->update->last; v++) {
        const double *b[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            b[i] = vector_at(panel, panel->update->b, panel->left + v * LANES + i);
        size_t k = 0, depth = panel->depth;
        for (; k + LANES <= depth; k += LANES)
            pack_square(panel, b, v, k, LANES);
        if (k < depth)
            pack_square(panel, b, v, k, depth % LANES);
    }
}

SPECIALISED void add_outer_product(const double *const *a, size_t k, const Vec *b, size_t rows,
                                   size_t vecs, Vec sums[][TILE_VECS])
{
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < vecs; v++)
            sums[i][v] = vec_fma(vec_splat(a[i][k]), b[v], sums[i][v]);
    }
}

SPECIALISED void add_tile(Panel *panel, size_t top, size_t rows, size_t vecs)
{
    const RankUpdate *update = panel->update;
    const double *a[TILE_ROWS];
    Vec sums[TILE_ROWS][TILE_VECS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        a[i] = vector_at(panel, update->a, top + i);
        UNROLLED
        for (size_t v = 0; v < vecs; v++)
            sums[i][v] = vec_splat(0);
    }

    size_t first_run = panel->fetched, k = 0;
    panel->fetched = MIN(first_run + panel->fetches_per_tile, update->n_upcoming);
    for (; k + LINE_DOUBLES <= panel->depth; k += LINE_DOUBLES) {
        for (size_t run = first_run; run < panel->fetched; run++)
            __builtin_prefetch(update->upcoming[run] + panel->from + k, 0, 2);
#pragma GCC unroll 2
        for (size_t step = k; step < k + LINE_DOUBLES; step++)
            add_outer_product(a, step, panel->values[step], rows, vecs, sums);
    }
    for (; k < panel->depth; k++)
        add_outer_product(a, k, panel->values[k], rows, vecs, sums);

    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        double *c = update->c + MIN(top + i, update->last - 1) * update->c_stride + panel->left;
        size_t width = top + i < update->last ? top + i + 1 - panel->left : 0;
        UNROLLED
        for (size_t v = 0; v < vecs; v++) {
            size_t at = v * LANES;
            if (at + LANES <= width)
                vec_store(c + at, vec_load(c + at) + sums[i][v]);
            else if (at < width)
                vec_store_first(c + at, vec_load_first(c + at, width - at) + sums[i][v],
                                width - at);
        }
    }
}

/* Near the diagonal, a tile is narrower than the panel. */
SPECIALISED void add_rows(Panel *panel, size_t top, size_t rows)
{
    size_t width = MIN(top + rows, panel->update->last) - panel->left;
    if (width <= LANES)
        add_tile(panel, top, rows, 1);
    else if (width <= 2 * (size_t)LANES)
        add_tile(panel, top, rows, 2);
    else
        add_tile(panel, top, rows, TILE_VECS);
}

static void update(const RankUpdate *update)
{
    Panel panel; /* too large to zero */
    size_t tiles = update->last * update->last / 2 / ((size_t)TILE_ROWS * PANEL_COLUMNS);
    panel.update = update;
    panel.fetches_per_tile = update->n_upcoming / (tiles + update->last / TILE_ROWS / 2 + 1) + 1;
    for (panel.from = 0; panel.from < update->length; panel.from += RANK_K_DEPTH) {
        panel.depth = MIN(RANK_K_DEPTH, update->length - panel.from);
        panel.fetched = 0;
        for (panel.left = 0; panel.left < update->last; panel.left += PANEL_COLUMNS) {
            pack(&panel);
            size_t top = MAX(update->first, panel.left);
            for (; top + TILE_ROWS <= update->last; top += TILE_ROWS)
                add_rows(&panel, top, TILE_ROWS);
            for (; top < update->last; top += EDGE_ROWS)
                add_rows(&panel, top, EDGE_ROWS);
        }
    }
}

static void update_sparse(const OuterRow *row, double *c, size_t c_stride)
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

const RankKernels KERNELS(rank_kernels) = {.update = update, .update_sparse = update_sparse};
