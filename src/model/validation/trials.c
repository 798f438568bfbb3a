#include "trials.h"

#include "candidates.h"
#include "fitd/algo/sample.h"
#include "fitd/base/locked.h"
#include "fitd/base/pool.h"
#include "significance.h"

/* A trial is dropped if its loss is this many times the best one's, by more than chance. One that
 * is only a little worse may still help a blend. */
#define FAR_BEHIND 1.3

/* With fewer rows in a split, its scores are mostly luck, and the fits are quick anyway. */
enum { MIN_ROWS_TO_DROP = 150 };

/* One recipe on one split. It is kept only until its predictions are final. */
typedef struct {
    Pipeline pipeline;
    Table *table; /* the held-out rows */
    Problem held_out;
    Arena arena;
    char *failure;
} SplitFit;

typedef struct {
    Trial *trial;
    SplitFit *fits;
    bool chooses_rounds;
    Buffer losses;
    atomic_size_t unfinished; /* of the splits that are running */
} TrialRun;

typedef struct {
    const TrialSetup *setup;
    TrialRun *runs;
    size_t count;
    Progress progress;

    /* The splits that are running, and the trials that run on them. */
    Rows splits;
    TrialRun **running;
    size_t n_running;
    const TrialRun *latest; /* the last of them to have started */
    pthread_mutex_t lock;

    /* Progress is the work that has been started, which grows evenly in any order. */
    double total_work;
    _Atomic double started_work;
} TrialJob;

static void split_fit_clear(SplitFit *fit)
{
    pipeline_clear(&fit->pipeline);
    arena_clear(&fit->arena);
    g_clear_pointer(&fit->table, table_unref);
}

static bool take_training_rows(const TrialSetup *setup, size_t split, Examples *out, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t total = setup->examples->features->rows, count = 0;
    uint32_t *rows;
    TRY(ARENA_NEW(&arena, rows, total, err));
    for (size_t row = 0; row < total; row++)
        if (split_trains(setup->splits, split, row))
            rows[count++] = (uint32_t)row;
    if (setup->max_training_rows > 0) {
        Sample sample;
        TRY(sample_evenly(count, setup->max_training_rows, &arena, &sample, err));
        TRY(rows = arena_gather(&arena, rows, sizeof *rows, sample.rows, sample.count, err));
        count = sample.count;
    }
    return examples_take(setup->examples, rows, count, out, err);
}

static bool encode_held_out_rows(const TrialSetup *setup, size_t split, SplitFit *fit, Error *err)
{
    const LabelledPredictions *truth = &setup->scored->truth;
    Rows range = rows_scored_by(setup->scored, split);
    fit->held_out = (Problem){.classes = truth->labels ? truth->labels + range.first : NULL,
                              .targets = truth->targets ? truth->targets + range.first : NULL,
                              .weights = truth->weights ? truth->weights + range.first : NULL};
    return table_take(setup->examples->features, setup->scored->rows + range.first, range.count,
                      &fit->table, err) &&
           encoder_apply(fit->pipeline.encoder, fit->table, &fit->arena, &fit->held_out.x, NULL,
                         err);
}

static bool fit_split(const TrialSetup *setup, TrialRun *run, size_t split, Progress progress,
                      Error *err)
{
    SplitFit *fit = &run->fits[split];
    g_auto(Examples) training = {0};
    g_auto(EncodedProblem) encoded = {0};
    TRY(take_training_rows(setup, split, &training, err));
    TRY(pipeline_encode(&fit->pipeline, run->trial->recipe, &training, &encoded, NULL, err));
    TRY(encode_held_out_rows(setup, split, fit, err));
    if (run->chooses_rounds)
        encoded.problem.held_out = &fit->held_out;
    else
        encoded.problem.rounds = run->trial->rounds;
    return pipeline_fit(&fit->pipeline, &encoded, progress, err);
}

static bool predict_split(const TrialSetup *setup, TrialRun *run, size_t split, Progress progress,
                          Error *err)
{
    const SplitFit *fit = &run->fits[split];
    Pipeline pipeline = fit->pipeline;
    if (run->chooses_rounds)
        pipeline.estimator.rounds = MIN(pipeline.estimator.rounds, run->trial->rounds);
    pipeline.decision = decision_of(run->trial->recipe, &setup->examples->classes);
    g_auto(Prediction) prediction = {0};
    TRY(pipeline_predict(&pipeline, &fit->held_out.x, progress, &prediction, err));

    LabelledPredictions *all = &run->trial->held_out;
    Rows range = rows_scored_by(setup->scored, split);
    size_t outputs = pipeline.estimator.outputs;
    memcpy(all->predicted.values + range.first * outputs, prediction.outputs.values,
           range.count * outputs * sizeof(double));
    if (all->predicted.labels)
        memcpy(all->predicted.labels + range.first, prediction.outputs.labels,
               range.count * sizeof(uint32_t));
    if (split == 0) { /* they are the same in every split */
        all->value_kind = pipeline.estimator.value_kind;
        all->outputs = outputs;
        run->trial->min_probability = pipeline.estimator.min_probability;
    }
    const Problem *own = &fit->held_out;
    LabelledPredictions predictions = {
        range.count,        &setup->examples->classes,     own->classes, own->targets,
        prediction.outputs, pipeline.estimator.value_kind, outputs,      .weights = own->weights};
    return !setup->permutations || permutations_measure(setup->permutations, split, &pipeline,
                                                        &own->x, &predictions, progress, err);
}

/* Averages the held-out losses of the first splits. A split that stopped sooner than others keeps
 * its last loss. */
static bool choose_rounds(const TrialSetup *setup, TrialRun *run, size_t n_splits, Error *err)
{
    Trial *trial = run->trial;
    size_t longest = 0;
    for (size_t split = 0; split < n_splits; split++)
        longest = MAX(longest, run->fits[split].pipeline.estimator.rounds);
    buffer_clear(&run->losses);
    TRY(buffer_reserve(&run->losses, longest * sizeof(double), err));
    double best = INFINITY, rows = (double)setup->scored->starts[n_splits];
    for (size_t round = 0; round < longest; round++) {
        double loss = 0;
        for (size_t split = 0; split < n_splits; split++) {
            const Estimator *estimator = &run->fits[split].pipeline.estimator;
            double fraction = (double)rows_scored_by(setup->scored, split).count / rows;
            loss += fraction * estimator->losses[MIN(round, estimator->rounds - 1)];
        }
        TRY(buffer_append(&run->losses, &loss, sizeof loss, err));
        if (loss < best || round == 0) {
            best = loss;
            trial->rounds = round + 1;
        }
    }
    return true;
}

static bool any_failed(const TrialRun *run, size_t n_splits)
{
    for (size_t split = 0; split < n_splits; split++)
        if (run->fits[split].failure)
            return true;
    return false;
}

/* A setting that suits the whole table may be invalid for a part of it. That fails only its own
 * trial. */
static bool note_failure(SplitFit *fit, const Error *err)
{
    if (err->kind == ERR_INVALID)
        fit->failure = g_strdup(err->message);
    return err->kind == ERR_INVALID;
}

/* For whichever thread ends the last of a trial's running splits. */
static bool predict_with_best_rounds(const TrialJob *job, TrialRun *run, Progress progress,
                                     Error *err)
{
    size_t n_splits = job->splits.first + job->splits.count;
    if (any_failed(run, n_splits))
        return true;
    TRY(choose_rounds(job->setup, run, n_splits, err));
    for (size_t split = 0; split < n_splits; split++) {
        TRY(predict_split(job->setup, run, split, progress, err) ||
            note_failure(&run->fits[split], err));
        if (n_splits == job->setup->splits->count)
            split_fit_clear(&run->fits[split]);
    }
    return true;
}

/* Two fits may start at once, and the stage must end up naming the later. */
static void name_stage(TrialJob *job, const TrialRun *run)
{
    /* A stage must outlive the job. There are few enough of these to keep for ever. */
    g_autofree char *stage =
        g_strdup_printf("%s: %s (%td of %zu)", job->setup->stage,
                        run->trial->recipe->algorithm->name, run - job->runs + 1, job->count);
    LOCK_SCOPE(&job->lock);
    job->latest = MAX(job->latest, run);
    if (job->latest == run)
        progress_stage(job->progress, g_intern_string(stage));
}

static Progress start_fit(TrialJob *job, const TrialRun *run)
{
    if (job->setup->stage)
        name_stage(job, run);
    double before = job->started_work;
    while (!atomic_compare_exchange_weak(&job->started_work, &before, before + run->trial->work))
        continue;
    return progress_part(job->progress, before / job->total_work,
                         (before + run->trial->work) / job->total_work);
}

static bool run_fit(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    TrialJob *job = context;
    TrialRun *run = job->running[index / job->splits.count];
    size_t split = job->splits.first + index % job->splits.count;
    Progress progress = start_fit(job, run), predicting = progress_part(progress, 0.9, 1);
    bool ran = fit_split(job->setup, run, split, progress_part(progress, 0, 0.9), err) &&
               (run->chooses_rounds || predict_split(job->setup, run, split, predicting, err));
    TRY(ran || note_failure(&run->fits[split], err));
    if (!run->chooses_rounds)
        split_fit_clear(&run->fits[split]);
    return !run->chooses_rounds || --run->unfinished > 0 ||
           predict_with_best_rounds(job, run, predicting, err);
}

/* Runs the trials that are still in the race on some splits. */
static bool run_splits(TrialJob *job, Rows splits, Progress progress, Error *err)
{
    size_t fit_bytes = 0;
    job->splits = splits;
    job->progress = progress;
    job->n_running = 0;
    job->latest = job->runs;
    job->total_work = 0;
    job->started_work = 0;
    for (TrialRun *run = job->runs; run < job->runs + job->count; run++) {
        if (run->trial->dropped || any_failed(run, splits.first))
            continue;
        job->running[job->n_running++] = run;
        run->unfinished = splits.count;
        job->total_work += run->trial->work * (double)splits.count;
        fit_bytes = MAX(fit_bytes, run->trial->fit_bytes);
    }
    size_t fits = job->n_running * splits.count;
    if (fits_at_once(fits, fit_bytes + table_bytes(job->setup->examples->features)) > 1)
        return parallel_for(fits, run_fit, job, err);
    for (size_t index = 0; index < fits; index++)
        TRY(run_fit(job, index, 0, err));
    return true;
}

static LabelledPredictions first_split_of(const TrialSetup *setup, const Trial *trial)
{
    LabelledPredictions predictions = trial->held_out;
    predictions.rows = rows_scored_by(setup->scored, 0).count;
    predictions.n_splits = 1;
    return predictions;
}

static bool drop_weak_trials(const TrialJob *job, Error *err)
{
    const TrialSetup *setup = job->setup;
    ScoringMetric metric = *setup->drop_by;
    double losses[MAX_CANDIDATES];
    size_t best = 0;
    for (size_t t = 0; t < job->count; t++) {
        LabelledPredictions predictions = first_split_of(setup, job->runs[t].trial);
        Scores scores = scores_undefined();
        TRY(any_failed(&job->runs[t], 1) ||
            scores_of(&predictions, metric_needs_sort(metric), &scores, err));
        losses[t] = loss_of(metric, scores.of[metric]);
        best = losses[t] < losses[best] ? t : best;
    }
    LabelledPredictions leader = first_split_of(setup, job->runs[best].trial);
    for (size_t t = 0; t < job->count; t++) {
        if (isinf(losses[t]) || losses[t] <= FAR_BEHIND * losses[best])
            continue;
        Trial *trial = job->runs[t].trial;
        LabelledPredictions predictions = first_split_of(setup, trial);
        Difference lead;
        TRY(difference_of(&leader, &predictions, NULL, metric, job->progress, &lead, err));
        trial->dropped = is_clearly_better(lead);
        if (trial->dropped) {
            trial->held_out = predictions;
            split_fit_clear(&job->runs[t].fits[0]);
        }
    }
    return true;
}

static bool run_all_splits(TrialJob *job, Progress progress, Error *err)
{
    size_t n_splits = job->setup->splits->count;
    if (!job->setup->drop_by || n_splits == 1 ||
        rows_scored_by(job->setup->scored, 0).count < MIN_ROWS_TO_DROP)
        return run_splits(job, (Rows){0, n_splits}, progress, err);
    double first = 1.5 / ((double)n_splits + 0.5); /* it has all the trials, and the others fewer */
    return run_splits(job, (Rows){0, 1}, progress_part(progress, 0, first), err) &&
           drop_weak_trials(job, err) &&
           run_splits(job, (Rows){1, n_splits - 1}, progress_part(progress, first, 1), err);
}

bool trials_run(Trial *trials, size_t count, const TrialSetup *setup, Progress progress, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t n_splits = setup->splits->count;
    TrialJob job = {setup, .count = count};
    TRY(ARENA_NEW(&arena, job.runs, count, err) && ARENA_NEW(&arena, job.running, count, err));
    for (size_t t = 0; t < count; t++) {
        Trial *trial = job.runs[t].trial = &trials[t];
        job.runs[t].chooses_rounds = trial->rounds == 0 && recipe_stops_early(trial->recipe);
        trial->failure = NULL;
        trial->dropped = false;
        trial->held_out = setup->scored->truth;
        TRY(ARENA_NEW(&arena, job.runs[t].fits, n_splits, err));
        TRY(predictions_allocate(&trial->held_out, widest_output(setup->examples), setup->arena,
                                 err));
    }

    bool ran = run_all_splits(&job, progress, err);
    for (TrialRun *run = job.runs; run < job.runs + count; run++) {
        Trial *trial = run->trial;
        if (run->chooses_rounds) {
            trial->n_losses = run->losses.length / sizeof(double);
            trial->losses = buffer_give_to(&run->losses, setup->arena);
        }
        for (SplitFit *fit = run->fits + n_splits; fit-- > run->fits;) {
            split_fit_clear(fit);
            if (fit->failure)
                arena_adopt(setup->arena, fit->failure, g_free);
            trial->failure = fit->failure ? fit->failure : trial->failure;
        }
    }
    return ran;
}
