#include "fitd/model/recipe.h"

#include "model/validation/metrics.h"

static const Param recipe_rows[] = {
    PARAM_STRING(
        RecipeKeys, algorithm,
        .help = "One that /v1/algorithms lists, or auto for the best that predicts the target."),
    PARAM_STRING(RecipeKeys, dataset, .help = "The stored data set to train on."),
    PARAM_WHERE(RecipeKeys),
    PARAM_STRING(RecipeKeys, target, .help = "The column to predict."),
    PARAM_STRING(RecipeKeys, weight,
                 .help = "A column of row weights. A row of weight 3 counts as three rows, and one "
                         "of weight 0 is left out."),
    PARAM_NAMES(RecipeKeys, features,
                .help =
                    "The columns to learn from; by default, all but the target and identifiers."),
    PARAM_NAMES(RecipeKeys, exclude, .help = "Columns to leave out."),
    PARAM_CHOICE(RecipeKeys, task, .words = task_names,
                 .help = "Whether to predict a class (classification) or a quantity (regression). "
                         "By default the target's values decide."),
    PARAM_STRING(RecipeKeys, positive,
                 .help = "Of two classes, the one that a threshold flags. By default the live "
                         "version's, else a yes, true or 1, else the rarer."),
    PARAM_REAL(RecipeKeys, threshold, .min = -INFINITY,
               .help = "Predicts the positive class where its probability or score is at least "
                       "this. It is stored with the model."),
    PARAM_TREE(RecipeKeys, costs,
               .help = "Sets the threshold that costs least, as in {\"false_positive\": 25, "
                       "\"false_negative\": 95}."),
    PARAM_CHOICE(RecipeKeys, calibrate, .words = PARAM_WORDS("false", "true"),
                 .help = "Whether to correct the probabilities, so that they match how often each "
                         "class occurs. With auto or costs, that is done where they are off."),
    PARAM_TREE(RecipeKeys, params, .help = "The algorithm's own parameters."),
    PARAM_CHOICE(RecipeKeys, scale, .words = PARAM_WORDS("false", "true"),
                 .help = "Whether to put number columns on one scale, so that large units do not "
                         "outweigh small ones. The default suits the algorithm."),
    PARAM_TREE(RecipeKeys, validation, .initial = "auto", .nullable = true,
               .words = PARAM_WORDS("auto", "none"),
               .help = "How to score on unseen rows: auto, none, {\"folds\": K}, {\"holdout\": F}, "
                       "{\"time\": COLUMN} or {\"group\": COLUMN}."),
    PARAM_TREE(RecipeKeys, search,
               .help = "Values to try for some parameters, such as {\"C\": [0.1, 1, 10]}. The best "
                       "combination is kept."),
    PARAM_CHOICE(
        RecipeKeys, scoring, .words = metric_names,
        .help =
            "The metric that decides a search and judges the model. By default a search goes by "
            "log_loss or r2, and the model is judged by auc or r2."),
    PARAM_CHOICE(RecipeKeys, effort, .words = PARAM_WORDS("quick", "normal", "thorough"),
                 .help = "How many settings auto tries. By default, normal."),
    PARAM_INT(RecipeKeys, seed, .initial = "0",
              .help = "Fixes the random choices: the same data and seed give the same model."),
    PARAM_CHOICE(RecipeKeys, promote, .initial = "auto",
                 .words = PARAM_WORDS("false", "true", "auto", "if_better"),
                 .help =
                     "Whether the new version goes live. With auto it does, unless it fails the "
                     "baseline, is clearly worse than live, has another task or target, or live "
                     "was set by hand. With if_better, on live's own rows it must also score as "
                     "well."),
};

const ParamTable recipe_params = PARAM_TABLE(RecipeKeys, recipe_rows);

typedef struct {
    int64_t folds;
    double holdout;
    const char *time, *group;
} ValidationKeys;

static const Param validation_rows[] = {
    PARAM_INT(ValidationKeys, folds, .min = 2, .max = MAX_SPLITS,
              .help = "How many shuffled folds."),
    PARAM_REAL(ValidationKeys, holdout, .above_min = true, .max = 0.99,
               .help = "The share of rows to hold out."),
    PARAM_STRING(ValidationKeys, time, .help = "A column of dates or numbers."),
    PARAM_STRING(ValidationKeys, group,
                 .help = "A column whose equal values are never both trained on and scored."),
};

const ParamTable validation_params = PARAM_TABLE(ValidationKeys, validation_rows);

static bool parse_validation(const ParamTree *given, Arena *arena, Validation *out, Error *err)
{
    if (!given || tree_word(given)) {
        bool is_auto = g_strcmp0(tree_word(given), "auto") == 0;
        *out = (Validation){.method = is_auto ? VALIDATE_AUTO : VALIDATE_NONE};
        return true;
    }
    ValidationKeys keys;
    TRY(params_bind(&validation_params, given, arena, &keys, err));
    bool by_folds = keys.folds != PARAM_UNSET, by_holdout = !isnan(keys.holdout);
    int methods = by_folds + by_holdout + (keys.time != NULL);
    if (methods > 1 || (keys.group ? keys.time != NULL : methods == 0))
        return fail(err, ERR_INVALID, "validation",
                    "validation takes just one of folds, holdout, time and group, but group may go "
                    "with folds or holdout");
    *out = (Validation){.method = by_folds     ? VALIDATE_FOLDS
                                  : by_holdout ? VALIDATE_HOLDOUT
                                  : keys.time  ? VALIDATE_TIME
                                               : VALIDATE_AUTO,
                        .folds = by_folds ? (size_t)keys.folds : 0,
                        .holdout = keys.holdout,
                        .time = keys.time,
                        .group = keys.group};
    return true;
}

static const Param cost_rows[] = {
    PARAM_REAL(Costs, false_positive, .above_min = true, .max = 1e15,
               .help = "The cost of flagging a row that is not of the positive class."),
    PARAM_REAL(Costs, false_negative, .above_min = true, .max = 1e15,
               .help = "The cost of missing a row of the positive class."),
};

const ParamTable cost_params = PARAM_TABLE(Costs, cost_rows);

/* Flagging a row costs (1 - p) false_positive on average, and passing it p false_negative. The
 * threshold is the probability p at which those are equal (Elkan, 2001). */
static bool parse_threshold(Recipe *recipe, Error *err)
{
    Costs *costs = &recipe->costs;
    recipe->threshold = recipe->keys.threshold;
    if (!recipe->keys.costs)
        return true;
    if (!isnan(recipe->threshold))
        return fail(err, ERR_INVALID, "costs", "costs set the threshold; give one or the other");
    if (!tree_is_list(recipe->keys.costs))
        TRY(params_bind(&cost_params, recipe->keys.costs, &recipe->arena, costs, err));
    recipe->threshold = costs->false_positive / (costs->false_positive + costs->false_negative);
    return !isnan(recipe->threshold) ||
           fail(err, ERR_INVALID, "costs",
                "give both costs, as in {\"false_positive\": 25, \"false_negative\": 95}");
}

/* Catches a common mistake: an algorithm's parameter that is beside `params` instead of inside
 * it. */
static bool refuse_misplaced_params(const cJSON *request, Error *err)
{
    const Algorithm *algorithm;
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(request, "algorithm"));
    if (!name)
        return true;
    TRY(algorithm_find(name, &algorithm, err));
    const cJSON *member;
    cJSON_ArrayForEach (member, request) {
        if (params_find(&algorithm->params, member->string))
            return fail(err, ERR_UNKNOWN_PARAMETER, member->string,
                        "\"%s\" is a parameter of %s; put it inside \"params\"", member->string,
                        name);
    }
    return true;
}

/* Searches, calibration and if_better decide by validation, which needs a target. */
static bool require_validation(Recipe *recipe, Error *err)
{
    const RecipeKeys *keys = &recipe->keys;
    const char *reason = keys->search                           ? "search"
                         : recipe->algorithm == &auto_algorithm ? "algorithm=auto"
                         : keys->promote == PROMOTE_IF_BETTER   ? "promote=if_better"
                                                                : NULL;
    if (keys->calibrate == true && recipe->validation.method == VALIDATE_NONE)
        return fail(err, ERR_INVALID, "validation",
                    "calibrate learns from validation's predictions; leave out validation=none");
    recipe->validation.required = keys->calibrate == true;
    if (!reason)
        return true;
    if (!algorithm_is_supervised(recipe->algorithm))
        return fail(err, ERR_INVALID, keys->search ? "search" : "promote",
                    "%s compares models by how well they predict a target, and %s has none; leave "
                    "it out",
                    reason, recipe->algorithm->name);
    if (recipe->validation.method == VALIDATE_NONE)
        return fail(err, ERR_INVALID, "validation",
                    "%s compares models by validation; leave out validation=none", reason);
    if (recipe->algorithm == &auto_algorithm && (keys->search || tree_count(keys->params) > 0))
        return fail(err, ERR_INVALID, keys->search ? "search" : "params",
                    "auto chooses the parameters itself; name an algorithm to set or search them");
    /* No algorithm has this many parameters. The limit is needed because a cJSON object is a list,
     * so matching keys takes quadratic time. */
    enum { MAX_SEARCHED = 64 };
    if (tree_count(keys->search) > MAX_SEARCHED)
        return fail(err, ERR_INVALID, "search",
                    "search names over %d parameters; name only those of the algorithm",
                    MAX_SEARCHED);
    const cJSON *searched;
    cJSON_ArrayForEach (searched, keys->search) {
        if (searched->string && tree_has(keys->params, searched->string))
            return fail(err, ERR_INVALID, "search",
                        "%.*s is both set and searched; give it only once",
                        TEXT_EXCERPT(text_of(searched->string)));
    }
    recipe->validation.required = true;
    return true;
}

static Recipe *recipe_new(void)
{
    Recipe *recipe = g_new0(Recipe, 1);
    recipe->references = 1;
    return recipe;
}

static bool bind_params(Recipe *recipe, Error *err)
{
    return algorithm_bind_params(recipe->algorithm, recipe->keys.params, &recipe->arena,
                                 &recipe->params, err);
}

bool recipe_parse(const cJSON *request, Recipe **out, Error *err)
{
    g_autoptr(Recipe) recipe = recipe_new();
    RecipeKeys *keys = &recipe->keys;
    TRY(refuse_misplaced_params(request, err));
    TRY(params_bind(&recipe_params, request, &recipe->arena, keys, err));
    TRY(algorithm_find(keys->algorithm, &recipe->algorithm, err));
    TRY(where_parse(keys->where, &recipe->arena, &recipe->where, err));
    TRY(parse_validation(keys->validation, &recipe->arena, &recipe->validation, err));
    TRY(require_validation(recipe, err) && parse_threshold(recipe, err));
    TRY(bind_params(recipe, err));

    const Algorithm *algorithm = recipe->algorithm;
    if (keys->effort != PARAM_UNSET && algorithm != &auto_algorithm)
        return fail(err, ERR_INVALID, "effort", "effort is only for algorithm=auto; leave it out");
    if (keys->task != PARAM_UNSET && !algorithm->tasks[keys->task])
        return fail(err, ERR_INVALID, "task",
                    "%s does not do %s; leave task out, or choose an algorithm that does",
                    algorithm->name, task_names[keys->task]);
    if (keys->weight && !algorithm_takes_weights(algorithm))
        return fail(err, ERR_INVALID, "weight", "%s takes no row weights; leave weight out",
                    algorithm->name);
    if (!keys->target && algorithm_is_supervised(algorithm))
        return fail(err, ERR_INVALID, "target", "%s needs a target: name the column to predict",
                    algorithm->name);
    *out = g_steal_pointer(&recipe);
    return true;
}

bool recipe_vary(const Recipe *request, const Algorithm *algorithm, Task task,
                 const cJSON *settings, Recipe **out, Error *err)
{
    g_autoptr(Recipe) recipe = recipe_new();
    cJSON *params =
        request->keys.params ? cJSON_Duplicate(request->keys.params, true) : cJSON_CreateObject();
    arena_adopt(&recipe->arena, params, (GDestroyNotify)cJSON_Delete);
    arena_adopt(&recipe->arena, recipe_ref(request), (GDestroyNotify)recipe_unref);
    const cJSON *setting;
    cJSON_ArrayForEach (setting, settings) {
        cJSON_DeleteItemFromObjectCaseSensitive(params, setting->string);
        cJSON_AddItemToObject(params, setting->string, cJSON_Duplicate(setting, true));
    }
    bool needs_probabilities = request->keys.calibrate == true || request->keys.costs;
    if (needs_probabilities && algorithm->lacks_probabilities &&
        task_properties[task].has_classes) {
        cJSON_DeleteItemFromObjectCaseSensitive(params, "probability");
        cJSON_AddTrueToObject(params, "probability");
    }
    recipe->algorithm = algorithm;
    recipe->where = request->where;
    recipe->validation = request->validation;
    recipe->costs = request->costs;
    recipe->threshold = request->threshold;
    recipe->keys = request->keys;
    recipe->keys.algorithm = algorithm->name;
    recipe->keys.task = (int)task;
    recipe->keys.params = params;
    recipe->keys.search = NULL;
    recipe->keys.effort = PARAM_UNSET;
    TRY(bind_params(recipe, err));
    *out = g_steal_pointer(&recipe);
    return true;
}

Recipe *recipe_ref(const Recipe *recipe)
{
    Recipe *shared = (Recipe *)recipe;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

void recipe_unref(Recipe *recipe)
{
    if (!recipe || --recipe->references > 0)
        return;
    arena_clear(&recipe->arena);
    g_free(recipe);
}

/* The algorithm's parameters are written in full, so that a stored recipe means the same under a
 * release with other defaults. */
void recipe_write(const Recipe *recipe, Writer *out, const char *key)
{
    g_auto(Writer) params = {0};
    params_write(&recipe->algorithm->params, recipe->params, &params, NULL);
    g_autoptr(cJSON) complete = NULL;
    Error refusal;
    if (!writer_finish(&params, &refusal) ||
        !document_parse(buffer_text(&params.buffer), &complete, &refusal)) {
        out->failed = true;
        return;
    }
    const cJSON *searched;
    cJSON_ArrayForEach (searched, recipe->keys.search)
        cJSON_DeleteItemFromObjectCaseSensitive(complete, searched->string);
    RecipeKeys keys = recipe->keys;
    keys.params = complete;
    params_write(&recipe_params, &keys, out, key);
}

BasketOptions recipe_basket_options(const Recipe *recipe)
{
    const Algorithm *algorithm = recipe->algorithm;
    return algorithm->basket_options ? algorithm->basket_options(recipe->params)
                                     : (BasketOptions){0};
}

/* Concatenates the two lists, leaving out the NULLs in `second`. */
static bool join_names(Names first, Names second, Arena *arena, Names *out, Error *err)
{
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(arena, names, first.count + second.count, err));
    for (size_t i = 0; i < first.count; i++)
        names[count++] = first.items[i];
    for (size_t i = 0; i < second.count; i++)
        if (second.items[i])
            names[count++] = second.items[i];
    *out = (Names){names, count};
    return true;
}

static bool names_without(Names all, Names removed, Arena *arena, Names *out, Error *err)
{
    g_auto(Dictionary) folded = {0};
    for (size_t i = 0; i < removed.count; i++) {
        g_autofree char *key = text_fold(text_of(removed.items[i]));
        TRY(dictionary_add(&folded, text_of(key), &(uint32_t){0}, err));
    }
    const char **names;
    size_t count = 0;
    TRY(ARENA_NEW(arena, names, all.count, err));
    for (size_t i = 0; i < all.count; i++) {
        g_autofree char *key = text_fold(text_of(all.items[i]));
        if (dictionary_find(&folded, text_of(key)) == NO_CODE)
            names[count++] = all.items[i];
    }
    *out = (Names){names, count};
    return true;
}

bool recipe_column_use(const Recipe *recipe, Arena *arena, ColumnUse *out, Error *err)
{
    const RecipeKeys *keys = &recipe->keys;
    BasketOptions baskets = recipe_basket_options(recipe);
    const char *of_baskets[] = {baskets.basket.column, baskets.item.column};
    const char *others[] = {keys->target, keys->weight, recipe->validation.time,
                            recipe->validation.group};
    ColumnUse use = {.target = keys->target};

    /* The columns of a long table of baskets hold names, so that item 1.10 is not item 1.1. */
    TRY(join_names((Names){0}, (Names){of_baskets, 2}, arena, &use.labels, err));
    if (use.labels.count > 0)
        use.only = use.labels;
    else if (keys->features.count > 0)
        TRY(join_names(keys->features, (Names){others, G_N_ELEMENTS(others)}, arena, &use.only,
                       err));

    /* A fault must not turn a column of `where` into a category, which is compared otherwise. */
    Names selecting = where_columns(recipe->where);
    if (use.only.count > 0)
        TRY(join_names(use.only, selecting, arena, &use.only, err));
    TRY(names_without(keys->exclude, selecting, arena, &use.except, err));
    *out = use;
    return true;
}
