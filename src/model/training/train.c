/* The second step of training: validation, the final fit, and the comparison with live. */
#include "diagnostics.h"

#include "fitd/base/clock.h"
#include "model/inspection/background.h"

/* The fraction of the final fit's progress that is given to scoring the training rows. */
#define SCORING_FRACTION 0.1

static bool begin_model(Training *training, const Recipe *recipe, Error *err)
{
    Examples *examples = &training->examples;
    g_autoptr(Bundle) record = bundle_new();
    g_auto(Writer) json = {0};
    recipe_write(recipe, &json, NULL);
    TRY(record_json(record, "recipe", &json, err) &&
        classes_store(&examples->classes, record, err));
    TRY(model_begin(g_steal_pointer(&record), recipe, &training->model, err));
    /* The estimator will borrow these, and outlives the examples. */
    examples->classes = training->model->classes;
    return true;
}

static bool score_training_rows(Training *training, const Problem *problem, Error *err)
{
    const Model *model = training->model;
    Writer *out = &training->training_metrics;
    const Estimator *estimator = model_estimator(model);
    write_object(out, NULL);
    if (task_is_supervised(problem->shape.task)) {
        g_auto(Prediction) prediction = {0};
        TRY(pipeline_predict(&model->pipeline, &problem->x, problem->progress, &prediction, err));
        LabelledPredictions predictions = {prediction.rows,
                                           &model->classes,
                                           problem->classes,
                                           problem->targets,
                                           prediction.outputs,
                                           estimator->value_kind,
                                           .outputs = estimator->outputs,
                                           .weights = problem->weights};
        Scores scores;
        TRY(is_validated(&training->selection.validation)
                ? scores_of(&predictions, true, &scores, err)
                : plots_add_scores(&training->plots, &predictions, model->recipe, "training",
                                   &scores, err));
        TRY(metrics_write(&predictions, scores, out, err));
        write_cost(model->recipe, &predictions, out);
        TRY(background_store(problem, model->record, err));
        TRY(conformal_store(&training->selection.validation, &training->selection.new_groups,
                            &predictions, model->pipeline.encoder, &problem->x, model->record,
                            err));
        training->training_error = mean_squared_error(&predictions);
    } else if (model_algorithm(model)->score) {
        TRY(model_algorithm(model)->score(estimator, problem, out, &training->headline, err));
    }
    write_end(out);
    return writer_finish(out, err);
}

/* Fits all the rows and scores them, while their features are at hand. */
static bool fit_final(Training *training, Progress progress, Error *err)
{
    Problem *problem = &training->encoded.problem;
    progress_stage(progress, "fitting");
    TRY(begin_model(training, training->selection.best.recipe, err));
    Model *model = training->model;
    model->pipeline = training->pipeline;
    training->pipeline = (Pipeline){0};
    TRY(pipeline_encode(&model->pipeline, model->recipe, &training->examples, &training->encoded,
                        &training->warnings, err));
    problem->rounds = final_rounds(&training->selection.best);
    problem->previous_clusters = training->previous_clusters;
    problem->n_previous_clusters = training->n_previous_clusters;

    int64_t started = g_get_monotonic_time();
    TRY(pipeline_fit(&model->pipeline, &training->encoded,
                     progress_part(progress, 0, 1 - SCORING_FRACTION), err));
    training->fit_seconds += training->encoded.seconds + seconds_since(started);
    training->rows = problem->x.rows;
    TRY(calibration_store(training->selection.calibration, model->record, err) &&
        model_load_decision(model, err));

    progress_stage(progress, "scoring");
    problem->progress = progress_part(progress, 1 - SCORING_FRACTION, 1 - SCORING_FRACTION);
    TRY(plots_add_fit(&training->plots, model, problem, &training->selection.best, err));
    problem->progress = progress_part(progress, 1 - SCORING_FRACTION, 1);
    TRY(score_training_rows(training, problem, err));
    encoded_problem_clear(&training->encoded);
    return true;
}

/* A live version that is damaged must not stand in the way of its replacement. */
static bool load_live(LiveLoader live, Model **out, Error *err)
{
    return !live.load || live.load(live.context, out, err) || err->kind == ERR_DAMAGED;
}

static bool inherit(Training *training, LiveLoader loader, Progress progress, Error *err)
{
    const Examples *examples = &training->examples;
    g_autoptr(Model) live = NULL;
    if (task_properties[examples->task].matches_live_labels || examples->classes.names.count == 2)
        TRY(load_live(loader, &live, err));
    return training_inherit(training, live, progress, err);
}

/* The fraction of the work that comes before the final fit. */
static double validation_fraction(const Training *training)
{
    const Recipe *request = training->request;
    bool validates = training->hashes &&
                     (request->validation.method != VALIDATE_NONE || recipe_stops_early(request));
    double fits = (double)training->planned_splits * (recipe_is_search(request) ? 2 : 1);
    return validates ? fits / (fits + 1) : 0;
}

static bool train(Training *training, LiveLoader live, Progress progress, Error *err)
{
    const Examples *examples = &training->examples;
    const CrossValidation *validation = &training->selection.validation;
    bool supervised = task_is_supervised(examples->task);
    TRY(inherit(training, live, progress_part(progress, 0, 0), err));
    if (supervised)
        TRY(hash_rows(examples->features, &training->arena, &training->hashes, err));

    double fraction = validation_fraction(training);
    TRY(select_model(training->request, examples, training->hashes,
                     progress_part(progress, 0, fraction), &training->arena, &training->selection,
                     &training->warnings, err));
    TRY(fit_final(training, progress_part(progress, fraction, 1), err));
    Scores uncorrected;
    if (is_validated(validation))
        TRY(plots_add_scores(&training->plots, &validation->held_out, training->request,
                             "validation", &uncorrected, err));
    if (supervised)
        TRY(diagnose_training(training, err));
    return training_record(training, progress, err) && model_complete(training->model, err);
}

/* An error in the comparison does not fail the job, because the new version is sound. It only keeps
 * that version from going live. */
static void compare(Training *training, LiveLoader loader, Progress progress, Comparison *out)
{
    g_autoptr(Model) live = NULL;
    Error err;
    progress_stage(progress, "comparing");
    if (!load_live(loader, &live, &err) || !training_compare(training, live, progress, out, &err))
        *out = (Comparison){FOUND_LIVE_UNAVAILABLE, .error = err};
}

bool training_run(Training *training, LiveLoader live, Progress progress, Model **out,
                  Comparison *comparison, Error *err)
{
    const double training_fraction = 0.98;
    training->started = g_get_monotonic_time();
    TRY(train(training, live, progress_part(progress, 0, training_fraction), err));

    *comparison = (Comparison){FOUND_NOTHING};
    PromotionMode asked = training->request->keys.promote;
    if (live.load && training->examples.target && asked != PROMOTE_NEVER && asked != PROMOTE_ALWAYS)
        compare(training, live, progress_part(progress, training_fraction, 1), comparison);
    if (training->hashes)
        TRY(recorded_scores_store(&training->recorded, training->hashes, training->model->record,
                                  err));
    TRY(progress_step(progress, 1, 1, err));
    *out = g_steal_pointer(&training->model);
    return true;
}
