#include "conformal_scores.h"

#include "fitd/math/rng.h"
#include "fitd/math/sort.h"

#include <float.h>

enum { MAX_SCORES = 2000 };

/* The absolute error. It is rounded up where an interval of that radius would otherwise just miss
 * the true value through rounding. */
static double distance_score(double predicted, double truth)
{
    double radius = fabs(truth - predicted);
    bool falls_short = predicted + radius < truth || predicted - radius > truth;
    return falls_short ? nextafter(radius, INFINITY) : radius;
}

static double true_value_score(const LabelledPredictions *predictions, size_t row)
{
    const double *values = predictions->predicted.values + row * predictions->outputs;
    double score = predictions->targets
                       ? distance_score(values[0], predictions->targets[row])
                       : -class_output(values, predictions->outputs, predictions->labels[row]);
    return fmin(score, DBL_MAX);
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    Rng rng = rng_stream(hash, value);
    return rng_next(&rng);
}

uint32_t tie_breaker_of(const Features *x, size_t row)
{
    const Layout *layout = x->layout;
    uint64_t hash = 0;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        double number = isnan(x->numbers[j][row]) ? INFINITY : x->numbers[j][row] + 0.0;
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        hash = mix(hash, bits);
    }
    for (size_t c = 0; c < layout->n_categories; c++)
        hash = mix(hash, x->codes[c][row]);
    if (layout->n_words > 0)
        for (uint64_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++)
            hash = mix(hash, x->words.columns[i]);
    return (uint32_t)(mix(hash, 0) >> 32);
}

/* Finds the ranks of the scores that are kept. A kept score stands for a run of ranks and is the
 * worst of them, so keeping fewer can only raise the coverage. The runs have equal weight. */
static void find_kept_ranks(const double *weights, const uint32_t *order, size_t rows,
                            uint32_t *ranks)
{
    size_t count = MIN(rows, MAX_SCORES), end = 0;
    double total = total_weight(weights, rows), reached = 0;
    for (size_t i = 0; i < count; i++) {
        while (end < rows && reached * (double)count < (double)(i + 1) * total)
            reached += weight_or_one(weights, order[end++]);
        ranks[i] = (uint32_t)(end - 1);
    }
}

/* Stores at most MAX_SCORES of the scores, in ascending order. `order` receives the indices that
 * sort them all, and `ranks` the places in it of those that are kept. */
static bool store_scores(const double *scores, const double *weights, size_t rows, uint32_t *order,
                         uint32_t *ranks, const char *name, Bundle *record, Error *err)
{
    size_t count = MIN(rows, MAX_SCORES);
    double *kept;
    TRY(sort_order(scores, rows, order, err) && BUNDLE_ADD(record, name, kept, count, err));
    find_kept_ranks(weights, order, rows, ranks);
    for (size_t i = 0; i < count; i++)
        kept[i] = scores[order[ranks[i]]];
    return true;
}

static const struct {
    const char *scores, *rows;
} array_names[] = {
    [CONFORMAL_VALIDATION] = {"conformal.scores", "conformal.rows"},
    [CONFORMAL_NEW_GROUPS] = {"new_groups.scores", "new_groups.rows"},
};

bool conformal_scores_store(const LabelledPredictions *held_out, ConformalSource source,
                            Bundle *record, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t rows = held_out->rows;
    double *scores;
    uint32_t *order, ranks[MAX_SCORES];
    TRY(ARENA_NEW(&arena, scores, rows, err) && ARENA_NEW(&arena, order, rows, err));
    for (size_t row = 0; row < rows; row++)
        scores[row] = true_value_score(held_out, row);
    size_t effective = (size_t)round(effective_count(held_out->weights, rows));
    return store_scores(scores, held_out->weights, rows, order, ranks, array_names[source].scores,
                        record, err) &&
           bundle_put_size(record, array_names[source].rows, effective, err);
}

bool conformal_scores_store_fitted(const LabelledPredictions *predictions, const Features *x,
                                   const Splits *splits, Bundle *record, Error *err)
{
    if (splits->count == 0)
        return true;
    g_auto(Arena) arena = {0};
    size_t rows = 0;
    double *scores, *weights = NULL;
    uint32_t *row_of, *order, *tie_breakers, *kept, ranks[MAX_SCORES];
    TRY(ARENA_NEW(&arena, scores, predictions->rows, err) &&
        ARENA_NEW(&arena, row_of, predictions->rows, err));
    for (uint32_t row = 0; row < predictions->rows; row++)
        if (scoring_split(splits, row) != NO_CODE) {
            row_of[rows] = row;
            scores[rows++] = true_value_score(predictions, row);
        }
    TRY(ARENA_NEW(&arena, order, rows, err));
    if (predictions->weights)
        TRY(weights =
                arena_gather(&arena, predictions->weights, sizeof *weights, row_of, rows, err));
    TRY(store_scores(scores, weights, rows, order, ranks, "conformal.fitted", record, err));

    /* A row whose score ties with no other needs no tie breaker. */
    TRY(ARENA_NEW(&arena, tie_breakers, rows, err));
    for (size_t first = 0, end = 0; first < rows; first = end) {
        while (end < rows && scores[order[end]] == scores[order[first]])
            end++;
        for (size_t i = first; i < end; i++)
            tie_breakers[i] = end - first > 1 ? tie_breaker_of(x, row_of[order[i]]) : UINT32_MAX;
        qsort(tie_breakers + first, end - first, sizeof *tie_breakers, compare_u32);
    }
    TRY(BUNDLE_ADD(record, "conformal.lots", kept, MIN(rows, MAX_SCORES), err));
    for (size_t i = 0; i < MIN(rows, MAX_SCORES); i++)
        kept[i] = tie_breakers[ranks[i]];
    return true;
}

static bool load_scores(const Bundle *record, const char *name, size_t count, const double **out,
                        Error *err)
{
    TRY(BUNDLE_GET(record, name, *out, count, err));
    for (size_t i = 0; i < count; i++)
        TRY(bundle_require((*out)[i] >= (i > 0 ? (*out)[i - 1] : -DBL_MAX), name, err));
    return true;
}

bool conformal_scores_load(const Bundle *record, ConformalSource source, ConformalScores *out,
                           Error *err)
{
    const char *rows = array_names[source].rows;
    size_t count = bundle_count(record, array_names[source].scores);
    *out = (ConformalScores){.count = count};
    if (count == 0)
        return true;
    TRY(load_scores(record, array_names[source].scores, count, &out->held_out, err));
    TRY(bundle_size(record, rows, UINT32_MAX, &out->rows, err));
    TRY(bundle_require(out->rows > 0, rows, err));
    return source != CONFORMAL_VALIDATION || bundle_count(record, "conformal.fitted") == 0 ||
           (load_scores(record, "conformal.fitted", count, &out->fitted, err) &&
            BUNDLE_GET(record, "conformal.lots", out->tie_breakers, count, err));
}
