#include "fitd/algo/linear_model.h"

bool sparse_means_store(const Features *x, const double *row_weights, Bundle *arrays, Error *err)
{
    g_auto(Arena) arena = {0};
    const Layout *layout = x->layout;
    double *means, *sums, *squares;
    TRY(BUNDLE_ADD(arrays, "sparse_means", means, layout->width - layout->n_numbers, err));
    TRY(ARENA_NEW(&arena, sums, layout->width, err));
    TRY(ARENA_NEW(&arena, squares, layout->width, err));
    features_sparse_sums(x, row_weights, sums, squares);
    double total = total_weight(row_weights, x->rows);
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        *means++ = sums[j] / total;
    return true;
}

bool sparse_means_load(const Estimator *estimator, const double **out, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    return BUNDLE_GET(estimator->arrays, "sparse_means", *out, layout->width - layout->n_numbers,
                      err);
}

bool linear_model_store(const Features *x, const double *row_weights, const double *weights,
                        size_t count, Bundle *arrays, Error *err)
{
    const Layout *layout = x->layout;
    double *centres, *factors;
    TRY(BUNDLE_ADD(arrays, "centres", centres, layout->n_numbers, err));
    TRY(BUNDLE_ADD(arrays, "factors", factors, layout->n_numbers, err));
    for (size_t j = 0; j < layout->n_numbers; j++) {
        centres[j] = x->scales[j].shift;
        factors[j] = x->scales[j].factor;
    }
    return BUNDLE_COPY(arrays, "weights", weights, count * layout->width, err) &&
           sparse_means_store(x, row_weights, arrays, err);
}

bool linear_model_load(Estimator *estimator, size_t count, LinearModel *out, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    const Bundle *arrays = estimator->arrays;
    const double *centres, *factors;
    Affine *scales;
    TRY(BUNDLE_GET(arrays, "centres", centres, layout->n_numbers, err));
    TRY(BUNDLE_GET(arrays, "factors", factors, layout->n_numbers, err));
    TRY(ARENA_NEW(&estimator->arena, scales, layout->n_numbers, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        scales[j] = (Affine){layout->scales[j].fill, centres[j], factors[j]};

    LinearModel model = {.layout = layout, .count = count, .scales = scales};
    TRY(BUNDLE_GET(arrays, "weights", model.weights, saturating_mul(count, layout->width), err));
    TRY(sparse_means_load(estimator, &model.sparse_means, err));
    *out = model;
    return true;
}

bool linear_model_apply(const LinearModel *model, const Features *x, Rows rows, double *out,
                        Error *err)
{
    Features scaled = *x;
    scaled.scales = model->scales;
    return features_linear(&scaled, rows, model->weights, model->intercepts, model->count, out,
                           err);
}

double linear_model_coefficient(const LinearModel *model, size_t output, size_t feature)
{
    return model->weights[output * model->layout->width + feature] *
           linear_model_factor(model, feature);
}

double linear_model_intercept(const LinearModel *model, size_t output)
{
    const double *weights = model->weights + output * model->layout->width;
    double intercept = model->intercepts[output];
    for (size_t j = 0; j < model->layout->n_numbers; j++)
        intercept -= weights[j] * (model->scales[j].factor * model->scales[j].shift);
    return intercept;
}

void linear_model_write(const LinearModel *model, size_t output, double unit, Writer *out,
                        const char *key)
{
    Names names = model->layout->names;
    write_object(out, key);
    for (size_t j = 0; j < names.count; j++)
        write_number(out, names.items[j], linear_model_coefficient(model, output, j) * unit);
    write_end(out);
}

/* An explainer's state: the model, and its outputs at the average training row. */
typedef struct {
    LinearModel model;
    double *bases;
    /* The mean contribution of each column's levels and words, at [output * sources + source]. */
    double *mean_contributions;
} LinearExplainer;

void linear_model_add_contributions(const Explainer *explainer, size_t output, double factor,
                                    const Features *x, size_t row, Explanation *out)
{
    const LinearExplainer *state = explainer->state;
    const Layout *layout = x->layout;
    const double *weights = state->model.weights + output * layout->width;
    out->base += factor * state->bases[output];
    for (size_t s = 0; s < layout->sources.count; s++)
        out->contributions[s] -=
            factor * state->mean_contributions[output * layout->sources.count + s];

    for (size_t j = 0; j < layout->n_numbers; j++) {
        Affine from_mean = state->model.scales[j];
        from_mean.shift = layout->moments[j].mean;
        out->contributions[layout->source_of[j]] +=
            factor * (weights[j] * affine_apply(from_mean, x->numbers[j][row]));
    }
    double *words = out->words;
    for (SparseCursor at = sparse_row(x, row); sparse_next(&at);) {
        double term = factor * weights[at.column] * at.value;
        out->contributions[layout->source_of[at.column]] += term;
        if (at.column >= layout_first_word(layout))
            *words++ += term;
    }
}

static bool explain_row(const Explainer *explainer, const Features *x, size_t row, Explanation *out,
                        Error *err G_GNUC_UNUSED)
{
    const LinearExplainer *state = explainer->state;
    size_t output = state->model.count > 1 ? out->label : 0;
    linear_model_add_contributions(explainer, output, explained_sign(explainer, out->label), x, row,
                                   out);
    return true;
}

static void compute_base(LinearExplainer *state, size_t output)
{
    const LinearModel *model = &state->model;
    const Layout *layout = model->layout;
    const double *weights = model->weights + output * layout->width;
    double *mean_contributions = state->mean_contributions + output * layout->sources.count,
           sum = 0;
    for (size_t j = 0; j < layout->n_numbers; j++)
        sum += weights[j] * affine_apply(model->scales[j], layout->moments[j].mean);
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        mean_contributions[layout->source_of[j]] +=
            weights[j] * model->sparse_means[j - layout->n_numbers];
    for (size_t s = 0; s < layout->sources.count; s++)
        sum += mean_contributions[s];
    state->bases[output] = model->intercepts[output] + sum;
}

bool linear_model_explainer(LinearModel model, Arena *arena, Explainer *explainer, Error *err)
{
    const Layout *layout = model.layout;
    LinearExplainer *state;
    TRY(ARENA_NEW(arena, state, 1, err) && ARENA_NEW(arena, state->bases, model.count, err));
    TRY(ARENA_NEW(arena, state->mean_contributions,
                  saturating_mul(model.count, layout->sources.count), err));
    state->model = model;
    for (size_t output = 0; output < model.count; output++)
        compute_base(state, output);
    explainer->state = state;
    explainer->explains_words = true;
    explainer->row_cost = explainer->estimator->row_cost;
    explainer->explain_row = explain_row;
    return true;
}
