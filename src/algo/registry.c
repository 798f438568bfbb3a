#include "fitd/algo/algorithm.h"

/* A line X(name) stands for the value name_algorithm. */
#define EACH_ALGORITHM(X)                                                                          \
    X(linear_regression)                                                                           \
    X(logistic_regression)                                                                         \
    X(svm)                                                                                         \
    X(decision_tree)                                                                               \
    X(random_forest)                                                                               \
    X(gradient_boosting)                                                                           \
    X(naive_bayes)                                                                                 \
    X(blend)                                                                                       \
    X(kmeans)                                                                                      \
    X(pca)                                                                                         \
    X(kernel_pca)                                                                                  \
    X(isolation_forest)                                                                            \
    X(association_rules)

#define DECLARE(name) extern const Algorithm name##_algorithm;
#define ADDRESS(name) &name##_algorithm,
#define NAME(name) #name,

EACH_ALGORITHM(DECLARE)
static const Algorithm *const algorithms[] = {EACH_ALGORITHM(ADDRESS)};
static const char *const names[] = {EACH_ALGORITHM(NAME) "auto"};

const Algorithm auto_algorithm = {
    .name = "auto",
    .tasks = {[TASK_CLASSIFICATION] = true, [TASK_REGRESSION] = true},
};

size_t algorithm_count(void)
{
    return G_N_ELEMENTS(algorithms);
}

const Algorithm *algorithm_at(size_t index)
{
    return algorithms[index];
}

bool algorithm_find(const char *name, const Algorithm **out, Error *err)
{
    Names known = {names, G_N_ELEMENTS(names)};
    size_t index = name ? names_find(known, name) : NOT_FOUND;
    if (index != NOT_FOUND) {
        *out = index < algorithm_count() ? algorithms[index] : &auto_algorithm;
        return true;
    }
    g_autofree char *hint = names_hint(known, name ? name : "");
    if (!name)
        return fail(err, ERR_INVALID, "algorithm", "name an algorithm; %s", hint);
    return fail(err, ERR_INVALID, "algorithm", "there is no algorithm \"%.*s\"; %s",
                TEXT_EXCERPT(text_of(name)), hint);
}

bool algorithm_bind_params(const Algorithm *algorithm, const ParamTree *given, Arena *arena,
                           const void **out, Error *err)
{
    void *params = arena_alloc(arena, 1, algorithm->params.size, err);
    TRY(params && params_bind(&algorithm->params, given, arena, params, err));
    if (algorithm->resolve_defaults)
        algorithm->resolve_defaults(params, given);
    *out = params;
    return true;
}

const Query *algorithm_query(const Algorithm *algorithm, const char *name)
{
    for (const Query *query = algorithm->queries; query && query->name; query++)
        if (strcmp(query->name, name) == 0)
            return query;
    return NULL;
}

bool always_sparse(const void *params G_GNUC_UNUSED)
{
    return true;
}
