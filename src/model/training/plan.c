/* The first step of training: all that can be decided before an estimator is fitted. */
#include "training.h"

#include "fitd/base/clock.h"

static bool resolve_recipe(Recipe *recipe, const Examples *examples, Error *err)
{
    if (examples->target)
        TRY(recipe->keys.target = arena_text(&recipe->arena, text_of(examples->target), err));
    if (!examples->task_guessed) /* a guess is not stored, so that a later plan warns of it too */
        recipe->keys.task = (int)examples->task;
    return true;
}

static bool estimate_memory(Training *training, const Splits *splits, Error *err)
{
    const Examples *examples = &training->examples;
    const Candidates *candidates = &training->selection.candidates;
    training->peak_bytes =
        trials_peak_bytes(candidates->trials, candidates->count, examples, splits) +
        plots_bytes(examples);
    if (splits->count > 0) /* the encoded rows stay in memory during validation */
        training->peak_bytes += pipeline_encoded_bytes(&training->pipeline, &training->encoded);
    if (trials_may_fit(candidates->trials, candidates->count, examples, splits))
        return true;
    g_autofree char *needed = g_format_size(training_peak_bytes(training));
    return fail(err, ERR_MEMORY, NULL,
                "this training would need about %s with its table, which is more than jobs may "
                "use; send fewer rows or columns, try fewer settings, or raise memory-limit",
                needed);
}

static bool check_decision(const Training *training, Error *err)
{
    const Recipe *request = training->request;
    size_t n_classes = training->examples.classes.names.count;
    if (request->keys.calibrate == true && n_classes == 0)
        return fail(err, ERR_INVALID, "calibrate",
                    "calibrate applies only to a classifier; leave it out");
    const Candidates *candidates = &training->selection.candidates;
    for (size_t c = 0; !isnan(request->threshold) && c < candidates->count; c++)
        TRY(threshold_check(request->threshold, n_classes,
                            recipe_gives_probabilities(candidates->trials[c].recipe),
                            request->keys.costs ? "costs" : "threshold", err));
    return true;
}

/* The splits that are made here serve only to estimate memory. The real ones also keep duplicate
 * rows together, which takes longer. */
static bool plan_candidates(Training *training, Error *err)
{
    g_auto(Arena) scratch = {0};
    const Recipe *recipe = training->request;
    const Examples *examples = &training->examples;
    ModelSelection *selection = &training->selection;
    Splits splits;
    TRY(first_splits(recipe, examples, NULL, &scratch, &splits, NULL, err));
    /* This also fits the encoder, and encodes the rows. */
    TRY(candidates_list(recipe, examples, &splits, &training->pipeline, &training->encoded,
                        &training->arena, &selection->candidates, &training->warnings, err));
    if (recipe->validation.required)
        TRY(metric_choice_adapt(&selection->metrics, &selection->candidates,
                                examples->classes.names.count, err));
    training->planned_splits = splits.count;
    return check_decision(training, err) && estimate_memory(training, &splits, err);
}

bool training_plan(Recipe *recipe, const Table *table, const Warnings *warnings, LiveTarget live,
                   Training **out, Error *err)
{
    int64_t started = g_get_monotonic_time();
    g_autoptr(Training) training = g_new(Training, 1);
    *training = (Training){.request = recipe_ref(recipe), .headline = NAN};
    TRY(table_where(table, recipe->where, &training->table, err));
    TRY(where_check_selected(recipe->where, training->table->rows, err));
    warnings_extend(&training->warnings, warnings);

    Examples *examples = &training->examples;
    TRY(examples_of(recipe, training->table, live, examples, &training->warnings, err));
    training->fit_seconds = seconds_since(started); /* picking the rows is part of a fit */
    TRY(resolve_recipe(recipe, examples, err));
    TRY(metric_choice_of(recipe, examples, &training->selection.metrics, err));
    TRY(training_inherit(training, NULL, (Progress){0}, err)); /* only picks the positive class */
    TRY(plan_candidates(training, err));
    training->planning_seconds = seconds_since(started);
    *out = g_steal_pointer(&training);
    return true;
}

const Recipe *training_recipe(const Training *training)
{
    return training->request;
}

size_t training_bytes(const Training *training)
{
    return table_bytes(training->table) + arena_bytes(&training->examples.arena) +
           pipeline_encoded_bytes(&training->pipeline, &training->encoded);
}

size_t training_peak_bytes(const Training *training)
{
    return table_bytes(training->table) + training->peak_bytes;
}

void training_free(Training *training)
{
    if (!training)
        return;
    model_unref(training->model);
    writer_clear(&training->training_metrics);
    plots_clear(&training->plots);
    encoded_problem_clear(&training->encoded);
    pipeline_clear(&training->pipeline);
    arena_clear(&training->arena);
    warnings_clear(&training->warnings);
    examples_clear(&training->examples);
    table_unref(training->table);
    recipe_unref(training->request);
    g_free(training);
}
