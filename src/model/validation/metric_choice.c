#include "metric_choice.h"

static bool any_gives_probabilities(const Candidates *candidates)
{
    for (size_t c = 0; c < candidates->count; c++)
        if (recipe_gives_probabilities(candidates->trials[c].recipe))
            return true;
    return false;
}

bool metric_choice_of(const Recipe *recipe, const Examples *examples, MetricChoice *out, Error *err)
{
    int given = recipe->keys.scoring;
    size_t n_classes = examples->classes.names.count;
    if (given != PARAM_UNSET && metric_task(given) != examples->task)
        return fail(err, ERR_INVALID, "scoring", "%s does not measure %s; leave scoring out",
                    metric_names[given], task_names[examples->task]);
    if (given != PARAM_UNSET)
        *out = (MetricChoice){.ranking = given, .comparison = given, .headline = given};
    else if (n_classes == 0)
        *out = (MetricChoice){.ranking = METRIC_R2, .comparison = METRIC_R2, .headline = METRIC_R2};
    else
        *out = (MetricChoice){
            .ranking = METRIC_LOG_LOSS,
            .smooths_zeros = recipe->keys.search != NULL,
            .comparison = n_classes <= MAX_DETAILED_CLASSES ? METRIC_AUC : METRIC_BALANCED_ACCURACY,
            .headline = n_classes == 2 ? METRIC_AUC : METRIC_BALANCED_ACCURACY,
        };
    return true;
}

bool metric_choice_adapt(MetricChoice *metrics, const Candidates *candidates, size_t n_classes,
                         Error *err)
{
    if (metrics->ranking == METRIC_LOG_LOSS && !any_gives_probabilities(candidates))
        metrics->ranking = metrics->comparison;
    ScoringMetric metric = metrics->ranking;
    if (metric_needs_probabilities(metric) && !any_gives_probabilities(candidates))
        return fail(err, ERR_INVALID, "scoring",
                    "%s needs probabilities, which %s gives only with probability=true; set "
                    "that, or choose another scoring",
                    metric_names[metric], candidates->trials->recipe->algorithm->name);
    if (metric_needs_sort(metric) && n_classes > MAX_DETAILED_CLASSES)
        return fail(err, ERR_INVALID, "scoring",
                    "%s is found for at most %d classes, and there are %zu; choose another scoring",
                    metric_names[metric], MAX_DETAILED_CLASSES, n_classes);
    return true;
}
