#include "model_private.h"

#include "fitd/base/budget.h"
#include "fitd/base/clock.h"
#include "metrics.h"
#include "validate.h"

/* The share of the final fit's stretch of progress that goes to scoring the training rows. */
#define SCORING_SHARE 0.1

/* For the blocks that arenas and buffers start with, and the model's record. */
enum { FIXED_BYTES = 256 << 10 };

static bool refuse_size(const Recipe *recipe, const Features *x, size_t bytes, Error *err)
{
    g_autofree char *needed = g_format_size(bytes), *allowed = g_format_size(budget_share());
    return fail(err, ERR_MEMORY, NULL,
                "%s on %zu rows of %zu features would need about %s, and jobs may use %s; train on "
                "fewer rows or columns, choose a smaller model or validation=none, or raise "
                "memory-limit",
                recipe->algorithm->name, x->rows, x->layout->width, needed, allowed);
}

bool training_plan(Recipe *recipe, const Table *table, Precedent live, size_t *bytes, Error *err)
{
    g_auto(Examples) examples = {0};
    g_auto(Pipeline) pipeline = {0};
    g_auto(Posed) posed = {0};
    Splits splits;
    TRY(examples_of(recipe, table, live, &examples, NULL, err));
    TRY(pipeline_pose(&pipeline, recipe, &examples, &posed, NULL, err));
    TRY(splits_make(&examples, recipe->validation, (uint64_t)recipe->keys.seed, &posed.scratch,
                    &splits, NULL, err));

    size_t fit = FIXED_BYTES + MIN(posed.bytes, SIZE_MAX / 8) + arena_bytes(&posed.scratch) +
                 encoder_bytes(pipeline.encoder);
    size_t peak = fit + validation_bytes(&examples, &splits, fit);
    if (peak + table_bytes(table) > budget_share())
        return refuse_size(recipe, &posed.problem.x, peak + table_bytes(table), err);

    if (examples.target) {
        recipe->keys.target = arena_text(&recipe->arena, text_of(examples.target), err);
        TRY(recipe->keys.target);
    }
    recipe->keys.task = (int)examples.task;
    *bytes = peak;
    return true;
}

static bool put_json(Bundle *record, const char *name, Writer *json, Error *err)
{
    return writer_finish(json, err) &&
           bundle_put_text(record, name, buffer_text(&json->buffer), err);
}

static bool begin_model(const Recipe *recipe, const Examples *examples, Model **out, Error *err)
{
    g_autoptr(Bundle) record = bundle_new();
    g_auto(Writer) json = {0};
    Recipe settled = *recipe;
    settled.keys.task = (int)examples->task;
    settled.keys.scale = examples->scaled;
    recipe_write(&settled, &json, NULL);
    TRY(put_json(record, "recipe", &json, err) && classes_store(&examples->classes, record, err));
    return model_begin(g_steal_pointer(&record), out, err);
}

static bool write_training_metrics(const Model *model, const Problem *problem, Progress progress,
                                   Writer *out, Error *err)
{
    const Estimator *estimator = model_estimator(model);
    write_object(out, "training");
    if (task_is_supervised(problem->shape.task)) {
        g_auto(Prediction) prediction = {0};
        TRY(pipeline_predict(&model->pipeline, &problem->x, progress, &prediction, err));
        Scorecard card = {prediction.rows,   &model->classes,    problem->classes,
                          problem->targets,  prediction.outputs, estimator->value_kind,
                          estimator->outputs};
        TRY(metrics_write(&card, out, err));
    } else if (model_algorithm(model)->score) {
        TRY(model_algorithm(model)->score(estimator, problem, out, err));
    }
    write_end(out);
    return true;
}

static bool record_summary(Model *model, size_t rows, Error *err)
{
    g_auto(Writer) json = {0};
    char created[TIMESTAMP_SIZE];
    timestamp_format(time(NULL), created);
    write_object(&json, NULL);
    write_string(&json, "algorithm", model_algorithm(model)->name);
    write_string(&json, "task", task_names[model->recipe->keys.task]);
    write_string(&json, "target", model_target(model));
    write_string(&json, "dataset", model->recipe->keys.dataset);
    write_count(&json, "rows", rows);
    write_string(&json, "created", created);
    write_end(&json);
    return put_json(model->record, "summary", &json, err);
}

typedef struct {
    Model *model;
    const Examples *examples;
    Warnings *warnings;
    Writer *report;
    int64_t started;
    double fit_seconds;
    size_t fit_bytes;
} Training;

/* Fits all the rows and scores them, while their features are at hand. */
static bool fit_final(Training *training, Progress progress, Error *err)
{
    Model *model = training->model;
    g_auto(Posed) posed = {0};
    progress_stage(progress, "fitting");
    TRY(pipeline_pose(&model->pipeline, model->recipe, training->examples, &posed,
                      training->warnings, err));
    TRY(pipeline_fit(&model->pipeline, &posed, progress_part(progress, 0, 1 - SCORING_SHARE), err));
    training->fit_seconds = seconds_since(training->started);
    training->fit_bytes = posed.bytes;

    progress_stage(progress, "scoring");
    posed.problem.progress = progress_part(progress, 1 - SCORING_SHARE, 1);
    TRY(write_training_metrics(model, &posed.problem, posed.problem.progress, training->report,
                               err));
    return record_summary(model, posed.problem.x.rows, err);
}

static bool fit_and_report(Training *training, Progress progress, Error *err)
{
    const Recipe *recipe = training->model->recipe;
    Writer *report = training->report;
    g_auto(Arena) arena = {0};
    Splits splits;
    TRY(splits_make(training->examples, recipe->validation, (uint64_t)recipe->keys.seed, &arena,
                    &splits, training->warnings, err));
    double final_share = 1 / (1 + (double)splits.count);

    write_object(report, NULL);
    write_object(report, "metrics");
    TRY(fit_final(training, progress_part(progress, 0, final_share), err));
    if (splits.count > 0)
        progress_stage(progress, "validating");
    TRY(validation_write(recipe, training->examples, &splits, training->fit_bytes,
                         progress_part(progress, final_share, 1), report, training->warnings, err));
    write_end(report);

    write_object(report, "timing");
    write_number(report, "fit_seconds", training->fit_seconds);
    write_number(report, "total_seconds", seconds_since(training->started));
    write_end(report);
    write_warnings(report, training->warnings);
    write_end(report);
    return put_json(training->model->record, "report", report, err);
}

bool model_train(const Recipe *recipe, const Table *table, const Warnings *warnings,
                 Progress progress, Model **out, Error *err)
{
    int64_t started = g_get_monotonic_time();
    g_auto(Warnings) all = {0};
    g_auto(Examples) examples = {0};
    g_auto(Writer) report = {0};
    g_autoptr(Model) model = NULL;
    warnings_extend(&all, warnings);
    TRY(examples_of(recipe, table, (Precedent){0}, &examples, &all, err));
    TRY(begin_model(recipe, &examples, &model, err));
    examples.classes = model->classes; /* the estimator keeps them, and outlives the examples */

    Training training = {model, &examples, &all, &report, .started = started};
    TRY(fit_and_report(&training, progress, err) && model_complete(model, err));
    TRY(progress_step(progress, 1, 1, err));
    *out = g_steal_pointer(&model);
    return true;
}
