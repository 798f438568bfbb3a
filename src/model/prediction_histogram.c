#include "prediction_histogram.h"

/* The training rows that are predicted for the histogram's sake. */
enum { PREDICTED_ROWS = 1000 };

static bool is_of_labels(const Model *model)
{
    return model->classes.names.count > 2 || model_estimator(model)->value_kind == VALUES_DISTANCES;
}

static double predicted_number(const Model *model, Outputs outputs, size_t row)
{
    size_t count = model_estimator(model)->outputs;
    const double *values = outputs.values + row * count;
    return model->classes.names.count == 2 ? class_output(values, count, model->classes.positive)
                                           : values[0];
}

static size_t bin_of(const Model *model, const FeatureHistogram *histogram, Outputs outputs,
                     size_t row)
{
    return is_of_labels(model)
               ? outputs.labels[row] % VALUE_BINS
               : histogram_number_bin(histogram, predicted_number(model, outputs, row));
}

size_t prediction_bin(const Model *model, Outputs outputs, size_t row)
{
    return bin_of(model, &model->predictions, outputs, row);
}

bool predict_sample(const Model *model, const Table *table, size_t count, size_t step,
                    Prediction *out, Error *err)
{
    StridedOrder order = strided_order_of(table->rows);
    uint32_t *rows;
    Table *sample;
    TRY(ARENA_NEW(&out->arena, rows, chunks_of(count, step), err));
    for (size_t i = 0; i < count; i++) {
        uint32_t row = strided_order_next(&order);
        if (i % step == 0)
            rows[i / step] = row;
    }
    TRY(table_take(table, rows, chunks_of(count, step), &sample, err));
    arena_adopt(&out->arena, sample, (GDestroyNotify)table_unref);
    return model_predict(model, sample, out, NULL, err);
}

/* A model may predict only a few values, as a small tree does, and each fold's model predicts
 * slightly different ones. Edges among the held-out predictions would part those, and the model
 * would seem to have drifted from the start. So the edges lie between the model's own predictions,
 * and there are no bins for values outside their range. */
static bool fit_edges(const Model *model, Prediction *own, double *edges, Error *err)
{
    double *values, placed[EDGES];
    size_t count = 0;
    TRY(ARENA_NEW(&own->arena, values, own->rows, err));
    for (size_t row = 0; row < own->rows; row++) {
        values[count] = predicted_number(model, own->outputs, row);
        count += isfinite(values[count]) != 0;
    }
    for (size_t e = 0; e < EDGES; e++)
        placed[e] = INFINITY;
    TRY(count == 0 || histogram_place_edges(values, count, placed, err));
    for (size_t e = 1; e + 1 < EDGES && isfinite(placed[e + 1]); e++)
        edges[e - 1] = placed[e];
    return true;
}

static void count_predictions(const Model *model, const double *edges, Outputs outputs, size_t rows,
                              uint32_t *counts)
{
    StridedOrder order = strided_order_of(rows);
    for (size_t i = 0; i < MIN(rows, HISTOGRAM_ROWS); i++)
        counts[bin_of(model, &(FeatureHistogram){.edges = edges}, outputs,
                      strided_order_next(&order))]++;
}

bool prediction_histogram_store(const Model *model, const Table *features,
                                const LabelledPredictions *held_out, Error *err)
{
    if (!model_supports(model, CALL_PREDICT) || (model_target(model) && !held_out))
        return true;
    g_auto(Prediction) own = {0};
    double *edges;
    uint32_t *counts;
    TRY(BUNDLE_ADD(model->record, "histograms.prediction.edges", edges, EDGES, err));
    TRY(BUNDLE_ADD(model->record, "histograms.prediction.counts", counts,
                   (size_t)PREDICTION_REFERENCES * BINS, err));
    for (size_t e = 0; e < EDGES; e++)
        edges[e] = INFINITY;
    TRY(predict_sample(model, features, MIN(features->rows, PREDICTED_ROWS), 1, &own, err));
    TRY(is_of_labels(model) || fit_edges(model, &own, edges, err));

    count_predictions(model, edges, held_out ? held_out->predicted : own.outputs,
                      held_out ? held_out->rows : own.rows, counts);
    count_predictions(model, edges, own.outputs, own.rows, counts + BINS);
    return true;
}

bool prediction_histogram_load(Model *model, Error *err)
{
    FeatureHistogram *histogram = &model->predictions;
    if (bundle_count(model->record, "histograms.prediction.counts") == 0 ||
        !model_supports(model, CALL_PREDICT))
        return true;
    return BUNDLE_GET(model->record, "histograms.prediction.edges", histogram->edges, EDGES, err) &&
           BUNDLE_GET(model->record, "histograms.prediction.counts", histogram->counts,
                      (size_t)PREDICTION_REFERENCES * BINS, err);
}
