#include "outputs.h"

#include "model_private.h"

static Datum get_value(const Model *model, const Prediction *prediction, size_t row, size_t index)
{
    size_t outputs = model->pipeline.estimator.outputs;
    return (Datum){.number = prediction->outputs.values[row * outputs + index]};
}

static Datum get_class(const Model *model, const Prediction *prediction, size_t row,
                       size_t index G_GNUC_UNUSED)
{
    const Classes *classes = &model->classes;
    uint32_t label = prediction->outputs.labels[row];
    return classes->numbers ? (Datum){.number = classes->numbers[label]}
                            : (Datum){.text = classes->names.items[label]};
}

static Datum get_cluster(const Model *model G_GNUC_UNUSED, const Prediction *prediction, size_t row,
                         size_t index G_GNUC_UNUSED)
{
    return (Datum){.number = prediction->outputs.labels[row]};
}

static Datum get_own_distance(const Model *model, const Prediction *prediction, size_t row,
                              size_t index G_GNUC_UNUSED)
{
    return get_value(model, prediction, row, prediction->outputs.labels[row]);
}

static const Output target[] = {
    {"predictions", "prediction", SPAN_ONE, get_value},
    {0},
};
static const Output probabilities[] = {
    {"predictions", "prediction", SPAN_ONE, get_class},
    {"probabilities", "probability_", SPAN_CLASSES, get_value},
    {0},
};
static const Output scores[] = {
    {"predictions", "prediction", SPAN_ONE, get_class},
    {"scores", "score_", SPAN_CLASSES, get_value},
    {0},
};
static const Output binary_score[] = {
    {"predictions", "prediction", SPAN_ONE, get_class},
    {"scores", "score", SPAN_ONE, get_value},
    {0},
};
static const Output nearest_centre[] = {
    {"predictions", "prediction", SPAN_ONE, get_cluster},
    {"distances", "distance", SPAN_ONE, get_own_distance},
    {0},
};
static const Output every_centre[] = {
    {"projections", "distance_", SPAN_CLUSTERS, get_value},
    {0},
};
static const Output components[] = {
    {"projections", "pc", SPAN_COMPONENTS, get_value},
    {0},
};

const Output *outputs_of(const Model *model, ModelUse use)
{
    const Estimator *estimator = &model->pipeline.estimator;
    switch (estimator->shape.task) {
    case TASK_CLASSIFICATION:
        if (estimator->value_kind == VALUES_PROBABILITIES)
            return probabilities;
        return estimator->outputs == 1 ? binary_score : scores;
    case TASK_CLUSTERING:
        return use == USE_PREDICT ? nearest_centre : every_centre;
    case TASK_PROJECTION:
        return components;
    default:
        return target;
    }
}

static const char *name_column(const Output *output, Names classes, size_t index, Arena *arena,
                               Error *err)
{
    if (output->span == SPAN_ONE)
        return output->column;
    if (output->span == SPAN_CLASSES)
        return arena_printf(arena, err, "%s%s", output->column, classes.items[index]);
    return arena_printf(arena, err, "%s%zu", output->column,
                        index + (output->span == SPAN_COMPONENTS));
}

bool outputs_name_columns(const Output *outputs, const Estimator *estimator, Arena *arena,
                          Names *out, Error *err)
{
    const char **names;
    size_t count = 0;
    for (const Output *output = outputs; output->member; output++)
        count += output_width(output, estimator);
    TRY(ARENA_NEW(arena, names, count, err));
    const char **name = names;
    for (const Output *output = outputs; output->member; output++) {
        for (size_t i = 0; i < output_width(output, estimator); i++) {
            *name = name_column(output, estimator->shape.classes, i, arena, err);
            TRY(*name++);
        }
    }
    *out = (Names){names, count};
    return true;
}
