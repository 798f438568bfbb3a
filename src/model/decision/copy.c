/* Copies a model with another threshold. The estimator is the same, so nothing is fitted. The
 * scores that depend on the threshold come from the counts in the plots' `thresholds`, which is why
 * only those thresholds can be chosen. */
#include "model/model_private.h"
#include "model/promotion/recorded_scores.h"

/* The members of a set of metrics that change with the threshold. */
static const char *const label_metrics[] = {"accuracy",
                                            "balanced_accuracy",
                                            "f1_macro",
                                            "error_rate",
                                            "selection_rate",
                                            "false_positive_rate",
                                            "false_negative_rate",
                                            "cost",
                                            "confusion",
                                            "per_class",
                                            NULL};

/* The warnings that are about the former threshold. */
static const char *const outdated_warnings[] = {"rare_class_missed", "threshold_dropped", NULL};

static cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static double number_in(const cJSON *object, const char *key)
{
    return document_number(member(object, key));
}

static bool is_among(const char *const *names, const char *name)
{
    return name && g_strv_contains(names, name);
}

/* Replaces a member that the object has, and takes ownership of the value. */
static void replace(cJSON *object, const char *key, cJSON *value)
{
    if (!cJSON_ReplaceItemInObjectCaseSensitive(object, key, value))
        cJSON_Delete(value);
}

static bool store_document(const cJSON *document, const char *name, Bundle *record, Error *err)
{
    g_auto(Writer) json = {0};
    write_document(&json, NULL, document);
    return writer_finish(&json, err) &&
           bundle_put_text(record, name, buffer_text(&json.buffer), err);
}

/* The weight of the rows of each true class that are predicted to be of each class. */
typedef struct {
    double cells[2][2];
} Confusion;

static bool find_confusion(const cJSON *plots, double threshold, uint32_t positive, Confusion *out,
                           Error *err)
{
    const cJSON *row;
    double nearest = INFINITY;
    cJSON_ArrayForEach (row, member(plots, "thresholds")) {
        double offered = number_in(row, "threshold");
        if (offered == threshold) {
            out->cells[positive][positive] = number_in(row, "true_positives");
            out->cells[positive][!positive] = number_in(row, "false_negatives");
            out->cells[!positive][positive] = number_in(row, "false_positives");
            out->cells[!positive][!positive] = number_in(row, "true_negatives");
            return true;
        }
        nearest = fabs(offered - threshold) < fabs(nearest - threshold) ? offered : nearest;
    }
    if (isinf(nearest))
        return fail(err, ERR_INVALID, NULL,
                    "this version was not scored at other thresholds; train it again");
    char digits[NUMBER_TEXT_SIZE];
    number_format(nearest, digits);
    return fail(err, ERR_INVALID, "threshold",
                "this version was scored only at the thresholds in its plots; the nearest is %s",
                digits);
}

static Confusion confusion_in(const cJSON *metrics)
{
    Confusion confusion;
    for (int cell = 0; cell < 4; cell++)
        confusion.cells[cell / 2][cell % 2] = document_number(cJSON_GetArrayItem(
            cJSON_GetArrayItem(member(metrics, "confusion"), cell / 2), cell % 2));
    return confusion;
}

/* Scores a confusion matrix as four weighted rows, and writes its metrics if there is a writer. */
static bool score_confusion(const Model *model, Confusion confusion, Scores *out, Writer *json,
                            Error *err)
{
    uint32_t actual[] = {0, 0, 1, 1}, predicted[] = {0, 1, 0, 1};
    double weights[4];
    memcpy(weights, confusion.cells, sizeof weights);
    LabelledPredictions rows = {.rows = 4,
                                .classes = &model->classes,
                                .labels = actual,
                                .predicted = {.labels = predicted},
                                .value_kind = VALUES_SCORES,
                                .outputs = 1,
                                .weights = weights};
    return scores_of(&rows, false, out, err) && (!json || metrics_write(&rows, *out, json, err));
}

/* Gives the metrics a new confusion matrix. Each score moves by as much as the matrix's own does,
 * and so keeps any correction for the luck of a search. `change` is NaN for the other scores. */
static bool rescore(const Model *model, Confusion confusion, cJSON *metrics, Scores *change,
                    Error *err)
{
    g_auto(Writer) json = {0};
    g_autoptr(cJSON) counted = NULL;
    Scores before, after;
    write_object(&json, NULL);
    TRY(score_confusion(model, confusion_in(metrics), &before, NULL, err) &&
        score_confusion(model, confusion, &after, &json, err));
    write_end(&json);
    TRY(writer_finish(&json, err) && document_parse(buffer_text(&json.buffer), &counted, err));

    for (ScoringMetric metric = 0; metric < METRIC_COUNT; metric++) {
        double luck = number_in(metrics, metric_names[metric]) - before.of[metric];
        change->of[metric] = after.of[metric] - before.of[metric];
        replace(counted, metric_names[metric],
                cJSON_CreateNumber(CLAMP(after.of[metric] + luck, 0, 1)));
    }
    for (const char *const *name = label_metrics; *name; name++)
        if (member(counted, *name))
            replace(metrics, *name, cJSON_DetachItemFromObjectCaseSensitive(counted, *name));
    cJSON_DeleteItemFromObjectCaseSensitive(metrics, "cost");
    return true;
}

/* Only one set of rows was counted at each threshold, so the others lose those metrics. */
static bool copy_report(const Model *model, Confusion confusion, Bundle *record, Scores *change,
                        Error *err)
{
    g_autoptr(cJSON) report = NULL, summary = NULL;
    TRY(document_parse(model->report, &report, err) &&
        document_parse(model->summary, &summary, err));
    cJSON *sets = member(report, "metrics"), *validation = member(sets, "validation"), *set;
    cJSON *counted = cJSON_IsObject(validation) ? validation : member(sets, "training");
    TRY(rescore(model, confusion, counted, change, err));
    cJSON_ArrayForEach (set, sets) {
        bool is_unknown = set != counted && set != member(sets, "baseline");
        for (const char *const *name = label_metrics; is_unknown && *name; name++)
            cJSON_DeleteItemFromObjectCaseSensitive(set, *name);
    }

    cJSON *score = member(summary, "score"), *warnings = member(report, "warnings");
    const char *headline = cJSON_GetStringValue(member(score, "metric"));
    if (is_among(label_metrics, headline)) {
        replace(score, "value", cJSON_CreateNumber(number_in(counted, headline)));
        cJSON_DeleteItemFromObjectCaseSensitive(score, "new_groups");
    }
    for (int i = cJSON_GetArraySize(warnings); i-- > 0;)
        if (is_among(outdated_warnings,
                     cJSON_GetStringValue(member(cJSON_GetArrayItem(warnings, i), "code"))))
            cJSON_DeleteItemFromArray(warnings, i);
    return store_document(report, "report", record, err) &&
           store_document(summary, "summary", record, err);
}

/* The threshold takes the place of any costs. Those may have been what asked for calibration. */
static bool copy_request(const Model *model, const char *name, double threshold, Bundle *record,
                         Error *err)
{
    const char *text;
    g_autoptr(cJSON) request = NULL;
    if (bundle_count(model->record, name) == 0)
        return true;
    TRY(bundle_text(model->record, name, &text, err) &&
        document_parse(text_of(text), &request, err));
    replace(request, "threshold", cJSON_CreateNumber(threshold));
    replace(request, "costs", cJSON_CreateNull());
    if (model->recipe->keys.costs && model->pipeline.decision.calibration.n_classes > 0)
        replace(request, "calibrate", cJSON_CreateTrue());
    return store_document(request, name, record, err);
}

/* The squared error of a model without probabilities is that of its labels, so the threshold moves
 * it. Returns its ratio to the baseline's, or NaN if it has not moved. */
static double error_ratio_of(const Model *model, Confusion confusion)
{
    double(*cells)[2] = confusion.cells;
    double first = cells[0][0] + cells[0][1], second = cells[1][0] + cells[1][1];
    return model_estimator(model)->value_kind == VALUES_PROBABILITIES
               ? NAN
               : (cells[0][1] + cells[1][0]) * (first + second) / (first * second);
}

bool model_save_with_threshold(const Model *model, double threshold, Sink sink, Error *err)
{
    g_autoptr(Bundle) record = bundle_new();
    g_autoptr(cJSON) plots = NULL;
    Confusion confusion;
    Scores change;
    cJSON *row;
    if (model->classes.names.count != 2)
        return fail(err, ERR_INVALID, "threshold",
                    "only a classifier with two classes has a threshold");
    TRY(model_check_trained(model, "scoring another threshold", err));
    TRY(!model->plots.bytes || document_parse(model->plots, &plots, err));
    TRY(find_confusion(plots, threshold, model->classes.positive, &confusion, err));
    cJSON_ArrayForEach (row, member(plots, "thresholds"))
        cJSON_DeleteItemFromObjectCaseSensitive(row, "cost");

    TRY(store_document(plots, "plots", record, err));
    TRY(copy_request(model, "recipe", threshold, record, err) &&
        copy_request(model, "search", threshold, record, err));
    TRY(copy_report(model, confusion, record, &change, err));
    TRY(recorded_scores_move(model->record, change, error_ratio_of(model, confusion), record, err));
    bundle_borrow_all(record, "", model->record, "");
    return model_save(&(Model){.record = record, .pipeline = model->pipeline}, sink, err);
}
