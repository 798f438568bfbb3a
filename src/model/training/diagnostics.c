#include "diagnostics.h"

#include "fitd/base/remedy.h"
#include "model/decision/curves.h"

/* A class is rare if it has less than this fraction of the average class's rows. */
#define RARE_CLASS_FRACTION 0.6

/* Whether the request could set class_weight=balanced, and has not. */
static bool could_balance(const Recipe *request)
{
    const cJSON *weights = cJSON_GetObjectItemCaseSensitive(request->keys.params, "class_weight");
    return params_find(&request->algorithm->params, "class_weight") &&
           !tree_has(request->keys.search, "class_weight") &&
           g_strcmp0(tree_word(weights), "balanced") != 0;
}

/* A threshold that would find more of a rare class; NaN if there is none to offer. */
static bool find_better_threshold(const Training *training, double *out, Error *err)
{
    const Classes *classes = &training->examples.classes;
    g_auto(Arena) arena = {0};
    OperatingCurve curve;
    *out = NAN;
    if (classes->names.count != 2 || training->request->keys.costs)
        return true;
    LabelledPredictions pooled = training->selection.validation.held_out;
    pooled.n_splits = 1;
    TRY(rank_for_class(&pooled, classes->positive, &arena, &curve, &(Roc){0}, err));
    *out = balanced_threshold(&curve);
    return true;
}

static bool warn_of_missed_classes(Training *training, Error *err)
{
    ClassCounts class_counts[MAX_CLASSES];
    count_by_class(&training->selection.validation.held_out, class_counts);
    Names classes = training->examples.classes.names;
    double rows = predictions_weight(&training->selection.validation.held_out);
    bool balance = could_balance(training->request);
    for (size_t c = 0; c < classes.count; c++) {
        ClassCounts counts = class_counts[c];
        if (counts.actual >= RARE_CLASS_FRACTION * rows / (double)classes.count ||
            2 * counts.correct >= counts.actual)
            continue;
        Warning *warning = warn(
            &training->warnings, "rare_class_missed",
            "class \"%s\" is rare (%.2g%% of rows), and validation found only %.9g of its %.9g; "
            "try %s%s",
            classes.items[c], 100 * counts.actual / rows, counts.correct, counts.actual,
            balance ? "class_weight=balanced, or " : "",
            classes.count == 2 ? "another threshold" : "more rows of it");
        if (balance)
            suggest(warning, REMEDY("Give rare classes more weight",
                                    entry_option("params", "class_weight", "balanced")));
        double threshold;
        TRY(find_better_threshold(training, &threshold, err));
        if (!isnan(threshold))
            suggest(warning, REMEDY("Move the threshold, to find more of the rare class",
                                    number_option("threshold", threshold)));
    }
    return true;
}

static void warn_of_scores(Training *training)
{
    const ModelSelection *selection = &training->selection;
    const CrossValidation *validation = &selection->validation,
                          *new_groups = &selection->new_groups;
    const TaskProperties *task = &task_properties[training->examples.task];
    Difference gain = selection->over_baseline;
    if (!is_clearly_better(gain))
        warn(&training->warnings, "no_better_than_baseline",
             "the model is not clearly better than the baseline, which always predicts the %s: %s "
             "is %.3f against %.3f on %zu held-out rows; it needs more telling columns, more rows "
             "or another algorithm",
             task->baseline, metric_names[gain.metric], gain.score, gain.reference,
             validation->held_out.rows);
    if (!selection->worse_on_new_groups)
        return;

    ScoringMetric metric = selection->metrics.headline;
    const char *column = new_groups->splits.groups.column;
    g_autofree char *rows =
        new_groups->splits.method == SPLIT_CONTIGUOUS
            ? g_strdup("neighbouring rows are alike, and on stretches of the table")
            : g_strdup_printf("on values of \"%s\"", column);
    warn(&training->warnings, "worse_on_new_groups",
         "%s that the model has not seen, %s is %.3f and not %.3f; if it is to predict for new "
         "groups, go by metrics.new_groups",
         rows, metric_names[metric], new_groups->scores.of[metric], validation->scores.of[metric]);
}

/* A remedy is merged into the request, so it must unset the method that it replaces. */
static Remedy validating_by_time(Validation asked, const char *column)
{
    const char *replaced = asked.method == VALIDATE_FOLDS ? "folds" : "holdout";
    return REMEDY("Validate by time", entry_option("validation", "time", column),
                  entry_option("validation", replaced, NULL));
}

static void warn_of_shuffled_dates(Training *training)
{
    const Table *features = training->examples.features;
    for (size_t c = 0; c < features->width; c++) {
        const Column *column = &features->columns[c];
        if (column->type != COLUMN_DATE)
            continue;
        suggest(warn(&training->warnings, "shuffled_time",
                     "the rows have dates but were validated in shuffled order, which lets the "
                     "model see the future; if it is to predict later rows, set "
                     "validation={\"time\":\"%s\"}",
                     column->name),
                validating_by_time(training->request->validation, column->name));
        return;
    }
}

bool diagnose_training(Training *training, Error *err)
{
    TRY(find_leaks(&training->examples, (uint64_t)training->request->keys.seed, &training->arena,
                   &training->leaks, &training->warnings, err));
    if (!is_validated(&training->selection.validation))
        return true;
    Validation asked = training->request->validation;
    if (!asked.group && (asked.method == VALIDATE_FOLDS || asked.method == VALIDATE_HOLDOUT))
        warn_of_shuffled_dates(training);
    TRY(!training->examples.labels || warn_of_missed_classes(training, err));
    warn_of_scores(training);
    return true;
}
