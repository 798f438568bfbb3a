/* What an algorithm learns from: number columns, category codes and a sparse block of words.
 *
 * Seen as a matrix, its `width` columns are the numbers, then one 0/1 column for each level of
 * each category, then the words. That matrix is never stored: number columns are read in place,
 * and imputed and scaled as a block of rows is packed. */
#pragma once

#include "fitd/algo/rows.h"
#include "fitd/base/dictionary.h"
#include "fitd/math/dense.h"
#include "fitd/math/moments.h"

/* The shape and meaning of the features. It is fixed by training and stored with the model. */
typedef struct {
    size_t n_numbers, n_categories, n_words;
    size_t width;

    /* For each number: the moments of its training values in the column's own units, with
     * missing values filled by the mean; and the map that the request's `scale` asks for. When
     * scaled, a constant column has the factor 0. */
    const Moments *moments;
    const Affine *scales;
    bool scaled;
    const bool *is_date; /* for each number: whether it counts days since 1970 */

    /* For each number: the encoder makes it missing if it is no further than this from 0, unless
     * this is 0. NULL unless another library fitted the model. */
    const double *missing_within;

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
    const double *values; /* NULL for baskets, whose entries are all 1 */
} Sparse;

typedef struct {
    const Layout *layout;
    size_t rows;
    const double *const *numbers; /* as in the table: unscaled, and NaN where missing */
    const Affine *scales;         /* the layout's, unless an algorithm sets its own on a copy */
    const uint32_t *const *codes; /* NO_CODE for a level unseen in training: no column is 1 */
    Sparse words;                 /* unset if the layout has none */
} Features;

static inline size_t layout_levels(const Layout *layout, size_t category)
{
    return layout->level_starts[category + 1] - layout->level_starts[category];
}

static inline size_t layout_first_word(const Layout *layout)
{
    return layout->level_starts[layout->n_categories];
}

/* Estimates how many entries of a row are not 0, for Estimator.row_cost. */
static inline size_t layout_row_entries(const Layout *layout)
{
    const size_t typical_words = 32;
    return layout->n_numbers + layout->n_categories + MIN(layout->n_words, typical_words);
}

/* The number of stored word entries in all the rows. */
static inline size_t features_word_entries(const Features *x)
{
    return x->layout->n_words > 0 ? x->words.starts[x->rows] - x->words.starts[0] : 0;
}

/* Visits a row's levels and words in order of column:
 *
 *     for (SparseCursor at = sparse_row(x, row); sparse_next(&at);)
 *         sum += weights[at.column] * at.value;
 */
typedef struct {
    const Features *x;
    size_t row, visited;
    size_t column;
    double value;
} SparseCursor;

static inline SparseCursor sparse_row(const Features *x, size_t row)
{
    return (SparseCursor){.x = x, .row = row};
}

static inline bool sparse_next(SparseCursor *at)
{
    const Features *x = at->x;
    const Layout *layout = x->layout;
    while (at->visited < layout->n_categories) {
        size_t category = at->visited++;
        uint32_t code = x->codes[category][at->row];
        if (code != NO_CODE) {
            at->column = layout->level_starts[category] + code;
            at->value = 1;
            return true;
        }
    }
    if (layout->n_words == 0)
        return false;
    size_t entry = x->words.starts[at->row] + at->visited++ - layout->n_categories;
    if (entry >= x->words.starts[at->row + 1])
        return false;
    at->column = layout_first_word(layout) + x->words.columns[entry];
    at->value = x->words.values[entry];
    return true;
}

/* Lists a row's levels and words, with `offset` added to each column, and returns their count. */
size_t features_list_sparse(const Features *x, size_t row, size_t offset, uint32_t *columns,
                            double *values);

/* Fills in the sum over the rows, and the sum of squares, of each level and word. Both arrays have
 * `width` entries, and those of the numbers are left alone. `row_weights` may be NULL. */
void features_sparse_sums(const Features *x, const double *row_weights, double *sums,
                          double *squares);

/* Packs the numbers alone, column by column: out[column * stride + row]. */
void features_pack_numbers(const Features *x, Rows rows, double *out, size_t stride);

/* Packs all `width` columns: out[column * stride + row], or out[row * stride + column]. */
void features_pack_columns(const Features *x, Rows rows, double *out, size_t stride);
void features_pack_rows(const Features *x, Rows rows, double *out, size_t stride);

/* Multiplies the sparse columns (levels and words) by `outputs` vectors of `width` weights. The
 * first function computes
 *     scores[o * stride + row] += sum over j of X[row, j] weights[o * width + j]
 * and the second its transpose,
 *     sums[o * width + j] += sum over rows of X[row, j] factors[o * stride + row] */
void features_sparse_product(const Features *x, Rows rows, const double *weights, size_t outputs,
                             double *scores, size_t stride);
void features_sparse_transposed(const Features *x, Rows rows, const double *factors, size_t stride,
                                size_t outputs, double *sums);

/* Applies a linear model to all the columns. A row's result has the same bits in any batch:
 *     out[row * outputs + o] = intercepts[o] + sum over j of X[row, j] weights[o * width + j] */
bool features_linear(const Features *x, Rows rows, const double *weights, const double *intercepts,
                     size_t outputs, double *out, Error *err);
