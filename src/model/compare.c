/* Scores an incumbent's settings on the very splits that validated a new model. Its stored score
 * would not do, being from other rows; nor would the stored model, which may have seen these. */
#include "model_private.h"
#include "ranking.h"

static bool reported(const Model *model, const char *section, Measure measure, double *out,
                     Error *err)
{
    g_autoptr(cJSON) report = NULL;
    TRY(document_parse(model->report, &report, err));
    const cJSON *metrics = cJSON_GetObjectItemCaseSensitive(report, "metrics");
    const cJSON *scores = cJSON_GetObjectItemCaseSensitive(metrics, section);
    *out = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(scores, measure_names[measure]));
    return true;
}

static bool score_settings(const Model *incumbent, const Recipe *request, const Table *table,
                           Measure measure, Progress progress, double *out, Error *err)
{
    RecipeKeys keys = incumbent->recipe->keys;
    if (keys.task != request->keys.task)
        return fail(err, ERR_INVALID, NULL, "they are for another task");
    keys.target = request->keys.target;
    keys.features = schema_names(model_schema(incumbent));
    keys.exclude = (Names){0};
    keys.validation = request->keys.validation;
    keys.promote = PROMOTE_IF_BETTER;

    g_auto(Arena) arena = {0};
    g_auto(Examples) examples = {0};
    Trial trial = {0};
    Splits splits;
    TRY(recipe_vary(keys, NULL, &arena, &trial.recipe, err));
    TRY(examples_of(trial.recipe, table, (Precedent){0}, &examples, NULL, err));
    TRY(splits_make(&examples, request->validation, (uint64_t)request->keys.seed, &arena, &splits,
                    NULL, err));
    if (splits.count == 0)
        return fail(err, ERR_INVALID, "validation", "there are too few rows to set some aside");
    TRY(trial_plan(&trial, &examples, &splits, err));
    TRY(trials_run(&trial, 1, &examples, &splits, progress, &arena, err));
    if (trial.failure)
        return fail(err, ERR_INVALID, NULL, "%s", trial.failure);

    Scores scores;
    TRY(scores_of(&trial.held_out, measure == MEASURE_AUC, &scores, err));
    *out = scores.of[measure];
    return true;
}

bool model_compare(const Model *model, const Model *incumbent, const Recipe *request,
                   const Table *table, Progress progress, Comparison *out, Error *err)
{
    Measure measure;
    Comparison result = {0};
    progress_stage(progress, "comparing");
    TRY(measure_choose(request, model_estimator(model)->shape.task, &measure, err));
    TRY(reported(model, "validation", measure, &result.score, err));
    TRY(reported(model, "baseline", measure, &result.baseline, err));
    TRY(score_settings(incumbent, request, table, measure, progress, &result.incumbent, err));
    if (isnan(result.score) || isnan(result.incumbent))
        return fail(err, ERR_INVALID, "scoring", "one of the two has no validated %s",
                    measure_names[measure]);

    result.metric = measure_names[measure];
    result.lead = merit_of(measure, result.score) - merit_of(measure, result.incumbent);
    result.beats_baseline = merit_of(measure, result.score) > merit_of(measure, result.baseline);
    *out = result;
    return true;
}
