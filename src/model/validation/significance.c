/* Standard errors come from the delete-a-group jackknife (Kott, 2001), which serves every metric
 * alike. The rows are divided into B blocks, and scored once without each. The variance of the
 * score is B - 1 times the variance of those B scores. A weighted row is one observation, and stays
 * in one block. */
#include "significance.h"

/* A prime, so that no short period in the rows lines up with the blocks. */
enum { BLOCKS = 31 };

/* With more predicted values than this, only a sample of the groups is scored, and the variance is
 * scaled to all the rows. */
enum { MAX_VALUES = 40000, MIN_SAMPLED_OF_CLASS = 100 };

/* More than the usual 2, since the folds of a validation share their training rows, and so vary
 * more than independent rows would. */
#define SIGNIFICANT_ERRORS 2.5

/* An increase in loss matters if it exceeds the sum of these fractions of the reference's loss and
 * of the baseline's. */
#define LOSS_MARGIN 0.1
#define BASELINE_MARGIN 0.002

static bool score_rows(const LabelledPredictions *predictions, const uint32_t *rows, size_t count,
                       Scores *out, Error *err)
{
    g_auto(Arena) arena = {0};
    LabelledPredictions subset;
    return predictions_take(predictions, rows, count, &arena, &subset, err) &&
           scores_of(&subset, true, out, err);
}

/* Returns n such that one group in n is scored. The sample must hold enough rows of two classes for
 * an AUC. */
static size_t stride_of(const LabelledPredictions *predictions)
{
    size_t stride = chunks_of(predictions->rows * predictions->outputs, MAX_VALUES);
    if (!predictions->labels)
        return stride;
    ClassCounts class_counts[MAX_CLASSES];
    double largest = 0, second = 0;
    LabelledPredictions unweighted = *predictions;
    unweighted.weights = NULL;
    count_by_class(&unweighted, class_counts);
    for (size_t c = 0; c < predictions->classes->names.count; c++) {
        second = fmax(second, fmin(largest, class_counts[c].actual));
        largest = fmax(largest, class_counts[c].actual);
    }
    size_t allowed = (size_t)second * predictions->outputs / 2 / MIN_SAMPLED_OF_CLASS;
    return CLAMP(allowed, 1, stride);
}

/* Sets each row's block, or NO_CODE if it is not sampled. Returns how many rows are sampled. */
static size_t assign_blocks(const LabelledPredictions *predictions, const uint32_t *groups,
                            uint32_t *blocks)
{
    size_t stride = stride_of(predictions), sampled = 0;
    for (size_t row = 0; row < predictions->rows; row++) {
        size_t group = groups ? groups[row] : row;
        blocks[row] = group / BLOCKS % stride == 0 ? group % BLOCKS : NO_CODE;
        sampled += blocks[row] != NO_CODE;
    }
    return sampled;
}

bool standard_errors(const LabelledPredictions *predictions, const LabelledPredictions *other,
                     const uint32_t *groups, Progress progress, Scores *out, Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *blocks, *rows;
    TRY(ARENA_NEW(&arena, blocks, predictions->rows, err));
    size_t sampled = assign_blocks(predictions, groups, blocks), n_blocks = 0;
    TRY(ARENA_NEW(&arena, rows, sampled, err));

    double replicates[METRIC_COUNT][BLOCKS];
    for (uint32_t block = 0; block < BLOCKS; block++) {
        size_t count = 0;
        for (uint32_t row = 0; row < predictions->rows; row++)
            if (blocks[row] != block && blocks[row] != NO_CODE)
                rows[count++] = row;
        if (count == sampled || count == 0)
            continue;
        Scores scores, others = {0};
        TRY(progress_check(progress, err));
        TRY(score_rows(predictions, rows, count, &scores, err));
        TRY(!other || score_rows(other, rows, count, &others, err));
        for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
            replicates[metric][n_blocks] = scores.of[metric] - others.of[metric];
        n_blocks++;
    }
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        Moments moments = moments_of(replicates[metric], n_blocks);
        double inflation = ((double)n_blocks - 1) * (double)sampled / (double)predictions->rows;
        bool defined = n_blocks > 1 && moments.count == n_blocks;
        out->of[metric] = defined ? moments.deviation * sqrt(inflation) : NAN;
    }
    return true;
}

bool difference_of(const LabelledPredictions *predictions, const LabelledPredictions *reference,
                   const uint32_t *groups, ScoringMetric metric, Progress progress, Difference *out,
                   Error *err)
{
    Scores scores, references, errors;
    TRY(scores_of(predictions, true, &scores, err) && scores_of(reference, true, &references, err));
    TRY(standard_errors(predictions, reference, groups, progress, &errors, err));
    *out = (Difference){metric, scores.of[metric], references.of[metric], errors.of[metric]};
    return true;
}

bool is_significant(double difference, double standard_error)
{
    return difference > SIGNIFICANT_ERRORS * standard_error;
}

/* How much more loss the score has than the reference. It is NaN if either is undefined. */
static double extra_loss(Difference difference)
{
    double extra = loss_of(difference.metric, difference.score) -
                   loss_of(difference.metric, difference.reference);
    return isnan(difference.score) || isnan(difference.reference) ? NAN : extra;
}

bool is_clearly_better(Difference difference)
{
    return is_significant(-extra_loss(difference), difference.standard_error);
}

bool is_clearly_worse(Difference difference, double baseline)
{
    double margin = LOSS_MARGIN * loss_of(difference.metric, difference.reference) +
                    BASELINE_MARGIN * loss_of(difference.metric, baseline);
    return extra_loss(difference) > margin &&
           is_significant(extra_loss(difference), difference.standard_error);
}
