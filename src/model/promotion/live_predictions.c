#include "live_predictions.h"

#include "fitd/algo/sample.h"
#include "fitd/algo/softmax.h"
#include "fitd/model/log_columns.h"
#include "fitd/table/derive.h"

#include <float.h>

enum { MAX_VALUES = 100000, MAX_ROWS = 20000, MAX_ABSENT = 20 };

#define NEARLY_ALL 0.8

typedef struct {
    const Examples *examples;
    const Model *live;
    const Table *table;               /* as live reads it */
    size_t live_classes[MAX_CLASSES]; /* live's index of each new class, or NOT_FOUND */
    Decision decision; /* the new version's threshold, so that both are asked the same */
    Progress progress;
    Arena *arena;
} LiveEvaluator;

/* Reorders one row of live's outputs to match the examples' classes. */
static void translate_row(const LiveEvaluator *evaluator, const double *values, size_t row,
                          LabelledPredictions *predictions)
{
    size_t outputs = model_estimator(evaluator->live)->outputs;
    double *translated = predictions->predicted.values + row * predictions->outputs;
    for (size_t c = 0; c < predictions->outputs; c++) {
        size_t class = evaluator->live_classes[c];
        if (class == NOT_FOUND)
            translated[c] = predictions->value_kind == VALUES_PROBABILITIES ? 0 : -DBL_MAX;
        else
            translated[c] = class_output(values, outputs, class);
    }
    predictions->predicted.labels[row] = index_of_largest(translated, predictions->outputs);
}

/* Predicts a sample of the rows whose entry in `seen` equals `wanted`. */
static bool predict_rows(const LiveEvaluator *evaluator, const bool *seen, bool wanted,
                         LivePredictions *out, Error *err)
{
    const Examples *examples = evaluator->examples;
    const Estimator *estimator = model_estimator(evaluator->live);
    size_t count = 0, outputs = MAX(examples->classes.names.count, 1);
    g_auto(Prediction) prediction = {0};
    uint32_t *rows;
    Sample sample;
    TRY(ARENA_NEW(&prediction.arena, rows, evaluator->table->rows, err));
    for (uint32_t row = 0; row < evaluator->table->rows; row++)
        if (seen[row] == wanted &&
            (!examples->labels || evaluator->live_classes[examples->labels[row]] != NOT_FOUND))
            rows[count++] = row;
    if (count == 0)
        return true;
    TRY(sample_evenly(count, MIN(MAX_VALUES / outputs, MAX_ROWS), &prediction.arena, &sample, err));
    TRY(out->rows =
            arena_gather(evaluator->arena, rows, sizeof *rows, sample.rows, sample.count, err));

    g_autoptr(Table) table = NULL;
    const Pipeline *pipeline = &evaluator->live->pipeline;
    TRY(table_take(evaluator->table, out->rows, sample.count, &table, err));
    TRY(encoder_apply(pipeline->encoder, table, &prediction.arena, &prediction.x, NULL, err));
    TRY(pipeline_predict(pipeline, &prediction.x, evaluator->progress, &prediction, err));

    LabelledPredictions *predictions = &out->predictions;
    *predictions = (LabelledPredictions){sample.count, &examples->classes,
                                         .value_kind = estimator->value_kind};
    TRY(examples_gather_y(examples, out->rows, predictions->rows, evaluator->arena,
                          &predictions->labels, &predictions->targets, err));
    if (examples->weights)
        TRY(predictions->weights = arena_gather(evaluator->arena, examples->weights, sizeof(double),
                                                out->rows, sample.count, err));
    TRY(predictions_allocate(predictions, outputs, evaluator->arena, err));
    for (size_t row = 0; row < predictions->rows; row++) {
        const double *values = prediction.outputs.values + row * estimator->outputs;
        if (predictions->labels)
            translate_row(evaluator, values, row, predictions);
        else
            predictions->predicted.values[row] = values[0];
    }
    if (estimator->value_kind == VALUES_PROBABILITIES)
        decision_apply(&evaluator->decision, predictions->predicted, predictions->rows, outputs);
    return true;
}

static bool recognise_rows(const Training *training, const Table *table,
                           const RecordedScores *live_scores, bool *seen, LiveEvaluation *out,
                           Error *err)
{
    g_auto(Arena) arena = {0};
    const Groups *groups = &training->selection.first.splits.groups;
    uint64_t *hashes;
    bool *group_seen;
    TRY(hash_rows(table, &arena, &hashes, err) && ARENA_NEW(&arena, group_seen, table->rows, err));
    for (size_t row = 0; row < table->rows; row++) {
        seen[row] = bloom_filter_has(live_scores->seen, hashes[row]);
        group_seen[group_of(groups, row)] |= seen[row];
    }
    for (size_t row = 0; row < table->rows; row++)
        out->in_new_group[row] = !group_seen[group_of(groups, row)];
    out->same_rows =
        checksum_rows(hashes, training->examples.y, table->rows) == live_scores->checksum;
    return true;
}

/* An old version has no filter of its rows. If it was trained on this data set, assume that it saw
 * the first rows. */
static void assume_seen_rows(const Training *training, const Model *live,
                             const RecordedScores *live_scores, bool *seen)
{
    const char *dataset = training->request->keys.dataset;
    if (dataset && !training->request->where && g_strcmp0(dataset, live->recipe->keys.dataset) == 0)
        memset(seen, true, MIN(live_scores->rows, training->rows));
}

/* Whether the unseen rows are together at one end of the table, as in a window that slides. */
static bool are_at_one_end(const bool *seen, size_t rows, size_t added)
{
    double unseen = 0, at_start = 0, at_end = 0;
    for (size_t row = 0; row < rows; row++) {
        unseen += !seen[row];
        at_start += !seen[row] && row < added;
        at_end += !seen[row] && row + added >= rows;
    }
    return fmax(at_start, at_end) >= NEARLY_ALL * unseen;
}

/* Whether `seen` really separates live's rows from new ones. A row also looks new if one of its
 * cells was updated, as tenure is for just the customers who stay, and such rows are a biased
 * sample. So the answer is no if many of live's rows are gone, except from a sliding window. It is
 * also no if most of the filter's matches are false positives. */
static bool separates_rows(const RecordedScores *live_scores, const bool *seen, size_t rows,
                           bool *only_adds_rows)
{
    double matches = 0, false_positive_rate = bloom_filter_false_positive_rate(live_scores->seen);
    for (size_t row = 0; row < rows; row++)
        matches += seen[row];
    double kept = fmax(matches - false_positive_rate * (double)rows, 0) / (1 - false_positive_rate);
    double gone = (double)live_scores->rows - kept, added = (double)rows - kept;
    *only_adds_rows = gone <= (1 - NEARLY_ALL) * fmin(added, (double)live_scores->rows);
    return kept > matches / 2 &&
           (*only_adds_rows || are_at_one_end(seen, rows, (size_t)fmax(added, 0)));
}

/* Converts the examples to live's schema, with missing values for the few columns that they
 * lack. */
static bool read_with_absent_columns(const Model *live, const Examples *examples, Table **out,
                                     Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) rows = NULL, completed = NULL;
    Names wanted = schema_names(model_schema(live));
    const char **absent;
    size_t count = 0, index;
    TRY(log_restore_inputs(examples->table, live, &rows, err));
    TRY(ARENA_NEW(&arena, absent, wanted.count, err));
    for (size_t c = 0; c < wanted.count && count <= MAX_ABSENT; c++)
        if (!table_find(rows, wanted.items[c], NULL, &index, err))
            absent[count++] = wanted.items[c];
    if (count > MAX_ABSENT || 2 * count > wanted.count)
        return fail(err, ERR_INVALID, NULL, "the table lacks too many of live's columns");
    return table_add_empty_columns(rows, (Names){absent, count}, &completed, err) &&
           table_conform(completed, model_schema(live), (Names){0}, out, err);
}

static bool evaluate_table(const Training *training, const RecordedScores *live_scores,
                           LiveEvaluator *evaluator, LiveEvaluation *out, Error *err)
{
    const Table *table = evaluator->table;
    Names classes = training->examples.classes.names;
    bool *seen;
    TRY(ARENA_NEW(evaluator->arena, seen, table->rows, err));
    TRY(ARENA_NEW(evaluator->arena, out->in_new_group, table->rows, err));
    if (live_scores->seen.bytes > 0)
        TRY(recognise_rows(training, table, live_scores, seen, out, err));
    else
        assume_seen_rows(training, evaluator->live, live_scores, seen);
    if (!separates_rows(live_scores, seen, table->rows, &out->only_adds_rows))
        memset(seen, false, table->rows);
    out->only_adds_rows &= !model_is_imported(evaluator->live); /* it may have seen them all */

    for (size_t c = 0; c < classes.count; c++)
        evaluator->live_classes[c] = classes_find(&evaluator->live->classes, classes.items[c]);
    return predict_rows(evaluator, seen, true, &out->seen, err) &&
           predict_rows(evaluator, seen, false, &out->unseen, err);
}

static bool note_unreadable(Arena *arena, LiveEvaluation *out, Error *err)
{
    if (error_is_transient(err))
        return false;
    if (out->read_error)
        return true;
    Error cause = *err, *kept;
    TRY(ARENA_NEW(arena, kept, 1, err));
    *kept = cause;
    out->read_error = kept;
    return true;
}

bool live_evaluate(const Training *training, const Model *live, const RecordedScores *live_scores,
                   Progress progress, Arena *arena, LiveEvaluation *out, Error *err)
{
    const Examples *examples = &training->examples;
    g_autoptr(Table) table = NULL;
    /* Nothing is known of how an imported version weighted its rows. */
    *out = (LiveEvaluation){
        .same_weights = !model_is_imported(live) &&
                        is_same_target(live->recipe->keys.weight, training->request->keys.weight)};
    if (!model_read_examples(live, examples, &table, err)) {
        TRY(note_unreadable(arena, out, err));
        if (!read_with_absent_columns(live, examples, &table, err))
            return !error_is_transient(err);
    }
    LiveEvaluator evaluator = {examples,
                               live,
                               table,
                               .decision = decision_of(training->request, &examples->classes),
                               .progress = progress,
                               .arena = arena};
    if (evaluate_table(training, live_scores, &evaluator, out, err))
        return true;
    *out = (LiveEvaluation){.same_weights = out->same_weights, .read_error = out->read_error};
    return note_unreadable(arena, out, err);
}
