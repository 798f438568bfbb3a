#include "scoring.h"

#include "contiguous.h"
#include "model/examples/name_hints.h"
#include "model/examples/roles.h"

enum { MAX_TIME_COLUMNS = 3 };

/* Where the stretches of progress for steps 1 and 2 end. */
#define SHUFFLED_END 0.7
#define BY_TIME_END 0.9

typedef struct {
    const Recipe *request;
    const Examples *examples;
    const uint64_t *hashes;
    Progress progress; /* only to notice a cancellation */
    Arena *arena;
    Warnings *warnings;
    Scoring *scoring;
} Scorer;

static uint64_t seed_of(const Recipe *request)
{
    return (uint64_t)request->keys.seed;
}

bool first_splits(const Recipe *request, const Examples *examples, const uint64_t *hashes,
                  Arena *arena, Splits *out, Warnings *warnings, Error *err)
{
    Validation asked = request->validation;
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

static size_t winner_of(const Scoring *scoring)
{
    return scoring->ranking.order ? scoring->ranking.order[0] : 0;
}

/* Runs every candidate on the splits of an open validation, which takes the best one's results. */
static bool run_candidates(const Scorer *scorer, CrossValidation *validation, Progress progress,
                           Error *err)
{
    Scoring *scoring = scorer->scoring;
    Candidates *candidates = &scoring->candidates;
    TRY(trials_run(candidates->trials, candidates->count, scorer->examples, &validation->splits,
                   &validation->scored, progress, scorer->arena, err));
    if (!recipe_is_search(scorer->request))
        return cross_validation_adopt(validation, candidates->trials, err);
    TRY(ranking_of(candidates, scoring->measures, seed_of(scorer->request), progress, scorer->arena,
                   &scoring->ranking, err));
    validation->held_out = candidates->trials[winner_of(scoring)].held_out;
    validation->scores = scoring->ranking.winner;
    return true;
}

static bool run_winner(const Scorer *scorer, Splits splits, Progress progress, CrossValidation *out,
                       Error *err)
{
    Trial trial = scorer->scoring->candidates.trials[winner_of(scorer->scoring)];
    TRY(cross_validation_open(scorer->examples, splits, scorer->arena, out, err));
    return !is_validated(out) || (trials_run(&trial, 1, scorer->examples, &splits, &out->scored,
                                             progress, scorer->arena, err) &&
                                  cross_validation_adopt(out, &trial, err));
}

static bool is_worse(const Scorer *scorer, const CrossValidation *validation, bool *out, Error *err)
{
    const Scoring *scoring = scorer->scoring;
    return scores_clearly_worse(validation, &scoring->validation, scorer->examples->features->rows,
                                scoring->measures.testing, scorer->progress, out, err);
}

static bool tells_time(const Examples *examples, const Column *column, bool *out, Error *err)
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

/* The setting that is best at filling in between rows may not be the best at carrying on from them.
 */
static bool switch_to_time(const Scorer *scorer, CrossValidation by_time, Progress progress,
                           Error *err)
{
    Scoring *scoring = scorer->scoring;
    scoring->stable_time = NULL;
    scoring->validation = by_time;
    if (!recipe_is_search(scorer->request))
        return true;
    g_auto(Arena) arena = {0};
    size_t count = scoring->candidates.count, shuffled_winner = winner_of(scoring);
    Trial *shuffled;
    TRY(ARENA_NEW(&arena, shuffled, count, err));
    memcpy(shuffled, scoring->candidates.trials, count * sizeof *shuffled);
    TRY(run_candidates(scorer, &scoring->validation, progress, err));
    return winner_of(scoring) == shuffled_winner ||
           cross_validation_adopt(&scoring->first, &shuffled[winner_of(scoring)], err);
}

static bool try_time(const Scorer *scorer, Progress progress, Error *err)
{
    const Examples *examples = scorer->examples;
    Scoring *scoring = scorer->scoring;
    for (size_t c = 0, tried = 0; c < examples->table->width && tried < MAX_TIME_COLUMNS; c++) {
        const Column *column = &examples->table->columns[c];
        bool is_time;
        TRY(tells_time(examples, column, &is_time, err));
        if (!is_time)
            continue;
        g_auto(Warnings) warnings = {0};
        Splits splits;
        CrossValidation by_time;
        bool worse;
        TRY(splits_by_time(examples, &scoring->first.splits.groups, column, scorer->arena, &splits,
                           &warnings, err));
        TRY(run_winner(scorer, splits, progress_part(progress, 0, 0.2), &by_time, err));
        TRY(is_worse(scorer, &by_time, &worse, err));
        if (worse) {
            warnings_extend(scorer->warnings, &warnings);
            return switch_to_time(scorer, by_time, progress_part(progress, 0.2, 1), err);
        }
        if (is_validated(&by_time) && !scoring->stable_time)
            scoring->stable_time = column->name;
        tried++;
    }
    return true;
}

/* In a series, a new group's rows are also later ones. */
static bool split_by_group(const Scorer *scorer, const Column *column, Splits *out, Error *err)
{
    const Splits *known = &scorer->scoring->validation.splits;
    Groups groups;
    TRY(groups_find(scorer->examples, column, scorer->hashes, scorer->arena, &groups, err));
    TRY(splits_shuffle(scorer->examples, &groups, (Validation){VALIDATE_AUTO},
                       seed_of(scorer->request), scorer->arena, out, NULL, err));
    if (known->periods) {
        out->periods = known->periods;
        out->time = known->time;
        out->count = MIN(out->count, known->count);
    }
    return true;
}

static bool try_new_groups(const Scorer *scorer, Progress progress, Error *err)
{
    Scoring *scoring = scorer->scoring;
    const Splits *known = &scoring->validation.splits;
    const Column *column;
    Splits splits = {0};
    TRY(groups_choose_column(scorer->examples, &column, err));
    if (column)
        TRY(split_by_group(scorer, column, &splits, err));
    else if (known->method != SPLIT_TIME)
        TRY(splits_contiguous(scorer->examples, known, scorer->arena, &splits, err));
    TRY(run_winner(scorer, splits, progress, &scoring->new_groups, err));
    TRY(is_worse(scorer, &scoring->new_groups, &scoring->worse_on_new_groups, err));
    if (!column && !scoring->worse_on_new_groups)
        scoring->new_groups.splits.count = 0;
    return true;
}

static void warn_of_failures(const Scorer *scorer)
{
    const Candidates *candidates = &scorer->scoring->candidates;
    for (const Trial *trial = candidates->trials; trial < candidates->trials + candidates->count;
         trial++) {
        if (trial->failure && recipe_is_search(scorer->request))
            warn(scorer->warnings, "skipped_setting", "a setting of %s failed: %s",
                 trial->recipe->algorithm->name, trial->failure);
        else if (trial->failure)
            warn(scorer->warnings, "not_validated", "validation failed on a part of the rows: %s",
                 trial->failure);
    }
}

static bool validate(const Scorer *scorer, Splits splits, Progress progress, Error *err)
{
    Scoring *scoring = scorer->scoring;
    Validation asked = scorer->request->validation;
    TRY(cross_validation_open(scorer->examples, splits, scorer->arena, &scoring->validation, err));
    TRY(run_candidates(scorer, &scoring->validation, progress_part(progress, 0, SHUFFLED_END),
                       err));
    scoring->first = scoring->validation;
    if (is_validated(&scoring->validation) && asked.method == VALIDATE_AUTO && !asked.group)
        TRY(try_time(scorer, progress_part(progress, SHUFFLED_END, BY_TIME_END), err));
    warn_of_failures(scorer);
    if (!is_validated(&scoring->validation))
        return true;
    if (!asked.group)
        TRY(try_new_groups(scorer, progress_part(progress, BY_TIME_END, 1), err));
    return gain_over_baseline(&scoring->validation, scoring->measures.testing, progress,
                              &scoring->over_baseline, err);
}

bool scoring_run(const Recipe *request, const Examples *examples, const uint64_t *hashes,
                 Progress progress, Arena *arena, Scoring *out, Warnings *warnings, Error *err)
{
    const Scorer scorer = {request, examples, hashes, progress, arena, warnings, out};
    bool searches = recipe_is_search(request);
    Splits splits;
    TRY(first_splits(request, examples, hashes, arena, &splits, warnings, err));
    if (splits.count > 0) {
        progress_stage(progress, searches ? "searching" : "validating");
        TRY(validate(&scorer, splits, progress, err));
    }
    out->best = out->candidates.trials[winner_of(out)].recipe;
    if (splits.count == 0 && searches)
        warn(warnings, "not_searched",
             "without validation no settings could be compared, so the first, of %s, was trained",
             out->best->algorithm->name);
    return true;
}
