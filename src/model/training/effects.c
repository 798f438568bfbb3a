#include "effects.h"

#include "fitd/algo/sample.h"
#include "model/model_private.h"

enum { MAX_EFFECTS = 20, SAMPLE_ROWS = 10000 };

typedef struct {
    size_t feature;
    double coefficient, effect;
} Effect;

/* Finds each feature's standard deviation. The layout has those of the numbers, and those of levels
 * and words are estimated from a sample. */
static bool find_deviations(const Problem *problem, double *deviations, Error *err)
{
    g_auto(Arena) arena = {0};
    const Features *x = &problem->x;
    const Layout *layout = x->layout;
    for (size_t j = 0; j < layout->n_numbers; j++)
        deviations[j] = layout->moments[j].deviation;
    if (layout->width == layout->n_numbers)
        return true;

    Sample sample;
    double *sums, *squares = deviations, rows = 0;
    TRY(sample_evenly(x->rows, SAMPLE_ROWS, &arena, &sample, err));
    TRY(ARENA_NEW(&arena, sums, layout->width, err));
    for (size_t i = 0; i < sample.count; i++) {
        double weight = weight_or_one(problem->weights, sample.rows[i]);
        rows += weight;
        for (SparseCursor at = sparse_row(x, sample.rows[i]); sparse_next(&at);) {
            sums[at.column] += weight * at.value;
            squares[at.column] += weight * at.value * at.value;
        }
    }
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        deviations[j] = sqrt(fmax(rows * squares[j] - sums[j] * sums[j], 0)) / rows;
    return true;
}

static void write_largest(const Model *model, size_t class, const double *deviations, Writer *out)
{
    /* Two classes have one row of coefficients, which is for the second class. */
    bool binary = model->classes.names.count == 2;
    size_t coefficient_row = binary ? 0 : class;
    double sign = binary && class == 0 ? -1 : 1;
    const Estimator *estimator = model_estimator(model);
    Names names = estimator->shape.layout->names;
    Effect largest[MAX_EFFECTS + 1]; /* the extra element takes the one that is pushed out */
    for (size_t j = 0; j < names.count; j++) {
        double coefficient =
            sign * model_algorithm(model)->coefficient(estimator, coefficient_row, j);
        Effect next = {j, coefficient, coefficient * deviations[j]};
        size_t position = MIN(j, MAX_EFFECTS);
        for (; position > 0 && fabs(next.effect) > fabs(largest[position - 1].effect); position--)
            largest[position] = largest[position - 1];
        largest[position] = next;
    }
    write_array(out, "features");
    for (size_t i = 0; i < MIN(names.count, MAX_EFFECTS); i++) {
        write_object(out, NULL);
        write_string(out, "feature", names.items[largest[i].feature]);
        write_number(out, "coefficient", largest[i].coefficient);
        write_number(out, "effect", largest[i].effect);
        write_end(out);
    }
    write_end(out);
}

bool effects_write(const Model *model, const Problem *problem, const uint32_t *classes,
                   size_t n_classes, Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    const Algorithm *algorithm = model_algorithm(model);
    if (!algorithm->coefficient || isnan(algorithm->coefficient(model_estimator(model), 0, 0)))
        return true;
    double *deviations;
    TRY(ARENA_NEW(&arena, deviations, problem->x.layout->width, err) &&
        find_deviations(problem, deviations, err));

    write_array(out, "effects");
    for (size_t i = 0; i < MAX(n_classes, 1); i++) {
        write_object(out, NULL);
        if (n_classes > 0)
            write_class(out, "class", &model->classes, classes[i]);
        else
            write_null(out, "class");
        write_largest(model, n_classes > 0 ? classes[i] : 0, deviations, out);
        write_end(out);
    }
    write_end(out);
    return true;
}
