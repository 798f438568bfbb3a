#include "outputs.h"

#include "model/model_private.h"

static OutputValue get_value(const Model *model, const Prediction *prediction, size_t row,
                             size_t index)
{
    size_t outputs = model->pipeline.estimator.outputs;
    return (OutputValue){.number = prediction->outputs.values[row * outputs + index]};
}

OutputValue class_value(const Model *model, size_t class)
{
    const Classes *classes = &model->classes;
    return classes->numbers ? (OutputValue){.number = classes->numbers[class]}
                            : (OutputValue){.text = classes->names.items[class],
                                            .is_literal = classes->booleans};
}

static OutputValue get_class(const Model *model, const Prediction *prediction, size_t row,
                             size_t index G_GNUC_UNUSED)
{
    return class_value(model, prediction->outputs.labels[row]);
}

static OutputValue get_end(const Model *model G_GNUC_UNUSED, const Prediction *prediction,
                           size_t row, size_t index)
{
    return (OutputValue){.number = prediction->regions[row * 2 + index]};
}

static OutputValue get_member(const Model *model, const Prediction *prediction, size_t row,
                              size_t index)
{
    return (OutputValue){.number = prediction->regions[row * model->classes.names.count + index]};
}

static OutputValue get_cluster(const Model *model G_GNUC_UNUSED, const Prediction *prediction,
                               size_t row, size_t index G_GNUC_UNUSED)
{
    return (OutputValue){.number = prediction->outputs.labels[row]};
}

static OutputValue get_own_distance(const Model *model, const Prediction *prediction, size_t row,
                                    size_t index G_GNUC_UNUSED)
{
    return get_value(model, prediction, row, prediction->outputs.labels[row]);
}

static OutputValue get_flag(const Model *model G_GNUC_UNUSED, const Prediction *prediction,
                            size_t row, size_t index G_GNUC_UNUSED)
{
    return (OutputValue){.text = prediction->outputs.labels[row] ? "true" : "false",
                         .is_literal = true};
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

/* In each table, the first list is for a reply without a coverage, and the second for one with. */
static const OutputField target[2][3] = {{TARGET}, {TARGET, INTERVAL}};
static const OutputField probabilities[2][4] = {{CLASS, PROBABILITIES},
                                                {CLASS, PROBABILITIES, SET}};
static const OutputField scores[2][4] = {{CLASS, SCORES}, {CLASS, SCORES, SET}};
static const OutputField binary_score[2][4] = {{CLASS, SCORE}, {CLASS, SCORE, SET}};

static const OutputField nearest_centre[] = {
    {"predictions", "prediction", SPAN_ONE, get_cluster},
    {"distances", "distance", SPAN_ONE, get_own_distance},
    {0},
};
static const OutputField anomaly[] = {
    {"predictions", "prediction", SPAN_ONE, get_flag},
    SCORE,
    {0},
};
static const OutputField every_centre[] = {
    {"projections", "distance_", SPAN_CLUSTERS, get_value},
    {0},
};
static const OutputField components[] = {
    {"projections", "pc", SPAN_COMPONENTS, get_value},
    {0},
};

const OutputField *outputs_of(const Model *model, ModelCall call, bool has_coverage)
{
    const Estimator *estimator = &model->pipeline.estimator;
    switch (estimator->value_kind) {
    case VALUES_PROBABILITIES:
        return probabilities[has_coverage];
    case VALUES_SCORES:
        return estimator->outputs == 1 ? binary_score[has_coverage] : scores[has_coverage];
    case VALUES_DISTANCES:
        return call == CALL_PREDICT ? nearest_centre : every_centre;
    case VALUES_PROJECTIONS:
        return components;
    case VALUES_ANOMALY_SCORE:
        return anomaly;
    default:
        return target[has_coverage];
    }
}

static const char *name_column(const OutputField *output, Names classes, size_t index, Arena *arena,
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

bool outputs_name_columns(const OutputField *outputs, const Estimator *estimator, Arena *arena,
                          Names *out, Error *err)
{
    const char **names;
    size_t count = 0;
    for (const OutputField *output = outputs; output->member; output++)
        count += output_width(output, estimator);
    TRY(ARENA_NEW(arena, names, count, err));
    const char **name = names;
    for (const OutputField *output = outputs; output->member; output++) {
        for (size_t i = 0; i < output_width(output, estimator); i++) {
            *name = name_column(output, estimator->shape.classes, i, arena, err);
            TRY(*name++);
        }
    }
    *out = (Names){names, count};
    return true;
}
