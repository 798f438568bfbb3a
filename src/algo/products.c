#include "fitd/algo/products.h"

#include "fitd/base/pool.h"

enum { BLOCK_ROWS = 512, GROUP_COLUMNS = 8 };

typedef struct {
    const Features *x;
    const double *in;
    size_t count;
    double *out;
    Parts parts;
} ProductJob;

/* When rows are long, even a few are worth dividing among threads. */
static Parts parts_for(const Features *x, size_t count)
{
    size_t min_rows = x->layout->n_numbers > 1024 ? 64 : 1024;
    return row_parts_of(x->rows, min_rows, count * x->layout->width * sizeof(double));
}

size_t features_multiply_bytes(const Features *x, size_t count)
{
    return parts_for(x, count).count * count * x->layout->width * sizeof(double);
}

static bool multiply_part(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                          Error *err G_GNUC_UNUSED)
{
    const ProductJob *job = context;
    const Features *x = job->x;
    const DenseKernels *kernels = dense_kernels();
    size_t n_numbers = x->layout->n_numbers;
    double group[GROUP_COLUMNS * BLOCK_ROWS];
    Rows part = part_rows(job->parts, index);
    for (size_t b = 0; b < chunks_of(part.count, BLOCK_ROWS); b++) {
        Rows rows = rows_within(part, BLOCK_ROWS, b);
        for (size_t first = 0; first < n_numbers; first += GROUP_COLUMNS) {
            size_t columns = MIN(GROUP_COLUMNS, n_numbers - first);
            for (size_t j = 0; j < columns; j++)
                kernels->affine(x->numbers[first + j] + rows.first, rows.count,
                                x->scales[first + j], group + j * BLOCK_ROWS);
            kernels->product(&(MatrixProduct){.m = job->count,
                                              .n = rows.count,
                                              .k = columns,
                                              .a = job->in + first,
                                              .a_row_stride = x->layout->width,
                                              .a_column_stride = 1,
                                              .b = group,
                                              .b_stride = BLOCK_ROWS,
                                              .c = job->out + rows.first,
                                              .c_stride = x->rows});
        }
        features_sparse_product(x, rows, job->in, job->count, job->out + rows.first, x->rows);
    }
    return true;
}

bool features_multiply(const Features *x, const double *weights, size_t count, double *scores,
                       Error *err)
{
    ProductJob job = {x, weights, count, scores, parts_for(x, count)};
    memset(scores, 0, count * x->rows * sizeof *scores);
    return parallel_for(job.parts.count, multiply_part, &job, err);
}

static bool transpose_part(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                           Error *err G_GNUC_UNUSED)
{
    const ProductJob *job = context;
    const Features *x = job->x;
    const DenseKernels *kernels = dense_kernels();
    size_t width = x->layout->width;
    double column[BLOCK_ROWS], *sums = job->out + index * job->count * width;
    Rows part = part_rows(job->parts, index);
    for (size_t b = 0; b < chunks_of(part.count, BLOCK_ROWS); b++) {
        Rows rows = rows_within(part, BLOCK_ROWS, b);
        const double *factors = job->in + rows.first;
        for (size_t j = 0; j < x->layout->n_numbers; j++) {
            kernels->affine(x->numbers[j] + rows.first, rows.count, x->scales[j], column);
            for (size_t k = 0; k < job->count; k++)
                sums[k * width + j] += kernels->dot(column, factors + k * x->rows, rows.count);
        }
        features_sparse_transposed(x, rows, factors, x->rows, job->count, sums);
    }
    return true;
}

bool features_multiply_transposed(const Features *x, const double *factors, size_t count,
                                  double *sums, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t length = count * x->layout->width;
    ProductJob job = {x, factors, count, NULL, parts_for(x, count)};
    TRY(ARENA_NEW(&arena, job.out, saturating_mul(job.parts.count, length), err));
    TRY(parallel_for(job.parts.count, transpose_part, &job, err));
    memset(sums, 0, length * sizeof *sums);
    for (size_t part = 0; part < job.parts.count; part++)
        dense_kernels()->axpy(1, job.out + part * length, sums, length);
    return true;
}
