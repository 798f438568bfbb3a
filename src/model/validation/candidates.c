#include "candidates.h"

#include "fitd/base/budget.h"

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

    size_t peak = trials_peak_bytes(trial, 1, examples, planner->splits);
    size_t bytes = peak + table_bytes(examples->features);
    if (planner->is_auto ? bytes <= budget_unreserved()
                         : trials_may_fit(trial, 1, examples, planner->splits))
        return true;
    g_autofree char *needed = g_format_size(bytes), *allowed = g_format_size(budget_unreserved());
    return fail(err, ERR_MEMORY, NULL,
                "%s on %zu rows of %zu features would need about %s, and jobs may use %s; train on "
                "fewer rows or columns, choose a smaller model, or raise memory-limit",
                trial->recipe->algorithm->name, encoded->problem.x.rows,
                encoded->problem.x.layout->width, needed, allowed);
}

static bool add_candidate(CandidatePlanner *planner, const Algorithm *algorithm,
                          const cJSON *settings, Error *err)
{
    Recipe *recipe;
    TRY(recipe_vary(planner->request, algorithm, planner->examples->task, settings, &recipe, err));
    arena_adopt(planner->arena, recipe, (GDestroyNotify)recipe_unref);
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
        TRY(add_candidate(planner, planner->request->algorithm, settings, err));
    }
    return true;
}

static bool add_algorithm(CandidatePlanner *planner, const Algorithm *algorithm, Error *err)
{
    size_t rows = planner->examples->features->rows, max_rows = algorithm->auto_settings.max_rows;
    if (max_rows > 0 && rows > max_rows)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "it is slow above %zu rows, and there are %zu; name it as the algorithm to "
                    "train it all the same",
                    max_rows, rows);

    const char *tried = algorithm->auto_settings.by_task[planner->examples->task];
    g_autofree char *json = g_strdup(tried ? tried : "[{}]");
    cJSON *list;
    TRY(document_parse(text_of(g_strdelimit(json, "'", '"')), &list, err));
    for (const cJSON *settings = adopt_json(planner->arena, list)->child; settings;
         settings = settings->next)
        TRY(add_candidate(planner, algorithm, settings, err));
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
static bool add_algorithms(CandidatePlanner *planner, Warnings *warnings, Error *err)
{
    for (size_t a = 0; a < algorithm_count(); a++) {
        const Algorithm *algorithm = algorithm_at(a);
        if (!algorithm->tasks[planner->examples->task] || add_algorithm(planner, algorithm, err))
            continue;
        if (is_temporary(err))
            return false;
        warn(warnings, "skipped_algorithm", "auto skipped %s: %s", algorithm->name, err->message);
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
    TRY(planner.is_auto ? add_algorithms(&planner, warnings, err)
                        : add_grid(&planner, recipe->keys.search, err));
    *out = planner.list;
    return true;
}
