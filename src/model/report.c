/* Writes what a training run found into its model's record. */
#include "training.h"

#include "fitd/base/clock.h"
#include "histograms.h"

bool record_json(Bundle *record, const char *name, Writer *json, Error *err)
{
    return writer_finish(json, err) &&
           bundle_put_text(record, name, buffer_text(&json->buffer), err);
}

static bool record_summary(const Training *training, Error *err)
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
    write_end(&json);
    return record_json(model->record, "summary", &json, err);
}

static bool write_validation(const Training *training, Writer *out, Error *err)
{
    if (!training->held_out) {
        write_null(out, "validation");
        return true;
    }
    write_object(out, "validation");
    write_string(out, "method", training->splits.method);
    write_count(out, "folds", training->splits.count);
    write_count(out, "rows", training->held_out->rows);
    write_scores(out, training->examples.task, training->validation);
    TRY(write_class_counts(out, training->held_out, err));
    write_end(out);
    return true;
}

static bool write_baseline(const Training *training, Writer *out, Error *err)
{
    if (!task_is_supervised(training->examples.task)) {
        write_null(out, "baseline");
        return true;
    }
    Scores scores;
    TRY(scores_of(&training->baseline, false, &scores, err));
    scores.of[MEASURE_AUC] = 0.5; /* it gives every row of a split the same score */
    write_object(out, "baseline");
    write_scores(out, training->examples.task, scores);
    write_end(out);
    return true;
}

static bool record_report(const Training *training, Error *err)
{
    g_auto(Writer) json = {0};
    write_object(&json, NULL);
    write_object(&json, "metrics");
    write_raw(&json, "training", buffer_text(&training->training_metrics.buffer));
    TRY(write_validation(training, &json, err) && write_baseline(training, &json, err));
    write_end(&json);
    if (training->ranking.order)
        write_leaderboard(&json, &training->candidates, &training->ranking);

    write_object(&json, "timing");
    write_number(&json, "fit_seconds", training->fit_seconds);
    write_number(&json, "total_seconds", seconds_since(training->started));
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
    TRY(table_find(training->table, training->examples.target, "target", &target, err));
    TRY(ARENA_NEW(&arena, columns, width + 1, err));
    memcpy(columns, features->columns, width * sizeof *columns);
    columns[width] = training->table->columns[target];

    g_autoptr(Schema) schema = NULL;
    TRY(schema_of(&(Table){.width = width + 1, .columns = columns}, &schema, err));
    return schema_store(schema, training->model->record, err);
}

static bool record_prior(const Examples *examples, Bundle *record, Error *err)
{
    size_t rows = examples->features->rows, n_classes = examples->classes.names.count;
    if (examples->targets)
        return bundle_put_number(record, "prior", moments_of(examples->targets, rows).mean, err);
    double *shares;
    TRY(BUNDLE_ADD(record, "prior", shares, n_classes, err));
    for (size_t row = 0; row < rows; row++)
        shares[examples->labels[row]]++;
    for (size_t c = 0; c < n_classes; c++)
        shares[c] /= (double)rows;
    return true;
}

bool training_record(Training *training, Error *err)
{
    const Examples *examples = &training->examples;
    Bundle *record = training->model->record;
    if (task_is_supervised(examples->task)) {
        TRY(record_labelled_schema(training, err) && record_prior(examples, record, err));
        TRY(calibration_store(training->held_out, record, err));
    }
    if (model_algorithm(training->model)->predict)
        TRY(histograms_store(examples->features, record, err));
    return record_summary(training, err) && record_report(training, err);
}
