#include "validate.h"

#include "fitd/base/budget.h"
#include "fitd/base/pool.h"
#include "metrics.h"
#include "pipeline.h"

/* Splits below this size run side by side. A larger fit keeps all threads busy by itself. */
enum { SMALL_SPLIT_BYTES = 256 << 20 };

/* The scored rows of all splits, split after split. */
typedef struct {
    const Recipe *recipe;
    const Examples *examples;
    const Splits *splits;
    Progress progress;
    size_t *starts;
    uint32_t *labels;
    double *targets;
    Outputs model, baseline;
    ValueKind value_kind; /* these two are the same in every split, so the first sets them */
    size_t outputs;
} Trial;

/* Values a row: enough for any supervised estimator, and what the baseline gives. */
static size_t widest_output(const Examples *examples)
{
    return MAX(examples->classes.names.count, 1);
}

static size_t split_bytes(const Examples *examples, size_t fit_bytes)
{
    return MIN(fit_bytes, SIZE_MAX / 4) + table_bytes(examples->features);
}

static size_t splits_at_once(const Examples *examples, const Splits *splits, size_t fit_bytes)
{
    size_t lanes = MIN(parallel_lanes(), splits->count);
    size_t limit = MIN(SMALL_SPLIT_BYTES, budget_share() / 4 / MAX(lanes, 1));
    return split_bytes(examples, fit_bytes) <= limit ? lanes : MIN(lanes, 1);
}

size_t validation_bytes(const Examples *examples, const Splits *splits, size_t fit_bytes)
{
    size_t predictions =
        3 * examples->features->rows * (widest_output(examples) + 1) * sizeof(double);
    return predictions +
           splits_at_once(examples, splits, fit_bytes) * split_bytes(examples, fit_bytes);
}

static bool outputs_new(const Examples *examples, size_t rows, Arena *arena, Outputs *out,
                        Error *err)
{
    if (examples->labels)
        TRY(ARENA_NEW(arena, out->labels, rows, err));
    return ARENA_NEW(arena, out->values, rows * widest_output(examples), err);
}

/* Gives the rows the mean, or the shares of the classes, that training had. */
static void predict_baseline(const Examples *training, Rows rows, Outputs out)
{
    size_t count = training->features->rows, width = widest_output(training);
    double values[MAX_CLASSES] = {0};
    uint32_t commonest = 0;
    if (training->labels) {
        for (size_t row = 0; row < count; row++)
            values[training->labels[row]]++;
        for (uint32_t c = 0; c < width; c++) {
            values[c] /= (double)count;
            commonest = values[c] > values[commonest] ? c : commonest;
        }
    } else {
        values[0] = moments_of(training->targets, count).mean;
    }
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        memcpy(out.values + row * width, values, width * sizeof *values);
        if (out.labels)
            out.labels[row] = commonest;
    }
}

static void write_baseline(Scorecard card, Outputs baseline, const Examples *examples, Writer *out)
{
    card.predicted = baseline;
    card.value_kind = examples->labels ? VALUES_PROBABILITIES : VALUES_TARGET;
    card.outputs = widest_output(examples);
    write_object(out, "baseline");
    metrics_write_headline(&card, out);
    write_end(out);
}

static bool write_unvalidated(const Examples *examples, Writer *out, Error *err)
{
    write_null(out, "validation");
    if (!task_is_supervised(examples->task)) {
        write_null(out, "baseline");
        return true;
    }
    g_auto(Arena) arena = {0};
    Scorecard card = {.rows = examples->features->rows,
                      .classes = &examples->classes,
                      .labels = examples->labels,
                      .targets = examples->targets};
    Outputs baseline = {0};
    TRY(outputs_new(examples, card.rows, &arena, &baseline, err));
    predict_baseline(examples, (Rows){0, card.rows}, baseline);
    write_baseline(card, baseline, examples, out);
    return true;
}

static bool take_side(const Trial *trial, size_t split,
                      bool (*belongs)(const Splits *, size_t, size_t), Examples *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t total = trial->examples->features->rows, count = 0;
    uint32_t *rows;
    TRY(ARENA_NEW(&arena, rows, total, err));
    for (size_t row = 0; row < total; row++)
        if (belongs(trial->splits, split, row))
            rows[count++] = (uint32_t)row;
    return examples_take(trial->examples, rows, count, out, err);
}

static void record(Trial *trial, Rows place, const Examples *scored, const Prediction *prediction,
                   size_t outputs)
{
    memcpy(trial->model.values + place.first * outputs, prediction->outputs.values,
           place.count * outputs * sizeof(double));
    if (trial->labels) {
        size_t bytes = place.count * sizeof(uint32_t);
        memcpy(trial->labels + place.first, scored->labels, bytes);
        memcpy(trial->model.labels + place.first, prediction->outputs.labels, bytes);
    } else {
        memcpy(trial->targets + place.first, scored->targets, place.count * sizeof(double));
    }
}

static bool run_split(void *context, size_t split, size_t lane G_GNUC_UNUSED, Error *err)
{
    Trial *trial = context;
    double count = (double)trial->splits->count;
    Progress progress =
        progress_part(trial->progress, (double)split / count, (double)(split + 1) / count);
    Rows place = {trial->starts[split], trial->starts[split + 1] - trial->starts[split]};

    g_auto(Examples) training = {0}, scored = {0};
    g_auto(Pipeline) pipeline = {0};
    g_auto(Posed) posed = {0};
    TRY(take_side(trial, split, split_trains, &training, err));
    TRY(pipeline_pose(&pipeline, trial->recipe, &training, &posed, NULL, err));
    TRY(pipeline_fit(&pipeline, &posed, progress_part(progress, 0, 0.9), err));
    predict_baseline(&training, place, trial->baseline);

    g_auto(Prediction) prediction = {0};
    Features x;
    TRY(take_side(trial, split, split_scores, &scored, err));
    TRY(encoder_apply(pipeline.encoder, scored.features, &prediction.arena, &x, NULL, err));
    TRY(pipeline_predict(&pipeline, &x, progress_part(progress, 0.9, 1), &prediction, err));
    record(trial, place, &scored, &prediction, pipeline.estimator.outputs);
    if (split == 0) {
        trial->value_kind = pipeline.estimator.value_kind;
        trial->outputs = pipeline.estimator.outputs;
    }
    return true;
}

static bool trial_allocate(Trial *trial, Arena *arena, Error *err)
{
    const Examples *examples = trial->examples;
    size_t scored = 0;
    TRY(ARENA_NEW(arena, trial->starts, trial->splits->count + 1, err));
    for (size_t split = 0; split < trial->splits->count; split++) {
        for (size_t row = 0; row < examples->features->rows; row++)
            scored += split_scores(trial->splits, split, row);
        trial->starts[split + 1] = scored;
    }
    TRY(examples->labels ? ARENA_NEW(arena, trial->labels, scored, err)
                         : ARENA_NEW(arena, trial->targets, scored, err));
    return outputs_new(examples, scored, arena, &trial->model, err) &&
           outputs_new(examples, scored, arena, &trial->baseline, err);
}

static bool trial_run(Trial *trial, size_t fit_bytes, Error *err)
{
    if (splits_at_once(trial->examples, trial->splits, fit_bytes) > 1)
        return parallel_for(trial->splits->count, run_split, trial, err);
    for (size_t split = 0; split < trial->splits->count; split++)
        TRY(run_split(trial, split, 0, err));
    return true;
}

bool validation_write(const Recipe *recipe, const Examples *examples, const Splits *splits,
                      size_t fit_bytes, Progress progress, Writer *out, Warnings *warnings,
                      Error *err)
{
    if (splits->count == 0)
        return write_unvalidated(examples, out, err);

    g_auto(Arena) arena = {0};
    Trial trial = {.recipe = recipe, .examples = examples, .splits = splits, .progress = progress};
    TRY(trial_allocate(&trial, &arena, err));
    if (!trial_run(&trial, fit_bytes, err)) {
        /* What suits the whole table may not suit a part of it. The model is sound all the same. */
        TRY(err->kind == ERR_INVALID);
        warn(warnings, "not_validated", "validation failed on a part of the rows: %s",
             err->message);
        return write_unvalidated(examples, out, err);
    }

    Scorecard card = {trial.starts[splits->count],
                      &examples->classes,
                      trial.labels,
                      trial.targets,
                      trial.model,
                      trial.value_kind,
                      trial.outputs};
    write_object(out, "validation");
    write_string(out, "method", splits->method);
    write_count(out, "folds", splits->count);
    write_count(out, "rows", card.rows);
    TRY(metrics_write(&card, out, err));
    write_end(out);
    write_baseline(card, trial.baseline, examples, out);
    return true;
}
