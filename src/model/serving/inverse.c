#include "inverse.h"

#include "fitd/algo/softmax.h"
#include "model/model_private.h"

static const Layout *layout_of(const Inverter *inverter)
{
    return model_estimator(inverter->model)->shape.layout;
}

bool inverter_init(Inverter *inverter, const Model *model, Arena *arena, Error *err)
{
    inverter->model = model;
    const Layout *layout = layout_of(inverter);
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(arena, inverter->projection, model_estimator(model)->outputs, err));
    TRY(ARENA_NEW(arena, inverter->features, layout->width, err));
    TRY(ARENA_NEW(arena, names, layout->n_numbers + layout->n_categories + layout->n_words, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        names[count++] = layout->names.items[j];
    for (size_t c = 0; c < layout->n_categories; c++)
        names[count++] = encoder_category_name(model->pipeline.encoder, c);
    for (size_t j = layout_first_word(layout); j < layout->width; j++)
        names[count++] = layout->names.items[j];
    inverter->columns = (Names){names, count};
    return true;
}

void inverter_map(Inverter *inverter, const Table *projections, size_t row)
{
    const Estimator *estimator = model_estimator(inverter->model);
    for (size_t c = 0; c < estimator->outputs; c++) {
        double value = projections->columns[c].numbers[row];
        inverter->projection[c] = isnan(value) ? 0 : value; /* a missing number takes the mean */
    }
    model_algorithm(inverter->model)
        ->inverse(estimator, inverter->projection, 1, inverter->features);
}

OutputValue inverter_get(const Inverter *inverter, size_t column)
{
    const Layout *layout = layout_of(inverter);
    const double *features = inverter->features;
    if (column < layout->n_numbers) {
        Affine scale = layout->scales[column];
        double offset = scale.factor != 0 ? features[column] / scale.factor : 0;
        return (OutputValue){.number = scale.shift + offset};
    }
    size_t c = column - layout->n_numbers;
    if (c >= layout->n_categories)
        return (OutputValue){.number =
                                 features[layout_first_word(layout) + c - layout->n_categories]};
    size_t first = layout->level_starts[c];
    size_t likeliest = index_of_largest(features + first, layout_levels(layout, c));
    return (OutputValue){.text = layout->values[first + likeliest]};
}
