#include "candidates.h"

#include "fitd/base/budget.h"

/* An allowance for the first blocks of arenas and buffers, and for the model's record. */
enum { FIXED_BYTES = 256 << 10 };

static cJSON *owned(Arena *arena, cJSON *tree)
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
} CandidateList;

/* Sets a trial's `fit_bytes`, or refuses it. A setting that the request named is accepted if it may
 * fit in memory. One that auto chose is accepted only if its whole estimate fits, so that it cannot
 * make the job fail. */
static bool plan_trial(const CandidateList *builder, Trial *trial, Error *err)
{
    const Examples *examples = builder->examples;
    EncodedProblem *encoded = builder->encoded;
    TRY(pipeline_encode(builder->pipeline, trial->recipe, examples, encoded, NULL, err));
    trial->fit_bytes = FIXED_BYTES + MIN(encoded->fit_bytes, SIZE_MAX / 8) +
                       pipeline_encoded_bytes(builder->pipeline, encoded);

    size_t peak = training_peak(trial, 1, examples, builder->splits);
    size_t bytes = peak + table_bytes(examples->features);
    if (builder->is_auto ? bytes <= budget_share()
                         : training_may_fit(trial, 1, examples, builder->splits))
        return true;
    g_autofree char *needed = g_format_size(bytes), *allowed = g_format_size(budget_share());
    return fail(err, ERR_MEMORY, NULL,
                "%s on %zu rows of %zu features would need about %s, and jobs may use %s; train on "
                "fewer rows or columns, choose a smaller model, or raise memory-limit",
                trial->recipe->algorithm->name, encoded->problem.x.rows,
                encoded->problem.x.layout->width, needed, allowed);
}

static bool add_candidate(CandidateList *builder, const Algorithm *algorithm, const cJSON *settings,
                          Error *err)
{
    Recipe *recipe;
    TRY(recipe_vary(builder->request, algorithm, builder->examples->task, settings, &recipe, err));
    arena_adopt(builder->arena, recipe, (GDestroyNotify)recipe_unref);
    Trial trial = {.recipe = recipe};
    TRY(plan_trial(builder, &trial, err));
    builder->list.trials[builder->list.count] = trial;
    builder->list.settings[builder->list.count++] = settings;
    return true;
}

static bool count_points(const cJSON *grid, size_t *out, Error *err)
{
    bool sound = cJSON_IsObject(grid) && grid->child;
    size_t points = 1;
    const cJSON *values;
    cJSON_ArrayForEach (values, grid) {
        sound &= cJSON_IsArray(values) && values->child;
        points = size_times(points, tree_count(values));
    }
    if (!sound)
        return fail(
            err, ERR_INVALID, "search",
            "search must give a list of values for each parameter, as in {\"C\": [0.1, 1, 10]}");
    if (points > MAX_CANDIDATES)
        return fail(err, ERR_INVALID, "search", "search has over %d combinations; try fewer values",
                    MAX_CANDIDATES);
    *out = points;
    return true;
}

/* The last parameter varies fastest. With no grid there is one point, the request's own. */
static bool add_grid(CandidateList *builder, const cJSON *grid, Error *err)
{
    size_t points = 1;
    if (grid)
        TRY(count_points(grid, &points, err));
    for (size_t point = 0; point < points; point++) {
        cJSON *settings = owned(builder->arena, cJSON_CreateObject());
        size_t stride = points;
        const cJSON *values;
        cJSON_ArrayForEach (values, grid) {
            stride /= tree_count(values);
            const cJSON *value =
                cJSON_GetArrayItem(values, (int)(point / stride % tree_count(values)));
            cJSON_AddItemToObject(settings, values->string, cJSON_Duplicate(value, true));
        }
        TRY(add_candidate(builder, builder->request->algorithm, settings, err));
    }
    return true;
}

static bool add_algorithm(CandidateList *builder, const Algorithm *algorithm, Error *err)
{
    size_t rows = builder->examples->features->rows, most = algorithm->auto_settings.max_rows;
    if (most > 0 && rows > most)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "it is slow above %zu rows, and there are %zu; name it as the algorithm to "
                    "train it all the same",
                    most, rows);

    const char *tried = algorithm->auto_settings.by_task[builder->examples->task];
    g_autofree char *json = g_strdup(tried ? tried : "[{}]");
    cJSON *list;
    TRY(document_parse(text_of(g_strdelimit(json, "'", '"')), &list, err));
    for (const cJSON *settings = owned(builder->arena, list)->child; settings;
         settings = settings->next)
        TRY(add_candidate(builder, algorithm, settings, err));
    return true;
}

/* If every algorithm is skipped, the error is the last one's. */
static bool add_algorithms(CandidateList *builder, Warnings *warnings, Error *err)
{
    for (size_t a = 0; a < algorithm_count(); a++) {
        const Algorithm *algorithm = algorithm_at(a);
        if (algorithm->tasks[builder->examples->task] && !add_algorithm(builder, algorithm, err))
            warn(warnings, "skipped_algorithm", "auto skipped %s: %s", algorithm->name,
                 err->message);
    }
    return builder->list.count > 0;
}

bool candidates_list(const Recipe *recipe, const Examples *examples, const Splits *splits,
                     Pipeline *pipeline, EncodedProblem *encoded, Arena *arena, Candidates *out,
                     Warnings *warnings, Error *err)
{
    CandidateList builder = {recipe, examples, splits,  arena,
                             {0},    pipeline, encoded, recipe->algorithm == &auto_algorithm};
    size_t most = recipe_is_search(recipe) ? MAX_CANDIDATES : 1;
    TRY(ARENA_NEW(arena, builder.list.trials, most, err));
    TRY(ARENA_NEW(arena, builder.list.settings, most, err));
    TRY(builder.is_auto ? add_algorithms(&builder, warnings, err)
                        : add_grid(&builder, recipe->keys.search, err));
    *out = builder.list;
    return true;
}
