#include "selection.h"

#include "blending.h"
#include "contiguous.h"
#include "fitd/algo/blend.h"
#include "model/decision/choice.h"
#include "model/examples/name_hints.h"
#include "model/examples/roles.h"
#include "trials.h"

enum { MAX_TIME_COLUMNS = 3 };

/* Where the stretches of progress for steps 1 to 3 end. */
#define SHUFFLED_END 0.86
#define BY_TIME_END 0.92
#define NEW_GROUPS_END 0.95

/* A blend is slower to serve and harder to read, so it must cut the best single model's loss by a
 * fraction: this much, and more for what its weights gain by chance on few rows. It must gain twice
 * as much on a linear model. */
#define MIN_BLEND_GAIN 0.003
#define CHANCE_GAIN_TIMES_ROWS 6.0

typedef struct {
    const Recipe *request;
    const Examples *examples;
    const uint64_t *hashes;
    Progress progress; /* only to notice a cancellation */
    Arena *arena;
    Warnings *warnings;
    ModelSelection *selection;
} Selector;

static uint64_t seed_of(const Recipe *request)
{
    return (uint64_t)request->keys.seed;
}

static bool only_finds_rounds(const Recipe *request)
{
    return request->validation.method == VALIDATE_NONE && recipe_stops_early(request);
}

/* To find the rounds alone, a hold-out is enough unless the table is small. */
static Validation validation_to_run(const Recipe *request, const Examples *examples)
{
    enum { MIN_HOLDOUT_ROWS = 2000 };
    if (!only_finds_rounds(request))
        return request->validation;
    return examples->features->rows < MIN_HOLDOUT_ROWS
               ? (Validation){VALIDATE_AUTO}
               : (Validation){VALIDATE_HOLDOUT, .holdout = 0.2};
}

bool first_splits(const Recipe *request, const Examples *examples, const uint64_t *hashes,
                  Arena *arena, Splits *out, Warnings *warnings, Error *err)
{
    Validation asked = validation_to_run(request, examples);
    *out = (Splits){0};
    if (asked.method == VALIDATE_NONE)
        return true;
    if (!task_is_supervised(examples->task)) {
        if (asked.method != VALIDATE_AUTO || asked.group)
            warn(warnings, "not_validated", "there is no target, so there is nothing to validate");
        return true;
    }
    Groups groups;
    TRY(groups_find(examples, examples->group, hashes, arena, &groups, err));
    if (asked.method == VALIDATE_TIME)
        return splits_by_time(examples, &groups, examples->time, arena, out, warnings, err);
    return splits_shuffle(examples, &groups, asked, seed_of(request), arena, out, warnings, err);
}

static bool held_out_loss(const LabelledPredictions *held_out, ScoringMetric metric, double *out,
                          Error *err)
{
    Scores scores;
    TRY(scores_of(held_out, metric_needs_sort(metric), &scores, err));
    *out = loss_of(metric, scores.of[metric]);
    return true;
}

static bool blend_gains(const ModelSelection *selection, const BlendChoice *blend, bool *out,
                        Error *err)
{
    const Candidates *candidates = &selection->candidates;
    const Splits *splits = &selection->validation.splits;
    double independent_rows = fmin((double)blend->fitted.rows, (double)splits->groups.count);
    double blend_loss, loss, min_gain = MIN_BLEND_GAIN + CHANCE_GAIN_TIMES_ROWS / independent_rows;
    TRY(held_out_loss(&blend->fitted, selection->metrics.ranking, &blend_loss, err));
    *out = true;
    for (const Trial *trial = candidates->trials; trial < candidates->trials + candidates->count;
         trial++) {
        if (!trial_is_complete(trial))
            continue;
        const Algorithm *algorithm = trial->recipe->algorithm;
        bool is_linear = algorithm->coefficient && !algorithm->lacks_probabilities;
        TRY(held_out_loss(&trial->held_out, selection->metrics.ranking, &loss, err));
        *out &= blend_loss < loss * (1 - min_gain * (is_linear ? 2 : 1));
    }
    return true;
}

/* Adds a blend of the candidates as one more, if it beats them all and fits in memory. */
static bool try_blend(const Selector *selector, Error *err)
{
    Candidates *candidates = &selector->selection->candidates;
    BlendChoice blend;
    bool gains = false;
    TRY(blend_choose(candidates->trials, candidates->count, selector->progress, selector->arena,
                     &blend, err));
    if (blend.count == 0)
        return true;
    Decision decision = decision_of(selector->request, &selector->examples->classes);
    decision_apply(&decision, blend.fitted.predicted, blend.fitted.rows, blend.fitted.outputs);
    decision_apply(&decision, blend.cross_fitted.predicted, blend.fitted.rows,
                   blend.fitted.outputs);
    TRY(blend_gains(selector->selection, &blend, &gains, err));
    if (!gains)
        return true;

    cJSON *settings;
    Recipe *recipe;
    TRY(blend_settings(candidates->trials, candidates->count, &blend, &settings, err));
    arena_adopt(selector->arena, settings, (GDestroyNotify)cJSON_Delete);
    TRY(recipe_vary(selector->request, &blend_algorithm, selector->examples->task, settings,
                    &recipe, err));
    arena_adopt(selector->arena, recipe, (GDestroyNotify)recipe_unref);
    Trial trial = {recipe, .work = 1, .held_out = blend.cross_fitted, .ranked = blend.fitted};
    for (size_t t = 0; t < candidates->count; t++)
        trial.fit_bytes += blend.weights[t] > 0 ? candidates->trials[t].fit_bytes : 0;
    if (!trials_surely_fit(&trial, 1, selector->examples, &selector->selection->validation.splits))
        return true;
    candidates->trials[candidates->count] = trial;
    candidates->settings[candidates->count++] = settings;
    return true;
}

static bool measure_importances_in(const Selector *selector, TrialSetup *setup, Error *err)
{
    ModelSelection *selection = selector->selection;
    setup->permutations = &selection->permutations;
    return permutations_open(selector->examples, setup->splits->count,
                             selection->metrics.comparison, seed_of(selector->request),
                             selector->arena, &selection->permutations, err);
}

/* Importances need the splits' models, and a search does not keep them. So its winner is fitted
 * again, on just enough splits and rows. */
static bool refit_for_importances(const Selector *selector, Progress progress, Error *err)
{
    enum { MIN_HELD_OUT_ROWS = 500, MAX_TRAINING_ROWS = 100000 };
    const CrossValidation *validation = &selector->selection->validation;
    g_auto(Arena) arena = {0};
    Splits splits = validation->splits;
    Trial trial = selector->selection->best;
    TrialSetup setup = {selector->examples, &splits, &validation->scored, &arena,
                        .max_training_rows = MAX_TRAINING_ROWS};
    splits.count = MIN(splits.count, MAX_PERMUTED_SPLITS);
    while (!splits.periods && validation->scored.starts[splits.count - 1] >= MIN_HELD_OUT_ROWS)
        splits.count--;
    return measure_importances_in(selector, &setup, err) &&
           trials_run(&trial, 1, &setup, progress, err);
}

static bool any_complete(const Candidates *candidates)
{
    for (size_t c = 0; c < candidates->count; c++)
        if (trial_is_complete(&candidates->trials[c]))
            return true;
    return false;
}

/* Runs every candidate on the splits of an open validation, which takes the best one's results. */
static bool run_candidates(const Selector *selector, CrossValidation *validation, Progress progress,
                           Error *err)
{
    ModelSelection *selection = selector->selection;
    Candidates *candidates = &selection->candidates;
    bool searches = recipe_is_search(selector->request),
         is_auto = selector->request->algorithm == &auto_algorithm;
    TrialSetup setup = {selector->examples,
                        &validation->splits,
                        &validation->scored,
                        selector->arena,
                        is_auto ? &selection->metrics.ranking : NULL,
                        .stage = searches ? "searching" : NULL};
    if (is_auto && candidates->trials[candidates->count - 1].recipe->algorithm == &blend_algorithm)
        candidates->count--; /* it was chosen on other splits */
    for (size_t c = 0; c < candidates->count; c++)
        candidates->trials[c].rounds = 0;
    if (!searches && !only_finds_rounds(selector->request))
        TRY(measure_importances_in(selector, &setup, err));
    TRY(trials_run(candidates->trials, candidates->count, &setup, progress, err));
    if (is_auto && !any_complete(candidates)) { /* the leaders failed after the rest were dropped */
        setup.drop_by = NULL;
        TRY(trials_run(candidates->trials, candidates->count, &setup, progress_part(progress, 1, 1),
                       err));
    }
    if (!searches) {
        selection->best = candidates->trials[0];
        return cross_validation_adopt(validation, &selection->best, err);
    }
    if (is_auto)
        TRY(try_blend(selector, err));
    TRY(leaderboard_of(candidates, validation, selection->metrics, seed_of(selector->request),
                       progress, selector->arena, &selection->leaderboard, err));
    selection->best = candidates->trials[selection->leaderboard.order[0]];
    validation->held_out = selection->best.held_out;
    validation->scores = selection->leaderboard.winner;
    return true;
}

/* The winner keeps its number of rounds, since that is the model that will be trained. */
static bool run_winner(const Selector *selector, Splits splits, Progress progress,
                       CrossValidation *out, Error *err)
{
    Trial trial = selector->selection->best;
    TrialSetup setup = {selector->examples, &splits, &out->scored, .arena = selector->arena};
    TRY(cross_validation_open(selector->examples, splits, selector->arena, out, err));
    return !is_validated(out) || (trials_run(&trial, 1, &setup, progress, err) &&
                                  cross_validation_adopt(out, &trial, err));
}

static bool is_worse(const Selector *selector, const CrossValidation *validation, bool *out,
                     Error *err)
{
    const ModelSelection *selection = selector->selection;
    return scores_clearly_worse(validation, &selection->validation,
                                selector->examples->features->rows, selection->metrics.comparison,
                                selector->progress, out, err);
}

static bool is_time_column(const Examples *examples, const Column *column, bool *out, Error *err)
{
    enum { WEEKS = 53 };
    size_t rows = examples->table->rows, distinct = 0;
    bool is_number = column->type == COLUMN_NUMBER && column->name != examples->target;
    if (is_number && name_suggests(column->name, HINT_CALENDAR))
        TRY(column_distinct(column, rows, WEEKS + 1, &distinct, err));
    *out = (column->type == COLUMN_DATE || distinct > WEEKS ||
            (is_number && numbers_are_sorted(column->numbers, rows) &&
             name_suggests(column->name, HINT_TIME))) &&
           !name_suggests(column->name, HINT_BIRTH) &&
           2 * column_count_present(column, rows, rows) >= rows;
    return true;
}

/* Makes validation by time the reported one. The setting and the rounds are chosen again, because
 * what interpolates best may not extrapolate best. */
static bool switch_to_time(const Selector *selector, CrossValidation by_time, Progress progress,
                           Error *err)
{
    ModelSelection *selection = selector->selection;
    Trial shuffled = selection->best;
    selection->stable_time = NULL;
    selection->validation = by_time;
    selection->permutations = (Permutations){0};
    if (!recipe_is_search(selector->request) && shuffled.rounds == 0)
        return true;
    TRY(run_candidates(selector, &selection->validation, progress_part(progress, 0, 0.8), err));
    bool is_same =
        selection->best.recipe == shuffled.recipe && selection->best.rounds == shuffled.rounds;
    return is_same || run_winner(selector, selection->first.splits, progress_part(progress, 0.8, 1),
                                 &selection->first, err);
}

static bool try_time(const Selector *selector, Progress progress, Error *err)
{
    const Examples *examples = selector->examples;
    ModelSelection *selection = selector->selection;
    for (size_t c = 0, tried = 0; c < examples->table->width && tried < MAX_TIME_COLUMNS; c++) {
        const Column *column = &examples->table->columns[c];
        bool is_time;
        TRY(is_time_column(examples, column, &is_time, err));
        if (!is_time)
            continue;
        g_auto(Warnings) warnings = {0};
        Splits splits;
        CrossValidation by_time;
        bool worse;
        TRY(splits_by_time(examples, &selection->first.splits.groups, column, selector->arena,
                           &splits, &warnings, err));
        TRY(run_winner(selector, splits, progress_part(progress, 0, 0.2), &by_time, err));
        TRY(is_worse(selector, &by_time, &worse, err));
        if (worse) {
            warnings_extend(selector->warnings, &warnings);
            return switch_to_time(selector, by_time, progress_part(progress, 0.2, 1), err);
        }
        if (is_validated(&by_time) && !selection->stable_time)
            selection->stable_time = column->name;
        tried++;
    }
    return true;
}

/* In a time series, the held-out groups are also scored on later rows only. */
static bool split_by_group(const Selector *selector, const Column *column, Splits *out, Error *err)
{
    const Splits *current = &selector->selection->validation.splits;
    Groups groups;
    TRY(groups_find(selector->examples, column, selector->hashes, selector->arena, &groups, err));
    TRY(splits_shuffle(selector->examples, &groups, (Validation){VALIDATE_AUTO},
                       seed_of(selector->request), selector->arena, out, NULL, err));
    if (current->periods) {
        out->periods = current->periods;
        out->time = current->time;
        out->count = MIN(out->count, current->count);
    }
    return true;
}

static bool try_new_groups(const Selector *selector, Progress progress, Error *err)
{
    ModelSelection *selection = selector->selection;
    const Splits *current = &selection->validation.splits;
    const Column *column;
    Splits splits = {0};
    TRY(groups_choose_column(selector->examples, &column, err));
    if (column)
        TRY(split_by_group(selector, column, &splits, err));
    else if (current->method != SPLIT_TIME)
        TRY(splits_contiguous(selector->examples, current, selector->arena, &splits, err));
    TRY(run_winner(selector, splits, progress, &selection->new_groups, err));
    TRY(is_worse(selector, &selection->new_groups, &selection->worse_on_new_groups, err));
    if (!column && !selection->worse_on_new_groups)
        selection->new_groups.splits.count = 0;
    return true;
}

static void warn_of_failures(const Selector *selector)
{
    const Candidates *candidates = &selector->selection->candidates;
    for (const Trial *trial = candidates->trials; trial < candidates->trials + candidates->count;
         trial++) {
        if (trial->failure && recipe_is_search(selector->request))
            warn(selector->warnings, "skipped_setting", "a setting of %s failed: %s",
                 trial->recipe->algorithm->name, trial->failure);
        else if (trial->failure)
            warn(selector->warnings, "not_validated", "validation failed on a part of the rows: %s",
                 trial->failure);
    }
}

static bool validate(const Selector *selector, Splits splits, Progress progress, Error *err)
{
    ModelSelection *selection = selector->selection;
    Validation asked = selector->request->validation;
    TRY(cross_validation_open(selector->examples, splits, selector->arena, &selection->validation,
                              err));
    TRY(run_candidates(selector, &selection->validation, progress_part(progress, 0, SHUFFLED_END),
                       err));
    selection->first = selection->validation;
    bool may_switch = asked.method == VALIDATE_AUTO || asked.method == VALIDATE_NONE;
    if (is_validated(&selection->validation) && may_switch && !asked.group)
        TRY(try_time(selector, progress_part(progress, SHUFFLED_END, BY_TIME_END), err));
    warn_of_failures(selector);
    if (only_finds_rounds(selector->request))
        selection->first = selection->validation = (CrossValidation){0};
    if (!is_validated(&selection->validation))
        return true;
    if (!asked.group)
        TRY(try_new_groups(selector, progress_part(progress, BY_TIME_END, NEW_GROUPS_END), err));
    if (selection->permutations.n_splits == 0)
        TRY(refit_for_importances(selector, progress_part(progress, NEW_GROUPS_END, 1), err));
    TRY(choose_calibration(selector->request, progress, selector->arena, selection, err));
    return gain_over_baseline(&selection->validation, selection->metrics.comparison, progress,
                              &selection->over_baseline, err);
}

bool select_model(const Recipe *request, const Examples *examples, const uint64_t *hashes,
                  Progress progress, Arena *arena, ModelSelection *out, Warnings *warnings,
                  Error *err)
{
    if (only_finds_rounds(request))
        warnings = NULL; /* they would speak of a validation that the model does not show */
    const Selector selector = {request, examples, hashes, progress, arena, warnings, out};
    bool searches = recipe_is_search(request);
    Splits splits;
    out->best = out->candidates.trials[0];
    TRY(first_splits(request, examples, hashes, arena, &splits, warnings, err));
    if (splits.count > 0) {
        progress_stage(progress, searches ? "searching" : "validating");
        TRY(validate(&selector, splits, progress, err));
    }
    if (request->keys.calibrate == true && out->calibration.n_classes == 0)
        warn(warnings, "not_validated",
             "without validation the probabilities could not be calibrated");
    if (splits.count == 0 && searches)
        warn(warnings, "not_searched",
             "without validation no settings could be compared, so the first, of %s, was trained",
             out->best.recipe->algorithm->name);
    return true;
}
