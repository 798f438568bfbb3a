#include "outputs.h"

#include "model/model_private.h"

static Datum get_value(const Model *model, const Prediction *prediction, size_t row, size_t index)
{
    size_t outputs = model->pipeline.estimator.outputs;
    return (Datum){.number = prediction->outputs.values[row * outputs + index]};
}

Datum class_datum(const Model *model, size_t class)
{
    const Classes *classes = &model->classes;
    return classes->numbers
               ? (Datum){.number = classes->numbers[class]}
               : (Datum){.text = classes->names.items[class], .is_literal = classes->booleans};
}

static Datum get_class(const Model *model, const Prediction *prediction, size_t row,
                       size_t index G_GNUC_UNUSED)
{
    return class_datum(model, prediction->outputs.labels[row]);
}

static Datum get_end(const Model *model G_GNUC_UNUSED, const Prediction *prediction, size_t row,
                     size_t index)
{
    return (Datum){.number = prediction->cover[row * 2 + index]};
}

static Datum get_member(const Model *model, const Prediction *prediction, size_t row, size_t index)
{
    return (Datum){.number = prediction->cover[row * model->classes.names.count + index]};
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

/* clang-format off */
#define TARGET        {"predictions", "prediction", SPAN_ONE, get_value}
#define INTERVAL      {"intervals", "interval_", SPAN_ENDS, get_end}
#define CLASS         {"predictions", "prediction", SPAN_ONE, get_class}
#define PROBABILITIES {"probabilities", "probability_", SPAN_CLASSES, get_value}
#define SCORES        {"scores", "score_", SPAN_CLASSES, get_value}
#define SCORE         {"scores", "score", SPAN_ONE, get_value}
#define SET           {"sets", "in_set_", SPAN_MEMBERS, get_member}
/* clang-format on */

/* Without a coverage, and with one. */
static const Output target[2][3] = {{TARGET}, {TARGET, INTERVAL}};
static const Output probabilities[2][4] = {{CLASS, PROBABILITIES}, {CLASS, PROBABILITIES, SET}};
static const Output scores[2][4] = {{CLASS, SCORES}, {CLASS, SCORES, SET}};
static const Output binary_score[2][4] = {{CLASS, SCORE}, {CLASS, SCORE, SET}};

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

const Output *outputs_of(const Model *model, ModelUse use, bool covered)
{
    const Estimator *estimator = &model->pipeline.estimator;
    switch (estimator->value_kind) {
    case VALUES_PROBABILITIES:
        return probabilities[covered];
    case VALUES_SCORES:
        return estimator->outputs == 1 ? binary_score[covered] : scores[covered];
    case VALUES_DISTANCES:
        return use == USE_PREDICT ? nearest_centre : every_centre;
    case VALUES_PROJECTIONS:
        return components;
    default:
        return target[covered];
    }
}

static const char *name_column(const Output *output, Names classes, size_t index, Arena *arena,
                               Error *err)
{
    if (output->span == SPAN_ONE)
        return output->column;
    if (output->span == SPAN_ENDS)
        return arena_printf(arena, err, "%s%s", output->column, index == 0 ? "low" : "high");
    if (output->span == SPAN_CLASSES || output->span == SPAN_MEMBERS)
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
