#include "candidates.h"

#include "fitd/base/budget.h"
#include "portfolio.h"

/* An allowance for the first blocks of arenas and buffers, and for the model's record. */
enum { FIXED_BYTES = 256 << 10 };

static cJSON *adopt_json(Arena *arena, cJSON *tree)
{
    arena_adopt(arena, tree, (GDestroyNotify)cJSON_Delete);
    return tree;
}

typedef struct {
    const Recipe *request;
    const Examples *examples;
    const Splits *splits;
    Arena *arena;
    Candidates list;

    /* Kept from one candidate to the next, which can often use the same features. */
    Pipeline *pipeline;
    EncodedProblem *encoded;

    bool is_auto;
} CandidatePlanner;

/* Sets a trial's `fit_bytes`, or refuses it. A setting that the request named is accepted if it may
 * fit in memory. One that auto chose is accepted only if its whole estimate fits, so that it cannot
 * make the job fail. */
static bool plan_trial(const CandidatePlanner *planner, Trial *trial, Error *err)
{
    const Examples *examples = planner->examples;
    EncodedProblem *encoded = planner->encoded;
    TRY(pipeline_encode(planner->pipeline, trial->recipe, examples, encoded, NULL, err));
    trial->fit_bytes = FIXED_BYTES + MIN(encoded->fit_bytes, SIZE_MAX / 8) +
                       pipeline_encoded_bytes(planner->pipeline, encoded);

    if ((planner->is_auto ? trials_surely_fit : trials_may_fit)(trial, 1, examples,
                                                                planner->splits))
        return true;
    size_t bytes =
        trials_peak_bytes(trial, 1, examples, planner->splits) + table_bytes(examples->features);
    g_autofree char *needed = g_format_size(bytes), *allowed = g_format_size(budget_unreserved());
    return fail(err, ERR_MEMORY, NULL,
                "%s on %zu rows of %zu features would need about %s, and jobs may use %s; train on "
                "fewer rows or columns, choose a smaller model, or raise memory-limit",
                trial->recipe->algorithm->name, encoded->problem.x.rows,
                encoded->problem.x.layout->width, needed, allowed);
}

static bool add_candidate(CandidatePlanner *planner, const Algorithm *algorithm,
                          const cJSON *settings, bool scaled, Error *err)
{
    Recipe *recipe;
    TRY(recipe_vary(planner->request, algorithm, planner->examples->task, settings, &recipe, err));
    arena_adopt(planner->arena, recipe, (GDestroyNotify)recipe_unref);
    if (scaled && recipe->keys.scale == PARAM_UNSET)
        recipe->keys.scale = true;
    Trial trial = {.recipe = recipe, .work = 1};
    TRY(plan_trial(planner, &trial, err));
    planner->list.trials[planner->list.count] = trial;
    planner->list.settings[planner->list.count++] = settings;
    return true;
}

static bool count_combinations(const cJSON *grid, size_t *out, Error *err)
{
    bool valid = cJSON_IsObject(grid) && grid->child;
    size_t combinations = 1;
    const cJSON *values;
    cJSON_ArrayForEach (values, grid) {
        valid &= cJSON_IsArray(values) && values->child;
        combinations = saturating_mul(combinations, tree_count(values));
    }
    if (!valid)
        return fail(
            err, ERR_INVALID, "search",
            "search must give a list of values for each parameter, as in {\"C\": [0.1, 1, 10]}");
    if (combinations > MAX_CANDIDATES)
        return fail(err, ERR_INVALID, "search", "search has over %d combinations; try fewer values",
                    MAX_CANDIDATES);
    *out = combinations;
    return true;
}

/* The last parameter varies fastest. With no grid there is one combination, the request's own. */
static bool add_grid(CandidatePlanner *planner, const cJSON *grid, Error *err)
{
    size_t combinations = 1;
    if (grid)
        TRY(count_combinations(grid, &combinations, err));
    for (size_t combination = 0; combination < combinations; combination++) {
        cJSON *settings = adopt_json(planner->arena, cJSON_CreateObject());
        size_t stride = combinations;
        const cJSON *values;
        cJSON_ArrayForEach (values, grid) {
            stride /= tree_count(values);
            const cJSON *value =
                cJSON_GetArrayItem(values, (int)(combination / stride % tree_count(values)));
            cJSON_AddItemToObject(settings, values->string, cJSON_Duplicate(value, true));
        }
        TRY(add_candidate(planner, planner->request->algorithm, settings, false, err));
    }
    return true;
}

/* A blend's members share one encoding, which pools no levels and keeps few words. An algorithm
 * that was validated on other features would not be the model that was scored. */
static bool suits_blend(const Algorithm *algorithm, const Table *features)
{
    for (const Column *column = features->columns; column < features->columns + features->width;
         column++)
        if (column->type == COLUMN_TEXT ||
            (column->levels && column->levels->count >= MAX_UNPOOLED_LEVELS))
            return algorithm->input != INPUT_MATRIX;
    return true;
}

static bool add_entry(CandidatePlanner *planner, const PortfolioEntry *entry, Error *err)
{
    const Examples *examples = planner->examples;
    const Algorithm *algorithm;
    cJSON *settings;
    TRY(algorithm_find(entry->algorithm, &algorithm, err));
    TRY(portfolio_settings(entry, examples, &settings, err));
    TRY(add_candidate(planner, algorithm, adopt_json(planner->arena, settings), entry->scaled,
                      err));
    Trial *trial = &planner->list.trials[planner->list.count - 1];
    trial->work = entry->work;
    trial->may_blend = !entry->never_blends && suits_blend(algorithm, examples->features);
    return true;
}

/* Whether the cause is a cancellation, or memory that other work holds for now. The plan is kept
 * and run later, so such a cause must fail it rather than shorten its list of candidates. */
static bool is_temporary(const Error *err)
{
    const MemoryAccount *account = budget_account();
    return err->kind == ERR_CANCELLED ||
           (err->kind == ERR_MEMORY && account && account->crowded_out);
}

/* If every algorithm is skipped, the error is the last one's. */
static bool add_portfolio(CandidatePlanner *planner, Warnings *warnings, Error *err)
{
    int given = planner->request->keys.effort;
    Effort effort = given == PARAM_UNSET ? EFFORT_NORMAL : (Effort)given;
    const char *skipped = NULL;
    for (const PortfolioEntry *entry = portfolio; entry->algorithm; entry++) {
        if (!portfolio_includes(entry, planner->examples, effort) || add_entry(planner, entry, err))
            continue;
        if (is_temporary(err))
            return false;
        if (g_strcmp0(skipped, entry->algorithm) != 0)
            warn(warnings, "skipped_algorithm", "auto skipped %s: %s", entry->algorithm,
                 err->message);
        skipped = entry->algorithm;
    }
    return planner->list.count > 0;
}

bool candidates_list(const Recipe *recipe, const Examples *examples, const Splits *splits,
                     Pipeline *pipeline, EncodedProblem *encoded, Arena *arena, Candidates *out,
                     Warnings *warnings, Error *err)
{
    CandidatePlanner planner = {recipe, examples, splits,  arena,
                                {0},    pipeline, encoded, recipe->algorithm == &auto_algorithm};
    size_t capacity = recipe_is_search(recipe) ? MAX_CANDIDATES : 1;
    TRY(ARENA_NEW(arena, planner.list.trials, capacity, err));
    TRY(ARENA_NEW(arena, planner.list.settings, capacity, err));
    TRY(planner.is_auto ? add_portfolio(&planner, warnings, err)
                        : add_grid(&planner, recipe->keys.search, err));
    *out = planner.list;
    return true;
}
