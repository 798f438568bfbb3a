#include "fitd/model/printout.h"

#include "explanation_batch.h"
#include "fitd/base/csv.h"
#include "inverse.h"
#include "model/model_private.h"

enum { BLOCK_VALUES = 1 << 14 };

struct Printout {
    const Model *model;
    const Table *table;
    Names columns;

    const OutputField *outputs; /* NULL for an inverse or explanations */
    Inverter inverter;
    ExplanationBatch *batch;

    Features x; /* of every row, for their warnings must be known at the start */
    Decision decision;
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

static bool predict_block(Printout *printout, size_t first_row, Error *err)
{
    const Model *model = printout->model;
    Prediction *block = &printout->block;
    size_t blocks = chunks_of(BLOCK_VALUES, PREDICT_BLOCK_ROWS * model_estimator(model)->outputs);
    Rows rows = {first_row, MIN(blocks * PREDICT_BLOCK_ROWS, printout->x.rows - first_row)};
    prediction_clear(block);
    *block = (Prediction){0};
    printout->first_row = first_row;
    TRY(slice_features(&printout->x, rows, &block->arena, &block->x, err));
    TRY(pipeline_predict(&model->pipeline, &block->x, (Progress){0}, block, err));
    return prediction_decide(model, block, printout->decision, err);
}

bool printout_open(const Model *model, ModelUse use, const Table *table, Decision decision,
                   Arena *arena, Printout **out, Warnings *warnings, Error *err)
{
    Printout *printout;
    TRY(ARENA_NEW(arena, printout, 1, err));
    *printout = (Printout){.model = model, .table = table, .decision = decision};
    arena_adopt(arena, &printout->block, (GDestroyNotify)prediction_clear);
    if (use == USE_INVERSE) {
        TRY(inverter_init(&printout->inverter, model, arena, err));
        printout->columns = printout->inverter.columns;
    } else {
        printout->outputs = outputs_of(model, use, !isnan(decision.coverage));
        TRY(outputs_name_columns(printout->outputs, model_estimator(model), arena,
                                 &printout->columns, err));
        TRY(encoder_apply(model->pipeline.encoder, table, arena, &printout->x, warnings, err));
        TRY(predict_block(printout, 0, err));
    }
    *out = printout;
    return true;
}

bool printout_open_explanations(const Model *model, const Table *table, const char *class_name,
                                Arena *arena, Printout **out, const char **quantity,
                                Warnings *warnings, Error *err)
{
    Printout *printout;
    TRY(ARENA_NEW(arena, printout, 1, err));
    TRY(explanation_batch_open(model, table, class_name, arena, &printout->batch, warnings, err));
    TRY(explanation_batch_name_columns(printout->batch, arena, &printout->columns, err));
    *quantity = explanation_batch_quantity(printout->batch);
    *out = printout;
    return true;
}

Names printout_columns(const Printout *printout)
{
    return printout->columns;
}

static void write_cell(Writer *out, OutputValue value)
{
    if (value.text)
        csv_write_text(out, text_of(value.text));
    else
        csv_write_number(out, value.number);
}

bool printout_write_cells(Printout *printout, size_t row, Writer *out, Error *err)
{
    const Model *model = printout->model;
    if (printout->batch) {
        for (size_t c = 0; c < printout->columns.count; c++)
            write_cell(out, explanation_batch_get(printout->batch, row, c));
        return true;
    }
    if (!printout->outputs) {
        inverter_map(&printout->inverter, printout->table, row);
        for (size_t c = 0; c < printout->columns.count; c++)
            write_cell(out, inverter_get(&printout->inverter, c));
        return true;
    }
    if (row >= printout->first_row + printout->block.rows)
        TRY(predict_block(printout, row, err));
    for (const OutputField *output = printout->outputs; output->member; output++)
        for (size_t i = 0; i < output_width(output, &model->pipeline.estimator); i++)
            write_cell(out, output->get(model, &printout->block, row - printout->first_row, i));
    return true;
}
