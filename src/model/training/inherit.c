/* A new version inherits the positive class and the cluster numbers of the live one, so that its
 * replies mean the same to its callers. */
#include "training.h"

#include "fitd/base/remedy.h"
#include "fitd/model/log_columns.h"

bool is_same_target(const char *a, const char *b)
{
    g_autofree char *a_key = a ? text_fold(text_of(a)) : NULL;
    g_autofree char *b_key = b ? text_fold(text_of(b)) : NULL;
    return g_strcmp0(a_key, b_key) == 0;
}

bool model_shares_target(const Model *model, const Examples *examples)
{
    return model_task(model) == examples->task &&
           is_same_target(model_target(model), examples->target);
}

bool model_read_examples(const Model *model, const Examples *examples, Table **out, Error *err)
{
    g_autoptr(Table) rows = NULL;
    return log_restore_inputs(examples->table, model, &rows, err) &&
           table_conform(rows, model_schema(model), (Names){0}, out, err);
}

static size_t default_positive(const Examples *examples, const Model *live)
{
    const Classes *classes = &examples->classes;
    size_t found = NOT_FOUND, rows = examples->features->rows;
    if (live && live->classes.names.count == 2)
        found = classes_find(classes, live->classes.names.items[live->classes.positive]);
    for (const char *const *word = PARAM_WORDS("1", "yes", "y", "true"); *word; word++)
        found = found == NOT_FOUND ? classes_find(classes, *word) : found;
    if (found != NOT_FOUND)
        return found;
    double weights[2] = {0};
    for (size_t row = 0; row < rows; row++)
        weights[examples->labels[row]] += weight_or_one(examples->weights, row);
    return weights[1] <= weights[0];
}

static bool choose_positive(Training *training, const Model *live, Error *err)
{
    const Examples *examples = &training->examples;
    const char *named = training->request->keys.positive;
    if (examples->classes.names.count != 2)
        return !named ||
               fail(err, ERR_INVALID, "positive",
                    "positive applies only to a classifier with two classes; leave it out");
    size_t found =
        named ? classes_find(&examples->classes, named) : default_positive(examples, live);
    if (named && found == NOT_FOUND) {
        g_autofree char *known = names_join(examples->classes.names);
        return fail(err, ERR_INVALID, "positive", "there is no class \"%.*s\"; choose among %s",
                    TEXT_EXCERPT(text_of(named)), known);
    }
    training->examples.classes.positive = (uint32_t)found;
    return true;
}

/* A live version that cannot read these rows has no clusters to match. */
static bool assign_previous_clusters(Training *training, const Model *live, Progress progress,
                                     Error *err)
{
    enum { BLOCK_VALUES = 1 << 18 }; /* a prediction holds each row's distance to every centre */
    g_autoptr(Table) table = NULL;
    if (!model_read_examples(live, &training->examples, &table, err))
        return !error_is_transient(err);

    size_t n_clusters = model_estimator(live)->outputs, step = chunks_of(BLOCK_VALUES, n_clusters);
    uint32_t *clusters;
    TRY(ARENA_NEW(&training->arena, clusters, table->rows, err));
    for (size_t first = 0; first < table->rows; first += step) {
        g_autoptr(Table) block = NULL;
        g_auto(Prediction) prediction = {0};
        size_t count = MIN(step, table->rows - first);
        for (size_t row = first; row < first + count; row++)
            clusters[row] = (uint32_t)row;
        TRY(progress_check(progress, err) &&
            table_take(table, clusters + first, count, &block, err));
        if (!model_predict(live, block, &prediction, NULL, err))
            return !error_is_transient(err);
        memcpy(clusters + first, prediction.outputs.labels, count * sizeof *clusters);
    }
    training->previous_clusters = clusters;
    training->n_previous_clusters = n_clusters;
    return true;
}

/* A threshold is not inherited, since it belongs to the scale of one model's scores. */
static void warn_of_lost_threshold(Training *training, const Model *live)
{
    double threshold = live->recipe->threshold;
    if (!isnan(threshold) && isnan(training->request->threshold))
        suggest(warn(&training->warnings, "threshold_dropped",
                     "the live version has the threshold %.4g and this one has none, so it flags "
                     "other rows; send threshold or costs to keep one",
                     threshold),
                REMEDY("Keep the live version's threshold", number_option("threshold", threshold)));
}

bool training_inherit(Training *training, const Model *live, Progress progress, Error *err)
{
    if (live && !model_shares_target(live, &training->examples))
        live = NULL;
    if (live && task_properties[training->examples.task].matches_live_labels)
        TRY(assign_previous_clusters(training, live, progress, err));
    if (live)
        warn_of_lost_threshold(training, live);
    return choose_positive(training, live, err);
}
