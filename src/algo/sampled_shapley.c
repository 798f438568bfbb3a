#include "fitd/algo/sampled_shapley.h"

#include "fitd/algo/blend.h"
#include "fitd/base/cancellation.h"
#include "fitd/math/rng.h"

/* Each background row is walked in one order and in its reverse, which cancels much of the noise.
 */
enum { BACKGROUND_ROWS = 32, WALKS = 2 * BACKGROUND_ROWS };

typedef struct {
    PredictFunction *predict;
    const Features *background;
    uint32_t *orders; /* for each pair of walks, the sources in a random order */
} SampledShapley;

/* One row for each walk, as far as it has come. */
typedef struct {
    Features x;
    double **numbers;
    uint32_t **codes;
    uint64_t *word_starts;
    uint32_t *word_columns;
    double *word_values;
    size_t *steps; /* by walk and source: when the source takes the explained row's value */
} ShapleyWalks;

static size_t source_at(const SampledShapley *shapley, size_t sources, size_t walk, size_t step)
{
    return shapley->orders[walk / 2 * sources + (walk % 2 ? sources - 1 - step : step)];
}

static bool walks_init(const SampledShapley *shapley, const Features *x, size_t row, Arena *arena,
                       ShapleyWalks *out, Error *err)
{
    const Layout *layout = x->layout;
    size_t sources = layout->sources.count;
    size_t words = layout->n_words > 0 ? x->words.starts[row + 1] - x->words.starts[row] : 0;
    TRY(ARENA_NEW(arena, out->numbers, layout->n_numbers, err) &&
        ARENA_NEW(arena, out->codes, layout->n_categories, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        TRY(ARENA_NEW(arena, out->numbers[j], WALKS, err));
    for (size_t c = 0; c < layout->n_categories; c++)
        TRY(ARENA_NEW(arena, out->codes[c], WALKS, err));
    TRY(ARENA_NEW(arena, out->word_starts, WALKS + 1, err));
    TRY(ARENA_NEW(arena, out->word_columns, WALKS * words, err) &&
        ARENA_NEW(arena, out->word_values, WALKS * words, err));
    TRY(ARENA_NEW(arena, out->steps, WALKS * sources, err));
    for (size_t walk = 0; walk < WALKS; walk++)
        for (size_t step = 0; step < sources; step++)
            out->steps[walk * sources + source_at(shapley, sources, walk, step)] = step;
    out->x = (Features){layout,
                        WALKS,
                        (const double *const *)out->numbers,
                        x->scales,
                        (const uint32_t *const *)out->codes,
                        {out->word_starts, out->word_columns, out->word_values}};
    return true;
}

/* Sets each walk's row to what it is after so many steps. The background has no words. */
static void walks_advance(const SampledShapley *shapley, const Features *x, size_t row,
                          size_t taken, ShapleyWalks *walks)
{
    const Layout *layout = x->layout;
    for (size_t walk = 0, words = 0; walk < WALKS; walk++) {
        const size_t *steps = walks->steps + walk * layout->sources.count;
        const Features *background = shapley->background;
        size_t start = (2 * (walk / 2) + 1) * background->rows / WALKS;
        for (size_t j = 0; j < layout->n_numbers; j++)
            walks->numbers[j][walk] = steps[layout->source_of[j]] < taken
                                          ? x->numbers[j][row]
                                          : background->numbers[j][start];
        for (size_t c = 0; c < layout->n_categories; c++)
            walks->codes[c][walk] = steps[layout->source_of[layout->level_starts[c]]] < taken
                                        ? x->codes[c][row]
                                        : background->codes[c][start];
        for (size_t i = layout->n_words > 0 ? x->words.starts[row] : 0;
             layout->n_words > 0 && i < x->words.starts[row + 1]; i++) {
            walks->word_columns[words] = x->words.columns[i];
            walks->word_values[words] = x->words.values[i];
            words +=
                steps[layout->source_of[layout_first_word(layout) + x->words.columns[i]]] < taken;
        }
        walks->word_starts[walk + 1] = words;
    }
}

static double output_of(const Estimator *estimator, const double *values, uint32_t label)
{
    if (estimator->value_kind == VALUES_TARGET)
        return values[0];
    if (estimator->value_kind == VALUES_SCORES)
        return estimator->outputs > 1 ? values[label] : label == 0 ? -values[0] : values[0];
    double own = blend_log_probability(values[label], estimator->min_probability);
    return estimator->outputs > 2
               ? own
               : own - blend_log_probability(values[!label], estimator->min_probability);
}

static bool explain_row(const Explainer *explainer, const Features *x, size_t row, Explanation *out,
                        Error *err)
{
    const SampledShapley *shapley = explainer->state;
    const Estimator *estimator = explainer->estimator;
    size_t sources = x->layout->sources.count;
    g_auto(Arena) arena = {0};
    ShapleyWalks walks;
    uint32_t labels[WALKS];
    double before[WALKS] = {0};
    Outputs predicted = {.labels = estimator->value_kind == VALUES_TARGET ? NULL : labels};
    TRY(walks_init(shapley, x, row, &arena, &walks, err));
    TRY(ARENA_NEW(&arena, predicted.values, WALKS * estimator->outputs, err));
    for (size_t taken = 0; taken <= sources; taken++) {
        walks_advance(shapley, x, row, taken, &walks);
        TRY(cancellation_check(err) &&
            shapley->predict(estimator, &walks.x, (Rows){0, WALKS}, predicted, err));
        for (size_t walk = 0; walk < WALKS; walk++) {
            double output =
                output_of(estimator, predicted.values + walk * estimator->outputs, out->label);
            double *credited =
                taken == 0 ? &out->base
                           : &out->contributions[source_at(shapley, sources, walk, taken - 1)];
            *credited += (output - before[walk]) / WALKS;
            before[walk] = output;
        }
    }
    return true;
}

bool sampled_shapley_explainer(PredictFunction *predict, Explainer *explainer, Arena *arena,
                               Error *err)
{
    const Estimator *estimator = explainer->estimator;
    const Layout *layout = estimator->shape.layout;
    size_t sources = layout->sources.count;
    SampledShapley *shapley;
    TRY(ARENA_NEW(arena, shapley, 1, err) &&
        ARENA_NEW(arena, shapley->orders, BACKGROUND_ROWS * sources, err));
    Rng rng = rng_stream(0, 0);
    for (uint32_t *order = shapley->orders; order < shapley->orders + BACKGROUND_ROWS * sources;
         order += sources) {
        for (uint32_t source = 0; source < sources; source++)
            order[source] = source;
        rng_shuffle(&rng, order, sources);
    }
    shapley->predict = predict;
    shapley->background = explainer->background;
    explainer->state = shapley;
    explainer->quantity = estimator->value_kind == VALUES_SCORES
                              ? QUANTITY_SCORE
                              : additive_quantity(&estimator->shape);
    explainer->is_estimated = true;
    explainer->row_cost = saturating_mul(WALKS * (sources + 1), estimator->row_cost + sources);
    explainer->explain_row = explain_row;
    return true;
}
