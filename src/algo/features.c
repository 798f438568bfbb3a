#include "fitd/algo/features.h"

/* The size of the stack buffer that features_linear packs into. It fits well inside the
 * first-level cache. */
enum { PACKED_DOUBLES = 2048, PACKED_ROWS = 64 };

size_t features_list_sparse(const Features *x, size_t row, size_t offset, uint32_t *columns,
                            double *values)
{
    const Layout *layout = x->layout;
    size_t count = 0;
    for (size_t c = 0; c < layout->n_categories; c++) {
        if (x->codes[c][row] == NO_CODE)
            continue;
        columns[count] = (uint32_t)(offset + layout->level_starts[c] + x->codes[c][row]);
        values[count++] = 1;
    }
    if (layout->n_words == 0)
        return count;
    for (uint64_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++) {
        columns[count] = (uint32_t)(offset + layout_first_word(layout) + x->words.columns[e]);
        values[count++] = x->words.values[e];
    }
    return count;
}

void features_sparse_sums(const Features *x, const double *row_weights, double *sums,
                          double *squares)
{
    const Layout *layout = x->layout;
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        sums[j] = squares[j] = 0;
    /* Going row by row alternates between counters, so an increment need not wait for the one
     * before. */
    for (size_t row = 0; layout->n_categories > 0 && row < x->rows; row++)
        for (size_t c = 0; c < layout->n_categories; c++)
            if (x->codes[c][row] != NO_CODE)
                sums[layout->level_starts[c] + x->codes[c][row]] += weight_or_one(row_weights, row);
    for (size_t j = layout->n_numbers; j < layout_first_word(layout); j++)
        squares[j] = sums[j]; /* a level is 0 or 1 */
    if (layout->n_words == 0)
        return;
    for (size_t row = 0; row < x->rows; row++) {
        double weight = weight_or_one(row_weights, row);
        for (uint64_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++) {
            size_t j = layout_first_word(layout) + x->words.columns[e];
            sums[j] += weight * x->words.values[e];
            squares[j] += weight * x->words.values[e] * x->words.values[e];
        }
    }
}

static void pack_some_numbers(const Features *x, size_t first, size_t count, Rows rows, double *out,
                              size_t stride)
{
    const DenseKernels *dense = dense_kernels();
    for (size_t j = first; j < first + count; j++, out += stride) {
        if (rows.count == 1)
            *out = affine_apply(x->scales[j], x->numbers[j][rows.first]);
        else
            dense->affine(x->numbers[j] + rows.first, rows.count, x->scales[j], out);
    }
}

void features_pack_numbers(const Features *x, Rows rows, double *out, size_t stride)
{
    pack_some_numbers(x, 0, x->layout->n_numbers, rows, out, stride);
}

/* Sets the entries of the levels and words that are not 0. */
static void scatter(const Features *x, Rows rows, double *out, size_t row_stride,
                    size_t column_stride)
{
    const Layout *layout = x->layout;
    for (size_t c = 0; c < layout->n_categories; c++) {
        const uint32_t *codes = x->codes[c] + rows.first;
        double *levels = out + layout->level_starts[c] * column_stride;
        for (size_t r = 0; r < rows.count; r++)
            if (codes[r] != NO_CODE)
                levels[codes[r] * column_stride + r * row_stride] = 1;
    }
    for (size_t r = 0; layout->n_words > 0 && r < rows.count; r++) {
        const uint64_t *starts = x->words.starts + rows.first + r;
        double *words = out + layout_first_word(layout) * column_stride + r * row_stride;
        for (uint64_t e = starts[0]; e < starts[1]; e++)
            words[x->words.columns[e] * column_stride] = x->words.values[e];
    }
}

void features_pack_columns(const Features *x, Rows rows, double *out, size_t stride)
{
    features_pack_numbers(x, rows, out, stride);
    for (size_t j = x->layout->n_numbers; j < x->layout->width; j++)
        memset(out + j * stride, 0, rows.count * sizeof *out);
    scatter(x, rows, out, 1, stride);
}

void features_pack_rows(const Features *x, Rows rows, double *out, size_t stride)
{
    size_t n_numbers = x->layout->n_numbers, n_sparse = x->layout->width - n_numbers;
    for (size_t done = 0; done < rows.count; done += PACKED_ROWS)
        dense_kernels()->pack_rows(
            &(ColumnPacking){x->numbers, x->scales, n_numbers, rows.first + done,
                             MIN(PACKED_ROWS, rows.count - done), out + done * stride, stride});
    for (size_t r = 0; n_sparse > 0 && r < rows.count; r++)
        memset(out + r * stride + n_numbers, 0, n_sparse * sizeof *out);
    scatter(x, rows, out, stride, 1);
}

void features_sparse_product(const Features *x, Rows rows, const double *weights, size_t outputs,
                             double *scores, size_t stride)
{
    const Layout *layout = x->layout;
    for (size_t o = 0; o < outputs; o++, weights += layout->width, scores += stride) {
        for (size_t c = 0; c < layout->n_categories; c++) {
            const uint32_t *codes = x->codes[c] + rows.first;
            const double *levels = weights + layout->level_starts[c];
            for (size_t r = 0; r < rows.count; r++)
                if (codes[r] != NO_CODE)
                    scores[r] += levels[codes[r]];
        }
        const double *words = weights + layout_first_word(layout);
        for (size_t r = 0; layout->n_words > 0 && r < rows.count; r++) {
            const uint64_t *starts = x->words.starts + rows.first + r;
            double sum = 0;
            for (uint64_t e = starts[0]; e < starts[1]; e++)
                sum += x->words.values[e] * words[x->words.columns[e]];
            scores[r] += sum;
        }
    }
}

void features_sparse_transposed(const Features *x, Rows rows, const double *factors, size_t stride,
                                size_t outputs, double *sums)
{
    const Layout *layout = x->layout;
    for (size_t o = 0; o < outputs; o++, factors += stride, sums += layout->width) {
        for (size_t c = 0; c < layout->n_categories; c++) {
            const uint32_t *codes = x->codes[c] + rows.first;
            double *levels = sums + layout->level_starts[c];
            for (size_t r = 0; r < rows.count; r++)
                if (codes[r] != NO_CODE)
                    levels[codes[r]] += factors[r];
        }
        double *words = sums + layout_first_word(layout);
        for (size_t r = 0; layout->n_words > 0 && r < rows.count; r++) {
            const uint64_t *starts = x->words.starts + rows.first + r;
            for (uint64_t e = starts[0]; e < starts[1]; e++)
                words[x->words.columns[e]] += x->words.values[e] * factors[r];
        }
    }
}

/* The processor cannot follow so many columns at once by itself. */
static void prefetch_numbers(const Features *x, size_t first, size_t count, Rows rows)
{
    enum { LINE_DOUBLES = 8 };
    for (size_t j = first; j < first + count; j++)
        for (size_t r = 0; r < rows.count; r += LINE_DOUBLES)
            __builtin_prefetch(x->numbers[j] + rows.first + r);
}

/* Fills scores[o * rows.count + row], for at most PACKED_ROWS rows. */
static void score_block(const Features *x, Rows rows, const double *weights, size_t outputs,
                        double *scores)
{
    double packed[PACKED_DOUBLES];
    size_t n_numbers = x->layout->n_numbers, step = PACKED_DOUBLES / rows.count;
    memset(scores, 0, outputs * rows.count * sizeof *scores);
    for (size_t first = 0; first < n_numbers; first += step) {
        size_t count = MIN(step, n_numbers - first);
        pack_some_numbers(x, first, count, rows, packed, rows.count);
        if (rows.first + 2 * rows.count <= x->rows)
            prefetch_numbers(x, first, count, (Rows){rows.first + rows.count, rows.count});
        dense_kernels()->product(&(MatrixProduct){.m = outputs,
                                                  .n = rows.count,
                                                  .k = count,
                                                  .a = weights + first,
                                                  .a_row_stride = x->layout->width,
                                                  .a_column_stride = 1,
                                                  .b = packed,
                                                  .b_stride = rows.count,
                                                  .c = scores,
                                                  .c_stride = rows.count});
    }
    features_sparse_product(x, rows, weights, outputs, scores, rows.count);
}

bool features_linear(const Features *x, Rows rows, const double *weights, const double *intercepts,
                     size_t outputs, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    double on_stack[PACKED_DOUBLES], *scores = on_stack;
    if (outputs * MIN(rows.count, PACKED_ROWS) > PACKED_DOUBLES)
        TRY(ARENA_NEW(&arena, scores, outputs * PACKED_ROWS, err));

    for (size_t done = 0; done < rows.count; done += PACKED_ROWS) {
        Rows block = {rows.first + done, MIN(PACKED_ROWS, rows.count - done)};
        score_block(x, block, weights, outputs, scores);
        for (size_t r = 0; r < block.count; r++)
            for (size_t o = 0; o < outputs; o++)
                *out++ = intercepts[o] + scores[o * block.count + r];
    }
    return true;
}
