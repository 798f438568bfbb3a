#include "fitd/model/evaluate.h"

#include "fitd/base/number.h"
#include "fitd/table/target.h"
#include "model/examples/roles.h"
#include "model/examples/weight_column.h"
#include "model/model_private.h"

/* The model's classes, followed by the labels that training never saw. */
typedef struct {
    const char *names[MAX_CLASSES];
    double numbers[MAX_CLASSES]; /* NaN where a name is not a number */
    size_t count;
    Dictionary *unseen; /* the labels that training never saw, case-folded */
} EvaluationLabels;

typedef struct {
    const Model *model;
    const char *weight; /* the name of the column of weights, or NULL */
    LabelledPredictions predictions;
    Classes classes;
    uint32_t *known_rows; /* the rows whose label is a class of the model */
    size_t n_known;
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

static bool add_label(EvaluationLabels *labels, Text name, Arena *arena, Error *err)
{
    if (labels->count == MAX_CLASSES)
        return fail(err, ERR_INVALID, NULL,
                    "with the labels that training never saw, such as \"%.*s\", there are over %d "
                    "classes; check that the target column is the right one",
                    TEXT_EXCERPT(name), MAX_CLASSES);
    size_t label = labels->count++;
    if (!number_parse(name.bytes, name.length, &labels->numbers[label]))
        labels->numbers[label] = NAN;
    return (labels->names[label] = arena_text(arena, name, err));
}

/* Finds a label's index, adding the label if it is new. */
static bool find_label(const Classes *trained, EvaluationLabels *labels, Text name, Arena *arena,
                       uint32_t *out, Error *err)
{
    *out = level_index_find(trained->index, name);
    if (*out != NO_CODE)
        return true;
    g_autofree char *folded = text_fold(name);
    TRY(dictionary_add(labels->unseen, text_of(folded), out, err));
    *out += (uint32_t)trained->names.count;
    return *out < labels->count || add_label(labels, name, arena, err);
}

static bool read_labels(const Classes *trained, const Column *target, size_t rows,
                        EvaluationLabels *labels, Arena *arena, uint32_t *of_row, Error *err)
{
    Dictionary *spellings = dictionary_new(arena, err);
    uint32_t *of_spelling;
    TRY(spellings && ARENA_NEW(arena, of_spelling, rows, err));
    for (size_t row = 0; row < rows; row++) {
        char digits[NUMBER_TEXT_SIZE];
        Text cell = label_at(target, row, digits);
        uint32_t known = spellings->count, code;
        TRY(dictionary_add(spellings, cell, &code, err));
        if (code == known)
            TRY(find_label(trained, labels, cell, arena, &of_spelling[code], err));
        of_row[row] = of_spelling[code];
    }
    return true;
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
    EvaluationLabels *labels;
    uint32_t *of_row;
    TRY(ARENA_NEW(arena, labels, 1, err) && ARENA_NEW(arena, of_row, rows, err));
    TRY(labels->unseen = dictionary_new(arena, err));
    TRY(ARENA_NEW(arena, evaluation->known_rows, rows, err));
    for (size_t c = 0; c < trained->names.count; c++)
        TRY(add_label(labels, text_of(trained->names.items[c]), arena, err));
    TRY(read_labels(trained, target, rows, labels, arena, of_row, err));

    evaluation->predictions.labels = of_row;
    evaluation->classes = *trained;
    evaluation->classes.names = (Names){labels->names, labels->count};
    evaluation->classes.numbers = trained->numbers ? labels->numbers : NULL;
    for (uint32_t row = 0; row < rows; row++)
        if (of_row[row] < trained->names.count)
            evaluation->known_rows[evaluation->n_known++] = row;
    if (evaluation->n_known < rows)
        warn(warnings, "unseen_label",
             "%zu of %zu rows have a label that training never saw, such as \"%.*s\"; they count "
             "as misses, and are left out of log_loss and auc",
             rows - evaluation->n_known, rows,
             TEXT_EXCERPT(text_of(labels->names[trained->names.count])));
    return true;
}

/* An unseen label has no probability or score, so its rows are judged by the predicted class. */
static bool score_predictions(const Evaluation *evaluation, LabelledPredictions predictions,
                              Scores *out, Error *err)
{
    if (predictions.targets || evaluation->n_known == predictions.rows)
        return scores_of(&predictions, true, out, err);
    LabelledPredictions known;
    Scores of_known;
    TRY(predictions_take(&predictions, evaluation->known_rows, evaluation->n_known,
                         evaluation->arena, &known, err));
    known.classes = &evaluation->model->classes;
    predictions.value_kind = VALUES_SCORES; /* which have no log loss */
    TRY(scores_of(&known, true, &of_known, err) && scores_of(&predictions, false, out, err));
    out->of[METRIC_LOG_LOSS] = of_known.of[METRIC_LOG_LOSS];
    out->of[METRIC_AUC] = of_known.of[METRIC_AUC];
    return true;
}

static bool write_evaluation(const Evaluation *evaluation, Writer *out, Error *err)
{
    const Model *model = evaluation->model;
    Task task = model_task(model);
    LabelledPredictions baseline = evaluation->predictions;
    Scores scores, baseline_scores;
    TRY(score_predictions(evaluation, evaluation->predictions, &scores, err));
    TRY(predictions_allocate(&baseline, MAX(model->classes.names.count, 1), evaluation->arena,
                             err));
    predictions_fill_baseline(&baseline, (Rows){0, baseline.rows}, model->prior);
    TRY(score_predictions(evaluation, baseline, &baseline_scores, err));

    write_count(out, "rows", evaluation->predictions.rows);
    write_string(out, "weight", evaluation->weight);
    if (task_properties[task].has_classes)
        write_classes(out, "classes", &evaluation->classes);
    write_object(out, "metrics");
    TRY(metrics_write(&evaluation->predictions, scores, out, err));
    write_end(out);
    write_object(out, "baseline");
    write_scores(out, task, baseline_scores);
    write_end(out);
    return true;
}

bool model_write_evaluation(const Model *model, const Table *sent, const char *weight,
                            double threshold, Writer *out, Warnings *warnings, Error *err)
{
    size_t last = schema_names(model->labelled).count - 1;
    size_t weight_column = NOT_FOUND;
    g_autoptr(Table) weighted = NULL, labelled = NULL;
    if (weight && sent->rows > 0)
        TRY(table_find(sent, weight, "weight", &weight_column, err) &&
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
    if (!isnan(threshold))
        TRY(prediction_apply_threshold(model, &prediction, threshold, err));

    const Estimator *estimator = model_estimator(model);
    Evaluation evaluation = {.model = model, .arena = &prediction.arena};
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
    return write_evaluation(&evaluation, out, err);
}
