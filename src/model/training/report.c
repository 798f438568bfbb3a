/* Writes what a training run found into its model's record. */
#include "training.h"

#include "fitd/base/clock.h"
#include "model/prediction_histogram.h"
#include "model/validation/description.h"

bool record_json(Bundle *record, const char *name, Writer *json, Error *err)
{
    return writer_finish(json, err) &&
           bundle_put_text(record, name, buffer_text(&json->buffer), err);
}

/* Writes the member `score`, the one number by which to compare versions, if there is one. */
static void write_score(const Training *training, Scores baseline, Writer *out)
{
    const ModelSelection *selection = &training->selection;
    ScoringMetric metric = selection->metrics.headline;
    bool validated = is_validated(&selection->validation);
    double value = validated ? selection->validation.scores.of[metric] : training->headline;
    if (!isfinite(value))
        return;
    write_object(out, "score");
    write_string(out, "metric",
                 validated ? metric_names[metric] : model_algorithm(training->model)->headline);
    write_number(out, "value", value);
    write_number(out, "baseline", validated ? baseline.of[metric] : NAN);
    if (is_validated(&selection->new_groups))
        write_number(out, "new_groups", selection->new_groups.scores.of[metric]);
    write_end(out);
}

static bool record_summary(const Training *training, Scores baseline, Error *err)
{
    const Model *model = training->model;
    g_auto(Writer) json = {0};
    char created[TIMESTAMP_SIZE];
    timestamp_format(time(NULL), created);
    write_object(&json, NULL);
    write_string(&json, "algorithm", model_algorithm(model)->name);
    write_string(&json, "task", task_names[training->examples.task]);
    write_string(&json, "target", model_target(model));
    write_string(&json, "dataset", model->recipe->keys.dataset);
    write_count(&json, "rows", training->rows);
    write_string(&json, "created", created);
    write_score(training, baseline, &json);
    write_end(&json);
    return record_json(model->record, "summary", &json, err);
}

static bool write_cross_validation(const CrossValidation *validation, const Training *training,
                                   const char *key, const char *description, Writer *out,
                                   Error *err)
{
    const Splits *splits = &validation->splits;
    write_object(out, key);
    write_string(out, "method", split_method_names[splits->method]);
    if (splits->method == SPLIT_GROUP)
        write_string(out, "group", splits->groups.column);
    if (splits->time)
        write_string(out, "time", splits->time);
    write_string(out, "description", description);
    write_count(out, "folds", splits->count);
    write_count(out, "rows", validation->held_out.rows);
    write_scores(out, training->examples.task, validation->scores);
    write_cost(training->request, &validation->held_out, out);
    TRY(write_class_counts(out, &validation->held_out, err));
    write_end(out);
    return true;
}

static bool write_validation(const Training *training, Writer *out, Error *err)
{
    const ModelSelection *selection = &training->selection;
    if (!is_validated(&selection->validation)) {
        write_null(out, "validation");
        return true;
    }
    g_autofree char *description = describe_validation(selection, training->request->validation);
    TRY(write_cross_validation(&selection->validation, training, "validation", description, out,
                               err));
    if (!is_validated(&selection->new_groups))
        return true;
    g_autofree char *new_description = describe_new_groups(selection);
    return write_cross_validation(&selection->new_groups, training, "new_groups", new_description,
                                  out, err);
}

static void write_baseline(Task task, Scores baseline, Writer *out)
{
    if (!task_is_supervised(task)) {
        write_null(out, "baseline");
        return;
    }
    write_object(out, "baseline");
    write_scores(out, task, baseline);
    write_end(out);
}

static bool record_report(const Training *training, Scores baseline, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_object(&json, "metrics");
    write_raw(&json, "training", buffer_text(&training->training_metrics.buffer));
    TRY(write_validation(training, &json, err));
    write_baseline(training->examples.task, baseline, &json);
    write_end(&json);
    if (training->selection.leaderboard.order)
        write_leaderboard(&json, &training->selection.candidates, &training->selection.leaderboard);

    write_object(&json, "timing");
    write_number(&json, "fit_seconds", training->fit_seconds);
    write_number(&json, "total_seconds",
                 training->planning_seconds + seconds_since(training->started));
    write_end(&json);
    write_warnings(&json, &training->warnings);
    write_end(&json);
    return record_json(training->model->record, "report", &json, err);
}

static bool record_labelled_schema(const Training *training, Error *err)
{
    g_auto(Arena) arena = {0};
    const Table *features = training->examples.features;
    size_t width = features->width, target;
    Column *columns;
    TRY(table_find(training->examples.table, training->examples.target, "target", &target, err));
    TRY(ARENA_NEW(&arena, columns, width + 1, err));
    memcpy(columns, features->columns, width * sizeof *columns);
    columns[width] = training->examples.table->columns[target];

    g_autoptr(Schema) schema = NULL;
    TRY(schema_of(&(Table){.width = width + 1, .columns = columns}, &schema, err));
    return schema_store(schema, training->model->record, err);
}

static bool record_prior(const Examples *examples, Bundle *record, Error *err)
{
    size_t rows = examples->features->rows, n_classes = examples->classes.names.count;
    if (examples->targets)
        return bundle_put_number(record, "prior",
                                 weighted_moments(examples->targets, examples->weights, rows).mean,
                                 err);
    double *fractions;
    TRY(BUNDLE_ADD(record, "prior", fractions, n_classes, err));
    for (size_t row = 0; row < rows; row++)
        fractions[examples->labels[row]] += weight_or_one(examples->weights, row);
    double total = total_weight(examples->weights, rows);
    for (size_t c = 0; c < n_classes; c++)
        fractions[c] /= total;
    return true;
}

/* Stores the whole search, because the record's recipe is only the setting that won. */
static bool record_search(const Training *training, Error *err)
{
    g_auto(Writer) json = {0};
    training->request->keys.task = (int)training->examples.task;
    recipe_write(training->request, &json, NULL);
    return record_json(training->model->record, "search", &json, err);
}

static bool record_scores(Training *training, const LabelledPredictions *baseline,
                          Progress progress, Error *err)
{
    const CrossValidation *first = &training->selection.first;
    const CrossValidation *validation = &training->selection.validation;
    Validation asked = training->request->validation;
    RecordedScores *recorded = &training->recorded;
    double baseline_error = mean_squared_error(baseline);
    double error = is_validated(validation) ? mean_squared_error(&validation->held_out) : NAN;
    *recorded = (RecordedScores){
        .kind = !is_validated(first)            ? RECORDED_NOTHING
                : asked.group                   ? RECORDED_BY_GROUP
                : asked.method == VALIDATE_TIME ? RECORDED_BY_TIME
                                                : RECORDED_SHUFFLED,
        .benchmark = {is_validated(first) ? first->scores : scores_undefined(), scores_undefined()},
        .reported = is_validated(validation) ? validation->scores : scores_undefined(),
        .squared_error = error,
        .error_ratio = is_validated(validation)
                           ? error / baseline_error
                           : OVERCONFIDENCE * fmax(training->training_error / baseline_error, 1),
        .leaks = training->leaks,
        .rows = training->rows,
        .checksum = checksum_rows(training->hashes, training->examples.y, training->rows),
    };
    recorded->scores = recorded->benchmark.scores;
    return !is_validated(first) || score_errors(first, progress, &recorded->benchmark.errors, err);
}

/* Records what only a supervised model has. `baseline` receives the baseline's scores. */
static bool record_target(Training *training, Progress progress, Scores *baseline, Error *err)
{
    g_auto(Arena) arena = {0};
    const Examples *examples = &training->examples;
    const CrossValidation *validation = &training->selection.validation;
    LabelledPredictions predictions = validation->baseline;
    if (is_validated(validation))
        TRY(importances_store(&training->selection.permutations, training->model->record, err));
    else
        TRY(baseline_of(examples, &(Splits){0}, NULL, &arena, &predictions, err));
    return baseline_scores_of(&predictions, baseline, err) &&
           record_labelled_schema(training, err) &&
           record_prior(examples, training->model->record, err) &&
           record_scores(training, &predictions, progress, err);
}

bool training_record(Training *training, Progress progress, Error *err)
{
    const Examples *examples = &training->examples;
    const CrossValidation *validation = &training->selection.validation;
    Bundle *record = training->model->record;
    Scores baseline = scores_undefined();
    if (task_is_supervised(examples->task))
        TRY(record_target(training, progress, &baseline, err));
    if (task_takes_rows(examples->task))
        TRY(histograms_store(examples->features, record, err) &&
            prediction_histogram_store(training->model, examples->features,
                                       is_validated(validation) ? &validation->held_out : NULL,
                                       err));
    if (recipe_is_search(training->request))
        TRY(record_search(training, err));
    TRY(plots_store(&training->plots, record, err));
    return record_summary(training, baseline, err) && record_report(training, baseline, err);
}
