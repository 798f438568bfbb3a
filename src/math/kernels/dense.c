/* The kernels of fitd/math/dense.h. */
#include "fitd/math/dense.h"

#include "simd.h"

#include <math.h>

/* Independent sums, to cover the latency of a multiply-add. */
enum { CHAINS = 4, STEP = CHAINS * LANES };

static double dot(const double *x, const double *y, size_t count)
{
    Vec sums[CHAINS] = {0};
    size_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++)
            sums[c] = vec_fma(vec_load(x + i + c * LANES), vec_load(y + i + c * LANES), sums[c]);
    }
    Vec sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; i < count; i += LANES) {
        size_t lanes = lanes_left(i, count);
        sum = vec_fma(vec_load_first(x + i, lanes), vec_load_first(y + i, lanes), sum);
    }
    return vec_sum(sum);
}

static void axpy(double a, const double *x, double *y, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(y + i, vec_fma(vec_splat(a), vec_load(x + i), vec_load(y + i)));
    size_t rest = count - i;
    if (rest > 0)
        vec_store_first(
            y + i, vec_fma(vec_splat(a), vec_load_first(x + i, rest), vec_load_first(y + i, rest)),
            rest);
}

static void affine(const double *x, size_t count, Affine map, double *out)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        Vec v = vec_load(x + i);
        Vec filled = vec_select(vec_present(v), v, vec_splat(map.fill));
        vec_store(out + i, (filled - map.shift) * map.factor);
    }
    for (; i < count; i++)
        out[i] = affine_apply(map, x[i]);
}

typedef struct {
    Vec fill, shift, factor;
} LaneMaps;

SPECIALISED void pack_square(const double *const *columns, LaneMaps maps, size_t row, size_t rows,
                             size_t lanes, double *out, size_t stride)
{
    Vec square[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        square[i] = vec_load_some(columns[i] + row, rows);
    vec_transpose(square);
    UNROLLED
    for (size_t i = 0; i < LANES; i++) {
        Vec filled = vec_select(vec_present(square[i]), square[i], maps.fill);
        if (i < rows)
            vec_store_some(out + (row + i) * stride, (filled - maps.shift) * maps.factor, lanes);
    }
}

SPECIALISED void pack_columns(const ColumnPacking *p, size_t first, size_t lanes)
{
    const double *columns[LANES];
    LaneMaps maps;
    UNROLLED
    for (size_t i = 0; i < LANES; i++) {
        size_t j = first + (i < lanes ? i : 0);
        columns[i] = p->columns[j] + p->first_row;
        maps.fill[i] = p->maps[j].fill;
        maps.shift[i] = p->maps[j].shift;
        maps.factor[i] = p->maps[j].factor;
    }
    size_t row = 0, rows = p->rows, stride = p->stride;
    double *out = p->out + first;
    for (; row + LANES <= rows; row += LANES)
        pack_square(columns, maps, row, LANES, lanes, out, stride);
    if (row < rows)
        pack_square(columns, maps, row, rows % LANES, lanes, out, stride);
}

static void pack_rows(const ColumnPacking *p)
{
    size_t first = 0;
    for (; first + LANES <= p->count; first += LANES)
        pack_columns(p, first, LANES);
    if (first < p->count)
        pack_columns(p, first, p->count % LANES);
}

typedef struct {
    Mask count; /* negated, as a true comparison is -1 */
    Vec sum, squares, min, max;
} LaneSums;

static inline void add_to_sums(LaneSums *sums, Vec v, double pivot)
{
    Mask present = vec_present(v);
    Vec difference = vec_select(present, v - pivot, vec_splat(0));
    sums->count += present;
    sums->sum += difference;
    sums->squares = vec_fma(difference, difference, sums->squares);
    sums->min = vec_min(v, sums->min);
    sums->max = vec_max(v, sums->max);
}

static PivotSums pivot_sums(const double *x, size_t count, double pivot)
{
    LaneSums even = {.min = vec_splat(INFINITY), .max = vec_splat(-INFINITY)}, odd = even;
    size_t i = 0;
    for (; i + 2 * (size_t)LANES <= count; i += 2 * (size_t)LANES) {
        __builtin_prefetch(x + i + STREAM_AHEAD);
        __builtin_prefetch(x + i + STREAM_AHEAD + LANES);
        add_to_sums(&even, vec_load(x + i), pivot);
        add_to_sums(&odd, vec_load(x + i + LANES), pivot);
    }
    for (; i < count; i += LANES) {
        size_t lanes = lanes_left(i, count);
        Vec v = vec_select(mask_first(lanes), vec_load_first(x + i, lanes), vec_splat(NAN));
        add_to_sums(&even, v, pivot);
    }
    PivotSums sums = {0, vec_sum(even.sum + odd.sum), vec_sum(even.squares + odd.squares), INFINITY,
                      -INFINITY};
    Vec min = vec_min(even.min, odd.min), max = vec_max(even.max, odd.max);
    for (int lane = 0; lane < LANES; lane++) {
        sums.count -= (double)(even.count[lane] + odd.count[lane]);
        sums.min = min[lane] < sums.min ? min[lane] : sums.min;
        sums.max = max[lane] > sums.max ? max[lane] : sums.max;
    }
    return sums;
}

static void exponentiate(double *x, size_t count)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(x + i, vec_exp(vec_load(x + i)));
    if (i < count)
        vec_store_first(x + i, vec_exp(vec_load_first(x + i, count - i)), count - i);
}

/* A tile of C that fits in the registers, with room left for a row of B. */
enum { TILE_ROWS = 6, TILE_VECS = VEC_REGISTERS == 32 ? 4 : 2, TILE_COLUMNS = TILE_VECS * LANES };

/* Computes a tile of C that is `rows` high and `vecs` vectors wide, where each vector has
 * `lanes` columns. */
SPECIALISED void product_tile(const MatrixProduct *p, size_t row, size_t column, size_t rows,
                              size_t vecs, size_t lanes)
{
    const double *a = p->a + row * p->a_row_stride, *b = p->b + column;
    double *c = p->c + row * p->c_stride + column;
    Vec sums[TILE_ROWS][TILE_VECS], b_row[TILE_VECS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < vecs; v++)
            sums[i][v] = vec_load_some(c + i * p->c_stride + v * LANES, lanes);
    }
    for (size_t k = 0; k < p->k; k++, a += p->a_column_stride, b += p->b_stride) {
        UNROLLED
        for (size_t v = 0; v < vecs; v++) {
            if (p->upcoming && v * LANES % LINE_DOUBLES == 0)
                __builtin_prefetch(p->upcoming + column * p->k + (k * vecs + v) * LANES);
            b_row[v] = vec_load_some(b + v * LANES, lanes);
        }
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            UNROLLED
            for (size_t v = 0; v < vecs; v++)
                sums[i][v] = vec_fma(vec_splat(a[i * p->a_row_stride]), b_row[v], sums[i][v]);
        }
    }
    size_t c_stride = p->c_stride;
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < vecs; v++)
            vec_store_some(c + i * c_stride + v * LANES, sums[i][v], lanes);
    }
}

SPECIALISED void product_strip(const MatrixProduct *p, size_t column, size_t vecs, size_t lanes)
{
    size_t row = 0;
    for (; row + TILE_ROWS <= p->m; row += TILE_ROWS)
        product_tile(p, row, column, TILE_ROWS, vecs, lanes);
    /* The rest make one tile, since a single row has too few sums to keep the units busy. */
    UNROLLED
    for (size_t rows = 1; rows < TILE_ROWS; rows++)
        if (row + rows == p->m)
            product_tile(p, row, column, rows, vecs, lanes);
}

static void product(const MatrixProduct *p)
{
    size_t column = 0;
    for (; column + TILE_COLUMNS <= p->n; column += TILE_COLUMNS)
        product_strip(p, column, TILE_VECS, LANES);
    for (; column < p->n; column += LANES)
        product_strip(p, column, 1, lanes_left(column, p->n));
}

const DenseKernels KERNELS(dense_kernels) = {
    .dot = dot,
    .axpy = axpy,
    .affine = affine,
    .pack_rows = pack_rows,
    .pivot_sums = pivot_sums,
    .exp = exponentiate,
    .product = product,
};
