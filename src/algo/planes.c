#include "fitd/algo/planes.h"

/* The planes, and their values at the average row. */
typedef struct {
    Planes planes;
    double *bases;
    double *usual; /* [plane * sources + source]: what its levels and words add on average */
} Averages;

bool sparse_means_store(const Features *x, Bundle *arrays, Error *err)
{
    const Layout *layout = x->layout;
    size_t count = layout->width - layout->n_numbers;
    double *means;
    TRY(BUNDLE_ADD(arrays, "sparse_means", means, count, err));
    /* Row by row, so that one count need not wait for the last. */
    for (size_t row = 0; layout->n_categories > 0 && row < x->rows; row++)
        for (size_t c = 0; c < layout->n_categories; c++)
            if (x->codes[c][row] != NO_CODE)
                means[layout->level_starts[c] - layout->n_numbers + x->codes[c][row]]++;
    double *words = means + layout_first_word(layout) - layout->n_numbers;
    for (uint64_t e = 0; layout->n_words > 0 && e < x->words.starts[x->rows]; e++)
        words[x->words.columns[e]] += x->words.values[e];
    for (size_t j = 0; j < count; j++)
        means[j] /= (double)x->rows;
    return true;
}

bool sparse_means_load(const Estimator *estimator, const double **out, Error *err)
{
    const Layout *layout = estimator->shape.layout;
    return BUNDLE_GET(estimator->arrays, "sparse_means", *out, layout->width - layout->n_numbers,
                      err);
}

void planes_add(const Explainer *explainer, size_t plane, double times, const Features *x,
                size_t row, Explanation *out)
{
    const Averages *averages = explainer->state;
    const Layout *layout = x->layout;
    const double *weights = averages->planes.weights + plane * layout->width;
    out->base += times * averages->bases[plane];
    for (size_t s = 0; s < layout->sources.count; s++)
        out->contributions[s] -= times * averages->usual[plane * layout->sources.count + s];

    for (size_t j = 0; j < layout->n_numbers; j++) {
        Affine from_mean = averages->planes.scales[j];
        from_mean.shift = layout->moments[j].mean;
        out->contributions[layout->source_of[j]] +=
            times * (weights[j] * affine_apply(from_mean, x->numbers[j][row]));
    }
    for (size_t c = 0; c < layout->n_categories; c++) {
        if (x->codes[c][row] == NO_CODE)
            continue;
        size_t j = layout->level_starts[c] + x->codes[c][row];
        out->contributions[layout->source_of[j]] += times * weights[j];
    }
    if (layout->n_words == 0)
        return;
    for (uint64_t first = x->words.starts[row], e = first; e < x->words.starts[row + 1]; e++) {
        size_t j = layout_first_word(layout) + x->words.columns[e];
        double term = times * weights[j] * x->words.values[e];
        out->contributions[layout->source_of[j]] += term;
        out->words[e - first] += term;
    }
}

static bool explain_row(const Explainer *explainer, const Features *x, size_t row, Explanation *out,
                        Error *err G_GNUC_UNUSED)
{
    const Averages *averages = explainer->state;
    size_t plane = averages->planes.count > 1 ? out->label : 0;
    planes_add(explainer, plane, explained_sign(explainer, out->label), x, row, out);
    return true;
}

static void average_plane(Averages *averages, const Layout *layout, size_t plane)
{
    const Planes *planes = &averages->planes;
    const double *weights = planes->weights + plane * layout->width;
    double *usual = averages->usual + plane * layout->sources.count, sum = 0;
    for (size_t j = 0; j < layout->n_numbers; j++)
        sum += weights[j] * affine_apply(planes->scales[j], layout->moments[j].mean);
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        usual[layout->source_of[j]] += weights[j] * planes->sparse_means[j - layout->n_numbers];
    for (size_t s = 0; s < layout->sources.count; s++)
        sum += usual[s];
    averages->bases[plane] = planes->intercepts[plane] + sum;
}

bool planes_explainer(Planes planes, Arena *arena, Explainer *explainer, Error *err)
{
    const Layout *layout = explainer->estimator->shape.layout;
    Averages *averages;
    TRY(ARENA_NEW(arena, averages, 1, err) && ARENA_NEW(arena, averages->bases, planes.count, err));
    TRY(ARENA_NEW(arena, averages->usual, size_times(planes.count, layout->sources.count), err));
    averages->planes = planes;
    for (size_t plane = 0; plane < planes.count; plane++)
        average_plane(averages, layout, plane);
    explainer->state = averages;
    explainer->weighs_words = true;
    explainer->row_cost = explainer->estimator->row_cost;
    explainer->explain_row = explain_row;
    return true;
}
