/* What an algorithm learns from: number columns, category codes and a sparse block of words.
 *
 * Seen as a matrix, its `width` columns are the numbers, then one 0/1 column for each level of
 * each category, then the words. That matrix is never stored: number columns are read in place,
 * and imputed and scaled as a block of rows is packed. */
#pragma once

#include "fitd/base/dictionary.h"
#include "fitd/math/dense.h"
#include "fitd/math/moments.h"

/* The shape and meaning of the features. It is fixed by training and stored with the model. */
typedef struct {
    size_t n_numbers, n_categories, n_words;
    size_t width;

    /* For each number: its training values, gaps filled with the mean, in the column's own units;
     * and the map that the request's `scale` asks for, whose factor is 0 for a scaled constant. */
    const Moments *moments;
    const Affine *scales;
    bool scaled;

    /* Category c has the columns from level_starts[c] up to level_starts[c + 1]. The last entry,
     * level_starts[n_categories], is where the words start. */
    const uint32_t *level_starts;

    /* For each of the `width` columns: its name ("age", "port=Cork"), the level or word alone
     * ("Cork"; a number's name again), and which of the table's `sources` it comes from. */
    Names names;
    const char *const *values;
    const uint32_t *source_of;
    Names sources;
} Layout;

/* Compressed sparse rows. Row r has the entries from starts[r] up to starts[r + 1], in rising
 * order of column, and columns count from 0 within the block. */
typedef struct {
    const uint64_t *starts;
    const uint32_t *columns;
    const double *values; /* NULL for baskets, where every entry is 1 */
} Sparse;

typedef struct {
    const Layout *layout;
    size_t rows;
    const double *const *numbers; /* as in the table: unscaled, and NaN where missing */
    const Affine *scales;         /* the layout's, unless an algorithm sets its own on a copy */
    const uint32_t *const *codes; /* NO_CODE for a level unseen in training: no column is 1 */
    Sparse words;                 /* unset if the layout has none */
} Features;

typedef struct {
    size_t first, count;
} Rows;

/* The index-th run of at most `chunk` among `total` rows. */
static inline Rows rows_chunk(size_t total, size_t chunk, size_t index)
{
    return (Rows){index * chunk, MIN(chunk, total - index * chunk)};
}

static inline size_t layout_levels(const Layout *layout, size_t category)
{
    return layout->level_starts[category + 1] - layout->level_starts[category];
}

static inline size_t layout_first_word(const Layout *layout)
{
    return layout->level_starts[layout->n_categories];
}

/* Packs the numbers alone, column by column: out[column * stride + row]. */
void features_pack_numbers(const Features *x, Rows rows, double *out, size_t stride);

/* Packs all `width` columns: out[column * stride + row], or out[row * stride + column]. */
void features_pack_columns(const Features *x, Rows rows, double *out, size_t stride);
void features_pack_rows(const Features *x, Rows rows, double *out, size_t stride);

/* The levels and words of the rows, which stay sparse, times `outputs` vectors of `width` weights:
 *     scores[o * stride + row] += sum over j of X[row, j] weights[o * width + j]
 * and the transpose:
 *     sums[o * width + j] += sum over rows of X[row, j] factors[o * stride + row] */
void features_sparse_product(const Features *x, Rows rows, const double *weights, size_t outputs,
                             double *scores, size_t stride);
void features_sparse_transposed(const Features *x, Rows rows, const double *factors, size_t stride,
                                size_t outputs, double *sums);

/* The whole linear map, the same to the bit in any batch:
 *     out[row * outputs + o] = intercepts[o] + sum over j of X[row, j] weights[o * width + j] */
bool features_linear(const Features *x, Rows rows, const double *weights, const double *intercepts,
                     size_t outputs, double *out, Error *err);

/* Maps for Features.scales that keep the layout's factors but centre each number on its mean. */
bool layout_centred_scales(const Layout *layout, Arena *arena, const Affine **out, Error *err);
