#include "fitd/model/evaluate.h"

#include "fitd/base/cancellation.h"
#include "fitd/base/number.h"
#include "fitd/table/target.h"
#include "fitd/table/write.h"
#include "model/examples/roles.h"
#include "model/examples/weight_column.h"
#include "model/model_private.h"
#include "segments.h"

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
    for (size_t c = 0; c < trained->names.count; c++)
        TRY(add_label(labels, text_of(trained->names.items[c]), arena, err));
    TRY(read_labels(trained, target, rows, labels, arena, of_row, err));

    evaluation->predictions.labels = of_row;
    evaluation->classes = *trained;
    evaluation->classes.names = (Names){labels->names, labels->count};
    evaluation->classes.numbers = trained->numbers ? labels->numbers : NULL;
    size_t unseen = 0;
    for (size_t row = 0; row < rows; row++)
        unseen += of_row[row] >= trained->names.count;
    if (unseen > 0)
        warn(warnings, "unseen_label",
             "%zu of %zu rows have a label that training never saw, such as \"%.*s\"; they count "
             "as misses, and are left out of log_loss, auc and the like",
             unseen, rows, TEXT_EXCERPT(text_of(labels->names[trained->names.count])));
    return true;
}

/* An unseen label has no probability or score, so its rows are judged by the predicted class. */
static bool score_predictions(const Model *model, LabelledPredictions predictions, Scores *out,
                              Error *err)
{
    size_t n_trained = model->classes.names.count, n_known = 0;
    if (predictions.classes->names.count == n_trained)
        return scores_of(&predictions, true, out, err);
    g_auto(Arena) arena = {0};
    uint32_t *known_rows;
    TRY(ARENA_NEW(&arena, known_rows, predictions.rows, err));
    for (uint32_t row = 0; row < predictions.rows; row++)
        if (predictions.labels[row] < n_trained)
            known_rows[n_known++] = row;

    LabelledPredictions known;
    Scores of_known;
    TRY(predictions_take(&predictions, known_rows, n_known, &arena, &known, err));
    known.classes = &model->classes;
    predictions.value_kind = VALUES_SCORES; /* so that no probability is looked up */
    TRY(scores_of(&known, true, &of_known, err) && scores_of(&predictions, false, out, err));
    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++)
        if (metric_needs_sort(metric) || metric_needs_probabilities(metric))
            out->of[metric] = of_known.of[metric];
    return true;
}

/* Writes the members `rows`, `metrics` and `baseline`. */
static bool write_scored_rows(const Model *model, const LabelledPredictions *predictions,
                              Writer *out, Error *err)
{
    g_auto(Arena) arena = {0};
    LabelledPredictions baseline = *predictions;
    Scores scores, baseline_scores;
    TRY(score_predictions(model, *predictions, &scores, err));
    TRY(predictions_allocate(&baseline, MAX(model->classes.names.count, 1), &arena, err));
    predictions_fill_baseline(&baseline, (Rows){0, baseline.rows}, model->prior);
    TRY(score_predictions(model, baseline, &baseline_scores, err));

    write_count(out, "rows", predictions->rows);
    write_object(out, "metrics");
    TRY(metrics_write(predictions, scores, out, err));
    write_cost(model->recipe, predictions, out);
    write_end(out);
    write_object(out, "baseline");
    write_scores(out, model_task(model), baseline_scores);
    write_end(out);
    return true;
}

static bool write_groups(const Evaluation *evaluation, const Table *table, const char *by,
                         Writer *out, Error *err)
{
    size_t column;
    Segments segments;
    TRY(table_find(table, by, "by", &column, err));
    TRY(segments_of(&table->columns[column], table->rows, evaluation->arena, &segments, err));
    write_string(out, "by", table->columns[column].name);
    write_array(out, "groups");
    for (const uint32_t *start = segments.starts; start < segments.starts + segments.count;
         start++) {
        g_auto(Arena) arena = {0};
        LabelledPredictions own;
        TRY(cancellation_check(err) &&
            predictions_take(&evaluation->predictions, segments.rows + *start, start[1] - *start,
                             &arena, &own, err));
        write_object(out, NULL);
        column_write_cell(&table->columns[column], segments.rows[*start], out, "value");
        TRY(write_scored_rows(evaluation->model, &own, out, err));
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

    write_string(out, "weight", evaluation.weight);
    if (task_properties[model_task(model)].has_classes)
        write_classes(out, "classes", &evaluation.classes);
    TRY(write_scored_rows(model, &evaluation.predictions, out, err));
    return !options.by || write_groups(&evaluation, table, options.by, out, err);
}
