/* Real relations change slowly, but an export's labels can change overnight. So if the live version
 * is grossly wrong in one of these ways, the labels are assumed to be at fault. */
#include "label_checks.h"

#include "fitd/algo/softmax.h"

enum { MIN_ROWS = 20, MIN_CLASS_ROWS = 10 };

/* Live is far more wrong than usual if the ratio of its squared error to the baseline's has grown
 * by this factor. */
#define ERROR_RATIO_FACTOR 1.5

/* The target has changed scale if live's squared error has grown by this factor, which means errors
 * five times as large. */
#define RESCALED_ERROR_FACTOR 25.0

/* The rarer classes have vanished if their rows are below this fraction of the expected count, with
 * at least this Poisson deviance. */
#define MAX_VANISHED_FRACTION 0.5
#define MIN_DEVIANCE 12.0

typedef struct {
    const Training *training;
    const Model *live;
    const RecordedScores *live_scores;
    bool same_weights;
    Comparison *result;
} LabelCheck;

static void conclude(Comparison *result, Finding finding, double score, double reference,
                     size_t rows)
{
    result->finding = finding;
    result->score = score;
    result->reference = reference;
    result->rows = rows;
}

/* The standard error of the mean excess, where a row's excess is live's squared error minus `usual`
 * times the baseline's. Rows that are all of one class hardly vary, so the result is at least what
 * labels drawn from the prior would give. */
static double excess_standard_error(const LabelledPredictions *predictions,
                                    const LabelledPredictions *baseline, double usual, double mean)
{
    double observed = 0, by_chance = 0;
    for (size_t row = 0; row < predictions->rows; row++) {
        double squared_weight = pow(weight_or_one(predictions->weights, row), 2);
        observed +=
            squared_weight *
            pow(squared_error(predictions, row) - usual * squared_error(baseline, row) - mean, 2);
        double expected = 0, square = 0;
        for (uint32_t c = 0; predictions->labels && c < predictions->outputs; c++) {
            double excess =
                brier_score(predictions, row, c) - usual * brier_score(baseline, row, c);
            expected += baseline->predicted.values[c] * excess;
            square += baseline->predicted.values[c] * excess * excess;
        }
        by_chance += squared_weight * (square - expected * expected);
    }
    return sqrt(fmax(observed, by_chance)) / predictions_weight(predictions);
}

/* Checks whether live's errors are far larger than usual. The level of a time series may move
 * anywhere, so with `may_move` only a change of scale counts. */
static bool check_errors(const LabelCheck *check, const LabelledPredictions *predictions,
                         bool may_move, Error *err)
{
    g_auto(Arena) arena = {0};
    LabelledPredictions baseline = *predictions;
    TRY(predictions_allocate(&baseline, predictions->outputs, &arena, err));
    predictions_fill_baseline(&baseline, (Rows){0, predictions->rows},
                              check->training->model->prior);

    double error = mean_squared_error(predictions), baseline_error = mean_squared_error(&baseline);
    double usual = fmax(check->live_scores->error_ratio, 1),
           excess = error - usual * baseline_error;
    bool far_wrong =
        !may_move && error > ERROR_RATIO_FACTOR * usual * baseline_error &&
        is_significant(excess, excess_standard_error(predictions, &baseline, usual, excess));
    bool rescaled = may_move && error > baseline_error &&
                    error > RESCALED_ERROR_FACTOR * check->live_scores->squared_error;
    if (far_wrong || rescaled) {
        conclude(check->result, FOUND_CHANGED_LABELS, error, baseline_error, predictions->rows);
        check->result->metric = predictions->labels ? "Brier score" : "mean squared error";
    }
    return true;
}

/* Sums of margins. A row's margin is how much more live gives to its true class than to one other
 * class. */
typedef struct {
    double sum, squares;
} MarginSums;

static bool sum_margins(const LabelledPredictions *predictions, Arena *arena, MarginSums **out,
                        Error *err)
{
    size_t n_classes = predictions->outputs;
    TRY(ARENA_NEW(arena, *out, n_classes * n_classes, err));
    for (size_t row = 0; row < predictions->rows; row++) {
        const double *values = predictions->predicted.values + row * n_classes;
        MarginSums *margins = *out + predictions->labels[row] * n_classes;
        for (size_t other = 0; other < n_classes; other++) {
            double margin = values[predictions->labels[row]] - values[other];
            margins[other].sum += margin;
            margins[other].squares += margin * margin;
        }
    }
    return true;
}

/* Checks for two swapped classes. check_errors misses these in a weak model, or among many classes.
 * But any model prefers a to b more on the rows of a than on those of b, unless the two are
 * swapped. That holds however the rows are weighted, so they are simply counted. */
static bool check_swapped_classes(const LabelCheck *check, const LabelledPredictions *predictions,
                                  Error *err)
{
    g_auto(Arena) arena = {0};
    size_t n_classes = predictions->outputs;
    ClassCounts class_counts[MAX_CLASSES];
    MarginSums *margins;
    LabelledPredictions unweighted = *predictions;
    unweighted.weights = NULL;
    count_by_class(&unweighted, class_counts);
    TRY(sum_margins(predictions, &arena, &margins, err));

    /* The worst of m pairs is about sqrt(2 ln m) standard errors by chance alone. */
    double chance_errors = sqrt(2 * log((double)(n_classes * (n_classes - 1)) / 2));
    for (size_t a = 0; a < n_classes; a++) {
        for (size_t b = a + 1; b < n_classes; b++) {
            double rows_a = class_counts[a].actual, rows_b = class_counts[b].actual;
            if (fmin(rows_a, rows_b) < MIN_CLASS_ROWS)
                continue;
            MarginSums of_a = margins[a * n_classes + b], of_b = margins[b * n_classes + a];
            double mean_a = of_a.sum / rows_a, mean_b = of_b.sum / rows_b;
            double within = of_a.squares - of_a.sum * mean_a + of_b.squares - of_b.sum * mean_b;
            double error =
                sqrt(fmax(within, 0) / (rows_a + rows_b - 2) * (1 / rows_a + 1 / rows_b));
            if (is_significant(-(mean_a + mean_b) - chance_errors * error - 1e-9, error)) {
                conclude(check->result, FOUND_SWAPPED_CLASSES, 0, 0, (size_t)(rows_a + rows_b));
                check->result->classes[0] = check->training->model->classes.names.items[a];
                check->result->classes[1] = check->training->model->classes.names.items[b];
            }
        }
    }
    return true;
}

/* Checks whether nearly all the rows have the commonest class. If the other classes are rare,
 * losing most of them hardly changes the squared error. So their rows are tested as a Poisson
 * count, whose mean comes from live's prior or its probabilities. Weights are scaled to sum to
 * their effective count. */
static void check_class_fractions(const LabelCheck *check, const LabelledPredictions *predictions)
{
    const Model *live = check->live;
    uint32_t commonest = index_of_largest(live->prior, live->classes.names.count);
    size_t label = classes_find(predictions->classes, live->classes.names.items[commonest]);
    if (label == NOT_FOUND)
        return;
    double rows = effective_count(predictions->weights, predictions->rows),
           scale = rows / predictions_weight(predictions);
    double others = 0, predicted = 0, expected = (1 - live->prior[commonest]) * rows;
    for (size_t row = 0; row < predictions->rows; row++) {
        double weight = scale * weight_or_one(predictions->weights, row);
        others += weight * (predictions->labels[row] != label);
        predicted +=
            weight * (1 - predictions->predicted.values[row * predictions->outputs + label]);
    }
    if (predictions->value_kind == VALUES_PROBABILITIES)
        expected = fmin(expected, predicted);
    double deviance = 2 * (expected - others + (others > 0 ? others * log(others / expected) : 0));
    if (others < MAX_VANISHED_FRACTION * expected && deviance > MIN_DEVIANCE)
        conclude(check->result, FOUND_ONE_CLASS, others, expected, predictions->rows);
}

static bool check_rows(const LabelCheck *check, const LabelledPredictions *predictions,
                       bool are_new, Error *err)
{
    if (predictions->rows < MIN_ROWS || check->result->finding != FOUND_NOTHING)
        return true;
    /* Live's usual errors and its prior say nothing of rows that are weighted in another way. */
    if (check->same_weights)
        TRY(check_errors(check, predictions, are_new && training_is_series(check->training), err));
    if (predictions->labels && check->result->finding == FOUND_NOTHING)
        TRY(check_swapped_classes(check, predictions, err));
    if (predictions->labels && are_new && check->same_weights &&
        check->result->finding == FOUND_NOTHING)
        check_class_fractions(check, predictions);
    return true;
}

bool labels_check(const Training *training, const Model *live, const RecordedScores *live_scores,
                  const LiveEvaluation *evaluation, Comparison *out, Error *err)
{
    const LabelCheck check = {training, live, live_scores, evaluation->same_weights, out};
    return check_rows(&check, &evaluation->unseen.predictions, true, err) &&
           check_rows(&check, &evaluation->seen.predictions, false, err);
}
