#include "quantise.h"

#include "fitd/base/pool.h"

enum { CHUNK_ROWS = 8192 };

/* Up to this total, whole weights multiply a row's values after rounding. A row then gives exactly
 * the sums of so many copies. Above it, too few bits would be left for each copy. */
#define MAX_EXACT_WEIGHT 0x1p20

typedef struct {
    const Quantiser *quantiser;
    const GradientPair *pairs;
    uint64_t seed;
    GradientUnits scales;
} QuantiseJob;

bool quantiser_init(Quantiser *quantiser, size_t rows, IntegerWeights weights, double subsample,
                    Arena *arena, Error *err)
{
    *quantiser = (Quantiser){rows, weights, .subsample = subsample};
    return ARENA_NEW(arena, quantiser->of_rows, rows, err) &&
           ARENA_NEW(arena, quantiser->chunk_totals, chunks_of(rows, CHUNK_ROWS), err);
}

static bool sum_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                      Error *err G_GNUC_UNUSED)
{
    const QuantiseJob *job = context;
    const uint32_t *weights = job->quantiser->weights.of_rows;
    Rows rows = rows_chunk(job->quantiser->rows, CHUNK_ROWS, index);
    GradientUnits total = {0};
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        double weight = weights ? weights[row] : 1;
        total.gradient += weight * fabsf(job->pairs[row].gradient);
        total.hessian += weight * job->pairs[row].hessian;
    }
    job->quantiser->chunk_totals[index] = total;
    return true;
}

/* A number that looks random, by two rounds of multiplying and folding. */
static inline uint32_t row_draw(uint64_t seed, size_t row)
{
    uint64_t bits = (seed + row) * 0x9E3779B97F4A7C15;
    return (uint32_t)((bits ^ bits >> 32) * 0xD6E8FEB86659FD93 >> 32);
}

static bool quantise_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                           Error *err G_GNUC_UNUSED)
{
    const QuantiseJob job = *(const QuantiseJob *)context;
    const Quantiser quantiser = *job.quantiser;
    const uint32_t *weights = quantiser.weights.of_rows;
    bool are_copies = quantiser.weights.total <= MAX_EXACT_WEIGHT;
    uint32_t max_draw = (uint32_t)(quantiser.subsample * UINT32_MAX);
    Rows rows = rows_chunk(quantiser.rows, CHUNK_ROWS, index);
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        int32_t weight = weights ? (int32_t)weights[row] : 1;
        int32_t before = are_copies ? 1 : weight, after = are_copies ? weight : 1;
        int32_t kept = max_draw == UINT32_MAX || row_draw(job.seed, row) <= max_draw;
        GradientPair pair = job.pairs[row];
        GradientSums sums = {after * (int32_t)lrint(job.scales.gradient * before * pair.gradient),
                             after * (int32_t)lrint(job.scales.hessian * before * pair.hessian),
                             weight, 0};
        quantiser.of_rows[row] = sums & -kept;
    }
    return true;
}

/* The largest power of two that keeps the total within bounds. */
static double scale_for(double total)
{
    int exponent;
    (void)frexp(fmax(total, 0x1p-100), &exponent);
    return ldexp(QUANTISED_TOTAL, -exponent);
}

bool quantise_gradients(const Quantiser *quantiser, const GradientPair *pairs, uint64_t seed,
                        GradientUnits *out, Error *err)
{
    size_t chunks = chunks_of(quantiser->rows, CHUNK_ROWS);
    QuantiseJob job = {quantiser, pairs, .seed = seed};
    GradientUnits total = {0};
    TRY(parallel_for(chunks, sum_chunk, &job, err));
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        total.gradient += quantiser->chunk_totals[chunk].gradient;
        total.hessian += quantiser->chunk_totals[chunk].hessian;
    }
    if (!isfinite(total.gradient + total.hessian))
        return fail(err, ERR_INVALID, "learning_rate",
                    "boosting diverged; lower learning_rate, or raise l2_regularization");
    job.scales = (GradientUnits){scale_for(total.gradient), scale_for(total.hessian)};
    double weight_unit = quantiser->weights.unit;
    *out = (GradientUnits){weight_unit / job.scales.gradient, weight_unit / job.scales.hessian};
    return parallel_for(chunks, quantise_chunk, &job, err);
}
