#include "fitd/model/evaluate.h"

#include "fitd/base/cancellation.h"
#include "fitd/table/target.h"
#include "fitd/table/write.h"
#include "model/examples/roles.h"
#include "model/examples/weight_column.h"
#include "model/model_private.h"
#include "row_groups.h"
#include "scoring.h"

typedef struct {
    const Model *model;
    const char *weight; /* the name of the column of weights, or NULL */
    LabelledPredictions predictions;
    Classes classes;
    const double *prior; /* of the baseline */
    Arena *arena;
} Evaluation;

const Schema *model_labelled_schema(const Model *model)
{
    return model->labelled;
}

const char *model_weight(const Model *model)
{
    return model->recipe->keys.weight;
}

static bool match_classes(Evaluation *evaluation, const Column *target, Warnings *warnings,
                          Error *err)
{
    const Classes *trained = &evaluation->model->classes;
    Arena *arena = evaluation->arena;
    size_t rows = evaluation->predictions.rows;
    Column respelt;
    if (target->source_values) {
        TRY(column_respell(target, rows, trained->names, arena, &respelt, err));
        target = &respelt;
    }
    LabelSet *labels;
    uint32_t *of_row;
    TRY(label_set_new(trained, arena, &labels, err) && ARENA_NEW(arena, of_row, rows, err));
    TRY(label_set_read(labels, target, rows, NULL, of_row, err));

    evaluation->predictions.labels = of_row;
    evaluation->classes = label_set_classes(labels);
    size_t unseen = 0;
    for (size_t row = 0; row < rows; row++)
        unseen += of_row[row] >= trained->names.count;
    if (unseen > 0)
        warn(warnings, "unseen_label",
             "%zu of %zu rows have a label that training never saw, such as \"%.*s\"; they count "
             "as misses, and are left out of log_loss, auc and the like",
             unseen, rows,
             TEXT_EXCERPT(text_of(evaluation->classes.names.items[trained->names.count])));
    return true;
}

/* An imported model has no prior, so its baseline is that of the rows themselves. */
static bool take_prior_from_rows(Evaluation *evaluation, Error *err)
{
    const LabelledPredictions *rows = &evaluation->predictions;
    double *prior, total = predictions_weight(rows);
    TRY(ARENA_NEW(evaluation->arena, prior, MAX(evaluation->classes.names.count, 1), err));
    if (rows->targets)
        *prior = weighted_moments(rows->targets, rows->weights, rows->rows).mean;
    for (size_t row = 0; rows->labels && row < rows->rows; row++)
        prior[rows->labels[row]] += weight_or_one(rows->weights, row) / total;
    evaluation->prior = prior;
    return true;
}

/* Writes the members `rows`, `metrics` and `baseline`. */
static bool write_scored_rows(const Evaluation *evaluation, const LabelledPredictions *predictions,
                              Writer *out, Error *err)
{
    const Model *model = evaluation->model;
    LabelledRows scored = {*predictions, .n_classes = model->classes.names.count};
    write_count(out, "rows", predictions->rows);
    return labelled_rows_write(&scored, (Baseline){evaluation->prior, NO_CODE}, model->recipe, out,
                               err);
}

static bool write_groups(const Evaluation *evaluation, const Table *table, const char *by,
                         Writer *out, Error *err)
{
    size_t column;
    RowGroups groups;
    TRY(table_find(table, by, "by", &column, err));
    TRY(row_groups_of(&table->columns[column], 1, table->rows, evaluation->arena, &groups, err));
    write_string(out, "by", table->columns[column].name);
    write_array(out, "groups");
    for (const uint32_t *start = groups.starts; start < groups.starts + groups.count; start++) {
        g_auto(Arena) arena = {0};
        LabelledPredictions own;
        TRY(cancellation_check(err) &&
            predictions_take(&evaluation->predictions, groups.rows + *start, start[1] - *start,
                             &arena, &own, err));
        write_object(out, NULL);
        column_write_cell(&table->columns[column], groups.rows[*start], out, "value");
        TRY(write_scored_rows(evaluation, &own, out, err));
        write_end(out);
    }
    write_end(out);
    return true;
}

bool model_write_evaluation(const Model *model, const Table *sent, EvaluationOptions options,
                            Writer *out, Warnings *warnings, Error *err)
{
    size_t last = schema_names(model->labelled).count - 1;
    size_t weight_column = NOT_FOUND;
    g_autoptr(Table) weighted = NULL, labelled = NULL;
    if (options.weight && sent->rows > 0)
        TRY(table_find(sent, options.weight, "weight", &weight_column, err) &&
            rows_with_weight(sent, weight_column, &weighted, err));
    TRY(table_with_target(weighted ? weighted : sent, last, model->classes.names, &labelled,
                          warnings, err));
    if (column_count_present(&labelled->columns[last], labelled->rows, 1) == 0)
        return fail(err, ERR_INVALID, NULL,
                    "no row has a value for the target \"%s\"; send rows with their true answers, "
                    "or call /predict",
                    labelled->columns[last].name);
    g_autoptr(Table) table = NULL;
    g_auto(Prediction) prediction = {0};
    TRY(rows_with_target(labelled, last, &table, warnings, err));
    bool dropped = table->rows < sent->rows;
    if (dropped) /* warnings must count rows as they were sent */
        TRY(encoder_apply(model->pipeline.encoder, sent, &prediction.arena, &(Features){0},
                          warnings, err));
    TRY(model_predict(model, table, &prediction, dropped ? NULL : warnings, err));
    if (!isnan(options.threshold))
        TRY(prediction_apply_threshold(model, &prediction, options.threshold, err));

    const Estimator *estimator = model_estimator(model);
    Evaluation evaluation = {.model = model, .prior = model->prior, .arena = &prediction.arena};
    evaluation.predictions = (LabelledPredictions){.rows = table->rows,
                                                   .classes = &evaluation.classes,
                                                   .predicted = prediction.outputs,
                                                   .value_kind = estimator->value_kind,
                                                   .outputs = estimator->outputs};
    if (weighted) {
        evaluation.weight = table->columns[weight_column].name;
        TRY(weights_of(table, weight_column, &prediction.arena, &evaluation.predictions.weights,
                       err));
    }
    if (task_properties[model_task(model)].has_classes)
        TRY(match_classes(&evaluation, &table->columns[last], warnings, err));
    else
        evaluation.predictions.targets = table->columns[last].numbers;
    TRY(!model_is_imported(model) || take_prior_from_rows(&evaluation, err));

    write_string(out, "weight", evaluation.weight);
    if (task_properties[model_task(model)].has_classes)
        write_classes(out, "classes", &evaluation.classes);
    TRY(write_scored_rows(&evaluation, &evaluation.predictions, out, err));
    return !options.by || write_groups(&evaluation, table, options.by, out, err);
}
