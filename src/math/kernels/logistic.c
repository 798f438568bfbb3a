/* The kernels of fitd/math/logistic.h. */
#include "fitd/math/logistic.h"

#include "simd.h"

#include <stdbool.h>

/* For x >= 0. With 1 + x = 2^n m and m within a factor of sqrt 2 of 1, the logarithm is
 * n ln 2 + 2 atanh s, where s = (m - 1) / (m + 1), plus what rounding took from 1 + x. */
static inline Vec vec_log1p(Vec x)
{
    const int64_t sqrt_half = 0x3fe6a09e667f3bcd, exponent_field = 0x7ff0000000000000;
    Vec sum = x + 1;
    Mask exponent = ((Mask)sum - sqrt_half) & exponent_field;
    Vec m = (Vec)((Mask)sum - exponent);
    Vec n = (Vec)((exponent >> 52) | (Mask)vec_splat(0x1p52)) - 0x1p52;

    Vec s = (m - 1) / (m + 1), series = vec_splat(0);
    UNROLLED
    for (int power = 21; power > 0; power -= 2)
        series = vec_fma(series, s * s, vec_splat(2.0 / power));
    return vec_fma(n, vec_splat(0x1.62e42fefa39efp-1), vec_fma(series, s, (x - (sum - 1)) / sum));
}

SPECIALISED Vec sigmoid_losses(double *scores, Vec labels, size_t count)
{
    Vec signs = 1 - 2 * labels;
    Vec wrong_log_odds = signs * vec_load_some(scores, count); /* the log odds of the wrong label */
    Vec odds = vec_exp(-vec_abs(wrong_log_odds));
    vec_store_some(scores, signs * vec_select(wrong_log_odds > 0, vec_splat(1), odds) / (1 + odds),
                   count);
    return vec_max(vec_splat(0), wrong_log_odds) + vec_log1p(odds);
}

SPECIALISED Vec softmax_losses(double *scores, size_t outputs, size_t stride, Vec labels,
                               size_t count)
{
    Vec top = vec_load_some(scores, count);
    for (size_t k = 1; k < outputs; k++)
        top = vec_max(top, vec_load_some(scores + k * stride, count));

    /* The true label's term is summed separately, so that it cannot swamp the others. */
    Vec own_score = {0}, own = {0}, others = {0};
    for (size_t k = 0; k < outputs; k++) {
        Mask is_own = labels == (double)k;
        Vec score = vec_load_some(scores + k * stride, count) - top, term = vec_exp(score);
        own_score = vec_select(is_own, score, own_score);
        own = vec_select(is_own, term, own);
        others += vec_select(is_own, vec_splat(0), term);
        vec_store_some(scores + k * stride, term, count);
    }

    Vec inverse_total = 1 / (own + others);
    for (size_t k = 0; k < outputs; k++) {
        Vec term =
            vec_select(labels == (double)k, -others, vec_load_some(scores + k * stride, count));
        vec_store_some(scores + k * stride, term * inverse_total, count);
    }
    return vec_log1p(others + (own - 1)) - own_score;
}

SPECIALISED Vec losses(double *scores, size_t outputs, size_t stride, const double *labels,
                       size_t count)
{
    return outputs == 1
               ? sigmoid_losses(scores, vec_load_some(labels, count), count)
               : softmax_losses(scores, outputs, stride, vec_load_some(labels, count), count);
}

static double cross_entropy(double *scores, size_t outputs, size_t stride, const double *labels,
                            const double *weights, size_t rows)
{
    Vec sum = {0};
    size_t row = 0;
    for (; row + LANES <= rows; row += LANES)
        sum = vec_fma(vec_load(weights + row),
                      losses(scores + row, outputs, stride, labels + row, LANES), sum);
    if (row < rows)
        sum = vec_fma(vec_load_first(weights + row, rows - row),
                      losses(scores + row, outputs, stride, labels + row, rows - row), sum);
    return vec_sum(sum);
}

static void multiply(const double *a, const double *b, size_t count, double *out)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vec_store(out + i, vec_load(a + i) * vec_load(b + i));
    size_t left = count - i;
    vec_store_first(out + i, vec_load_first(a + i, left) * vec_load_first(b + i, left), left);
}

enum { TILE_HEIGHT = VEC_REGISTERS == 32 ? 5 : 3, TILE_WIDTH = VEC_REGISTERS == 32 ? 5 : 4 };

/* Folding in halves takes fewer and shorter chains of additions than vec_sum. */
static inline double folded_sum(Vec v)
{
    typedef double DoublePair __attribute__((vector_size(2 * sizeof(double))));
    DoublePair pairs[LANES / 2];
    memcpy(pairs, &v, sizeof v);
    UNROLLED
    for (int half = LANES / 4; half > 0; half /= 2) {
        UNROLLED
        for (int i = 0; i < half; i++)
            pairs[i] += pairs[i + half];
    }
    return pairs[0][0] + pairs[0][1];
}

SPECIALISED void tile_step(BlockColumns a, BlockColumns b, size_t row, size_t count,
                           Vec sums[TILE_HEIGHT][TILE_WIDTH])
{
    Vec left[TILE_HEIGHT];
    UNROLLED
    for (size_t i = 0; i < a.count; i++)
        left[i] = vec_load_some(a.values + i * a.stride + row, count);
    UNROLLED
    for (size_t j = 0; j < b.count; j++) {
        Vec right = vec_load_some(b.values + j * b.stride + row, count);
        UNROLLED
        for (size_t i = 0; i < a.count; i++)
            sums[i][j] = vec_fma(left[i], right, sums[i][j]);
    }
}

SPECIALISED void tile(BlockColumns a, BlockColumns b, size_t rows, double *out, size_t out_stride)
{
    Vec sums[TILE_HEIGHT][TILE_WIDTH] = {0};
    size_t row = 0;
    for (; row + LANES <= rows; row += LANES)
        tile_step(a, b, row, LANES, sums);
    if (row < rows)
        tile_step(a, b, row, rows - row, sums);
    UNROLLED
    for (size_t i = 0; i < a.count; i++) {
        UNROLLED
        for (size_t j = 0; j < b.count; j++)
            out[i * out_stride + j] += folded_sum(sums[i][j]);
    }
}

static inline BlockColumns column_range(BlockColumns all, size_t first, size_t count)
{
    return (BlockColumns){all.values + first * all.stride, count, all.stride};
}

SPECIALISED void strip(BlockColumns a, BlockColumns b, size_t rows, double *out, size_t out_stride)
{
    size_t j = 0;
    for (; j + TILE_WIDTH <= b.count; j += TILE_WIDTH)
        tile(a, column_range(b, j, TILE_WIDTH), rows, out + j, out_stride);
    for (; j < b.count; j++)
        tile(a, column_range(b, j, 1), rows, out + j, out_stride);
}

static void dots(BlockColumns a, BlockColumns b, size_t rows, double *out, size_t out_stride)
{
    size_t i = 0;
    for (; i + TILE_HEIGHT <= a.count; i += TILE_HEIGHT)
        strip(column_range(a, i, TILE_HEIGHT), b, rows, out + i * out_stride, out_stride);
    for (; i < a.count; i++)
        strip(column_range(a, i, 1), b, rows, out + i * out_stride, out_stride);
}

/* A panel is as many columns of a matrix as stay in registers while a row's entries pass. */
enum { PANEL_VECTORS = 4, PANEL_COLUMNS = PANEL_VECTORS * LANES };

/* The panel is `vectors` wide, and only its last vector has fewer than LANES `lanes`. A gather goes
 * from the matrix to a row, and a scatter from a row to the matrix. */
SPECIALISED void sparse_panel(bool scatters, size_t vectors, size_t lanes, SparseEntries x,
                              const double *from, size_t length, double *to)
{
    Vec row[PANEL_VECTORS] = {0};
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        if (scatters)
            row[v] = vec_load_some(from + v * LANES, v + 1 < vectors ? LANES : lanes);
    for (size_t e = 0; e < x.count; e++) {
        Vec value = vec_splat(x.values[e]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            size_t at = x.columns[e] * length + v * LANES, some = v + 1 < vectors ? LANES : lanes;
            if (scatters)
                vec_store_some(to + at, vec_fma(value, row[v], vec_load_some(to + at, some)), some);
            else
                row[v] = vec_fma(value, vec_load_some(from + at, some), row[v]);
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        if (!scatters)
            vec_store_some(to + v * LANES, row[v], v + 1 < vectors ? LANES : lanes);
}

SPECIALISED void sparse_panels(bool scatters, SparseEntries x, const double *from, size_t length,
                               double *to)
{
    size_t left = length;
    for (; left >= PANEL_COLUMNS; left -= PANEL_COLUMNS, from += PANEL_COLUMNS, to += PANEL_COLUMNS)
        sparse_panel(scatters, PANEL_VECTORS, LANES, x, from, length, to);
    UNROLLED
    for (size_t vectors = 1; vectors <= PANEL_VECTORS; vectors++)
        if ((left + LANES - 1) / LANES == vectors)
            sparse_panel(scatters, vectors, left - (vectors - 1) * LANES, x, from, length, to);
}

static void gather(SparseEntries x, const double *matrix, size_t length, double *out)
{
    sparse_panels(false, x, matrix, length, out);
}

static void scatter(SparseEntries x, const double *factors, size_t length, double *matrix)
{
    sparse_panels(true, x, factors, length, matrix);
}

const LogisticKernels KERNELS(logistic_kernels) = {
    .cross_entropy = cross_entropy,
    .multiply = multiply,
    .dots = dots,
    .gather = gather,
    .scatter = scatter,
};
