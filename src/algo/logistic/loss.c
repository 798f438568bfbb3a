#include "loss.h"

#include "fitd/base/pool.h"
#include "fitd/math/logistic.h"
#include "fitd/math/rank_k.h"

enum {
    BLOCK_VALUES = 32768, /* so that a block stays in the second-level cache */
    MIN_BLOCK_ROWS = 32,
    MAX_BLOCK_ROWS = 512,
    CACHE_LINE_DOUBLES = 8,
    MAX_CHUNKS = 64,
    MAX_SUMS_VALUES = 1 << 22,
    MIN_CHUNK_WORK = 1 << 20,
    SUM_WORK = 256, /* the least work that a chunk must do for each of its sums */
};

typedef struct {
    const LogisticLoss *loss;
    const double *theta;
    BlockAdder add;
    const void *context;
    const ChunkSums *sums;
} LossSumJob;

static size_t block_rows(const LogisticLoss *loss)
{
    size_t columns = loss->x.layout->n_numbers + loss->outputs, rows = MAX_BLOCK_ROWS;
    while (rows > MIN_BLOCK_ROWS && (rows * columns > BLOCK_VALUES || rows * 4 > loss->x.rows))
        rows /= 2;
    return rows;
}

static size_t block_stride(const LogisticLoss *loss)
{
    return rank_k_stride(block_rows(loss));
}

static size_t round_up_to_cache_line(size_t values)
{
    return saturating_mul(chunks_of(values, CACHE_LINE_DOUBLES), CACHE_LINE_DOUBLES);
}

double loss_sparse_entries(const LogisticLoss *loss)
{
    const Features *x = &loss->x;
    return (double)x->layout->n_categories + (double)features_word_entries(x) / (double)x->rows;
}

double loss_rows(const LogisticLoss *loss)
{
    return (double)loss->x.rows / (double)loss->sample_every;
}

double loss_gradient_work(const LogisticLoss *loss)
{
    double numbers = (double)loss->x.layout->n_numbers;
    double each_output = 3 * numbers + 50 * loss_sparse_entries(loss) + 100;
    return loss_rows(loss) * (16 * numbers + (double)loss->outputs * each_output);
}

bool loss_allocate_lanes(LogisticLoss *loss, Arena *arena, Error *err)
{
    const Layout *layout = loss->x.layout;
    size_t stride = block_stride(loss), numbers = saturating_mul(layout->n_numbers, stride);
    TRY(ARENA_NEW(arena, loss->lanes, parallel_lanes(), err));
    for (size_t lane = 0; lane < parallel_lanes(); lane++) {
        LossBlock *block = &loss->lanes[lane];
        block->stride = stride;
        TRY(ARENA_NEW(arena, block->labels, stride, err));
        TRY(ARENA_NEW(arena, block->row_weights, stride, err));
        TRY(ARENA_NEW(arena, block->factors, stride, err));
        TRY(ARENA_NEW(arena, block->numbers, numbers, err));
        TRY(ARENA_NEW(arena, block->weighted_numbers, numbers, err));
        TRY(ARENA_NEW(arena, block->row_numbers, layout->n_numbers, err));
        TRY(ARENA_NEW(arena, block->row_outputs, loss->outputs, err));
        TRY(ARENA_NEW(arena, block->row_values, layout->width, err));
        TRY(ARENA_NEW(arena, block->row_columns, layout->width, err));
        TRY(ARENA_NEW(arena, block->errors, saturating_mul(loss->outputs, stride), err));
    }
    return true;
}

double loss_lanes_bytes(const LogisticLoss *loss)
{
    size_t columns = 3 + 2 * loss->x.layout->n_numbers + loss->outputs;
    size_t values = columns * block_stride(loss) + 3 * loss->x.layout->width + loss->outputs;
    return (double)(parallel_lanes() * values * sizeof(double));
}

ChunkSums sums_plan(size_t size, double work)
{
    double worthwhile = work / fmax(MIN_CHUNK_WORK, SUM_WORK * (double)size);
    double affordable = fmax(2, MAX_SUMS_VALUES / (double)size);
    size_t chunks = 1; /* a power of two divides evenly among the usual numbers of threads */
    while (chunks < MAX_CHUNKS && (double)(2 * chunks) <= fmin(worthwhile, affordable))
        chunks *= 2;
    return (ChunkSums){.size = round_up_to_cache_line(size), .chunks = chunks};
}

/* The sums hold the gradient, followed by the value of the loss. */
ChunkSums gradient_sums_plan(const LogisticLoss *loss)
{
    return sums_plan(loss_n_params(loss) + 1, loss_gradient_work(loss));
}

double sums_bytes(ChunkSums sums)
{
    return (double)sums.size * (double)sums.chunks * sizeof(double);
}

bool sums_allocate(ChunkSums *sums, Arena *arena, Error *err)
{
    return ARENA_NEW(arena, sums->values, saturating_mul(sums->size, sums->chunks), err);
}

/* A single output has no vector of weights to read, and is faster column by column. */
static void add_sparse_scores(const LogisticLoss *loss, const double *theta, const LossBlock *block)
{
    if (loss->outputs == 1 || loss->x.layout->width == loss->x.layout->n_numbers) {
        features_sparse_product(&loss->x, block->rows, theta, 1, block->errors, 0);
        return;
    }
    for (size_t row = 0; row < block->rows.count; row++) {
        logistic_kernels()->gather(block_list_entries(loss, block, block->rows.first + row), theta,
                                   loss->outputs, block->row_outputs);
        for (size_t k = 0; k < loss->outputs; k++)
            block->errors[k * block->stride + row] += block->row_outputs[k];
    }
}

static void find_errors(const LogisticLoss *loss, const double *theta, LossBlock *block)
{
    const Layout *layout = loss->x.layout;
    size_t rows = block->rows.count;
    const uint32_t *classes = loss->classes + block->rows.first;
    double sampling_weight = (double)loss->sample_every;
    for (size_t row = 0; row < rows; row++) {
        block->labels[row] = loss->labels[classes[row]];
        block->row_weights[row] = loss_row_weight(loss, block->rows.first + row) * sampling_weight;
    }

    double *scores = block->errors;
    for (size_t k = 0; k < loss->outputs; k++) {
        double intercept = theta[loss_n_weights(loss) + k];
        for (size_t row = 0; row < rows; row++)
            scores[k * block->stride + row] = intercept;
    }
    features_pack_numbers(&loss->x, block->rows, block->numbers, block->stride);
    dense_kernels()->product(&(MatrixProduct){
        .m = loss->outputs,
        .n = rows,
        .k = layout->n_numbers,
        .a = theta,
        .a_row_stride = 1,
        .a_column_stride = loss->outputs,
        .b = block->numbers,
        .b_stride = block->stride,
        .c = scores,
        .c_stride = block->stride,
    });
    add_sparse_scores(loss, theta, block);
    block->loss = logistic_kernels()->cross_entropy(scores, loss->outputs, block->stride,
                                                    block->labels, block->row_weights, rows);
}

static bool sum_chunk(void *context, size_t chunk, size_t lane, Error *err)
{
    const LossSumJob *job = context;
    const LogisticLoss *loss = job->loss;
    size_t rows = block_rows(loss), chunks = job->sums->chunks;
    size_t blocks = chunks_of(loss->x.rows, rows * loss->sample_every);
    double *sums = job->sums->values + chunk * job->sums->size;
    memset(sums, 0, job->sums->size * sizeof *sums);

    LossBlock block = loss->lanes[lane];
    for (size_t i = blocks * chunk / chunks; i < blocks * (chunk + 1) / chunks; i++) {
        TRY(progress_check(loss->progress, err));
        block.rows = rows_chunk(loss->x.rows, rows, i * loss->sample_every);
        find_errors(loss, job->theta, &block);
        job->add(job->context, &block, sums);
    }
    return true;
}

bool loss_sum_blocks(const LogisticLoss *loss, const double *theta, BlockAdder add,
                     const void *context, const ChunkSums *sums, Error *err)
{
    TRY(parallel_for(sums->chunks, sum_chunk, &(LossSumJob){loss, theta, add, context, sums}, err));
    for (size_t chunk = 1; chunk < sums->chunks; chunk++)
        dense_kernels()->axpy(1, sums->values + chunk * sums->size, sums->values, sums->size);
    return true;
}

const double *block_row(const LossBlock *block, const double *columns, size_t count, size_t row)
{
    for (size_t k = 0; k < count; k++)
        block->row_outputs[k] = columns[k * block->stride + row];
    return block->row_outputs;
}

void block_add_transposed(const LogisticLoss *loss, const LossBlock *block, const double *factors,
                          size_t count, double *sums)
{
    const Layout *layout = loss->x.layout;
    const LogisticKernels *kernels = logistic_kernels();
    size_t rows = block->rows.count, stride = block->stride;
    kernels->dots((BlockColumns){block->numbers, layout->n_numbers, stride},
                  (BlockColumns){factors, count, stride}, rows, sums, count);
    if (count == 1)
        features_sparse_transposed(&loss->x, block->rows, factors, stride, 1, sums);
    for (size_t row = 0; count > 1 && layout->width > layout->n_numbers && row < rows; row++)
        kernels->scatter(block_list_entries(loss, block, block->rows.first + row),
                         block_row(block, factors, count, row), count, sums);
    for (size_t k = 0; k < count && loss->has_intercept; k++)
        sums[layout->width * count + k] +=
            dense_kernels()->pivot_sums(factors + k * stride, rows, 0).sum;
}

static void add_gradient(const void *context, const LossBlock *block, double *sums)
{
    const LogisticLoss *loss = context;
    for (size_t k = 0; k < loss->outputs; k++) {
        double *errors = block->errors + k * block->stride;
        logistic_kernels()->multiply(errors, block->row_weights, block->rows.count, errors);
    }
    block_add_transposed(loss, block, block->errors, loss->outputs, sums);
    sums[loss_n_params(loss)] += block->loss;
}

bool loss_evaluate(const LogisticLoss *loss, const ChunkSums *sums, const double *theta,
                   double *value, double *gradient, Error *err)
{
    TRY(loss_sum_blocks(loss, theta, add_gradient, loss, sums, err));
    size_t weights = loss_n_weights(loss);
    for (size_t j = 0, i = 0; j < loss->x.layout->width; j++)
        for (size_t k = 0; k < loss->outputs; k++, i++)
            gradient[i] = loss->penalties[j] * theta[i];
    memset(gradient + weights, 0, loss->outputs * sizeof *gradient);
    *value = sums->values[loss_n_params(loss)] + dense_kernels()->dot(gradient, theta, weights) / 2;
    dense_kernels()->axpy(1, sums->values, gradient, loss_n_params(loss));
    return true;
}

void loss_centre_classes(const LogisticLoss *loss, double *theta)
{
    size_t outputs = loss->outputs;
    for (size_t j = 0; outputs > 1 && j <= loss->x.layout->width; j++, theta += outputs) {
        double total = 0;
        for (size_t k = 0; k < outputs; k++)
            total += theta[k];
        for (size_t k = 0; k < outputs; k++)
            theta[k] -= total / (double)outputs;
    }
}

void loss_by_output(const LogisticLoss *loss, const double *theta, double *out)
{
    size_t width = loss->x.layout->width, outputs = loss->outputs;
    for (size_t j = 0; j < width; j++)
        for (size_t k = 0; k < outputs; k++)
            out[k * width + j] = theta[j * outputs + k];
    memcpy(out + width * outputs, theta + width * outputs, outputs * sizeof *out);
}

double largest_magnitude(const double *values, size_t count)
{
    PivotSums sums = dense_kernels()->pivot_sums(values, count, 0);
    return sums.count < (double)count ? NAN : fmax(-sums.min, sums.max);
}
