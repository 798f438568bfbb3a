#include "fitd/model/prediction_csv.h"

#include "explanation_batch.h"
#include "fitd/base/csv.h"
#include "inverse.h"
#include "model/model_private.h"

enum { BLOCK_VALUES = 1 << 14 };

struct PredictionCsv {
    const Model *model;
    const Table *table;
    Names columns;

    const OutputField *outputs; /* NULL for an inverse or explanations */
    Inverter inverter;
    ExplanationBatch *batch;

    Features x; /* all rows are encoded at once, to find every warning at the start */
    PredictOptions options;
    size_t first_row; /* of the block */
    Prediction block;
};

static bool slice_features(const Features *x, Rows rows, Arena *arena, Features *out, Error *err)
{
    const Layout *layout = x->layout;
    const double **numbers;
    const uint32_t **codes;
    TRY(ARENA_NEW(arena, numbers, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, codes, layout->n_categories, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        numbers[j] = x->numbers[j] + rows.first;
    for (size_t c = 0; c < layout->n_categories; c++)
        codes[c] = x->codes[c] + rows.first;
    *out = (Features){layout, rows.count, numbers, x->scales, codes, x->words};
    if (layout->n_words > 0)
        out->words.starts += rows.first;
    return true;
}

static bool predict_block(PredictionCsv *csv, size_t first_row, Error *err)
{
    const Model *model = csv->model;
    Prediction *block = &csv->block;
    size_t blocks = chunks_of(BLOCK_VALUES, PREDICT_BLOCK_ROWS * model_estimator(model)->outputs);
    Rows rows = {first_row, MIN(blocks * PREDICT_BLOCK_ROWS, csv->x.rows - first_row)};
    prediction_clear(block);
    *block = (Prediction){0};
    csv->first_row = first_row;
    TRY(slice_features(&csv->x, rows, &block->arena, &block->x, err));
    TRY(pipeline_predict(&model->pipeline, &block->x, (Progress){0}, block, err));
    return prediction_apply_options(model, block, csv->options, err);
}

bool prediction_csv_open(const Model *model, ModelCall call, const Table *table,
                         PredictOptions options, Arena *arena, PredictionCsv **out,
                         Warnings *warnings, Error *err)
{
    PredictionCsv *csv;
    TRY(ARENA_NEW(arena, csv, 1, err));
    *csv = (PredictionCsv){.model = model, .table = table, .options = options};
    arena_adopt(arena, &csv->block, (GDestroyNotify)prediction_clear);
    if (call == CALL_INVERSE) {
        TRY(inverter_init(&csv->inverter, model, arena, err));
        csv->columns = csv->inverter.columns;
    } else {
        csv->outputs = outputs_of(model, call, !isnan(options.coverage));
        TRY(outputs_name_columns(csv->outputs, model_estimator(model), arena, &csv->columns, err));
        TRY(encoder_apply(model->pipeline.encoder, table, arena, &csv->x, warnings, err));
        TRY(predict_block(csv, 0, err));
    }
    *out = csv;
    return true;
}

bool prediction_csv_open_explanations(const Model *model, const Table *table,
                                      const char *class_name, Arena *arena, PredictionCsv **out,
                                      const char **quantity, Warnings *warnings, Error *err)
{
    PredictionCsv *csv;
    TRY(ARENA_NEW(arena, csv, 1, err));
    TRY(explanation_batch_open(model, table, class_name, arena, &csv->batch, warnings, err));
    TRY(explanation_batch_name_columns(csv->batch, arena, &csv->columns, err));
    *quantity = explanation_batch_quantity(csv->batch);
    *out = csv;
    return true;
}

Names prediction_csv_columns(const PredictionCsv *csv)
{
    return csv->columns;
}

static void write_cell(Writer *out, OutputValue value)
{
    if (value.text)
        csv_write_text(out, text_of(value.text));
    else
        csv_write_number(out, value.number);
}

bool prediction_csv_write_cells(PredictionCsv *csv, size_t row, Writer *out, Error *err)
{
    const Model *model = csv->model;
    if (csv->batch) {
        for (size_t c = 0; c < csv->columns.count; c++)
            write_cell(out, explanation_batch_get(csv->batch, row, c));
        return true;
    }
    if (!csv->outputs) {
        inverter_map(&csv->inverter, csv->table, row);
        for (size_t c = 0; c < csv->columns.count; c++)
            write_cell(out, inverter_get(&csv->inverter, c));
        return true;
    }
    if (row >= csv->first_row + csv->block.rows)
        TRY(predict_block(csv, row, err));
    for (const OutputField *output = csv->outputs; output->member; output++)
        for (size_t i = 0; i < output_width(output, &model->pipeline.estimator); i++)
            write_cell(out, output->get(model, &csv->block, row - csv->first_row, i));
    return true;
}
