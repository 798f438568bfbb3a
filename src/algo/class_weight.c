#include "fitd/algo/class_weight.h"

#include "fitd/algo/weights.h"

static void balanced_weights(const Problem *problem, double *weights)
{
    size_t n_classes = problem->shape.classes.count, present = 0;
    for (size_t row = 0; row < problem->x.rows; row++)
        weights[problem->classes[row]] += row_weight(problem, row);
    for (size_t c = 0; c < n_classes; c++)
        present += weights[c] > 0;
    double total = problem_weight(problem);
    for (size_t c = 0; c < n_classes; c++)
        weights[c] = weights[c] > 0 ? total / ((double)present * weights[c]) : 1;
}

static bool check_weights(const Problem *problem, const double *weights, Error *err)
{
    /* Wide enough for any use, and narrow enough that squares neither overflow nor vanish. */
    const double min_weight = 1e-15, max_weight = 1e15;
    Names classes = problem->shape.classes;
    for (size_t c = 0; c < classes.count; c++)
        if (weights[c] != 0 && (weights[c] < min_weight || weights[c] > max_weight))
            return fail(err, ERR_INVALID, "class_weight",
                        "class_weight gives \"%s\" the weight %g; use 0, or one from %g to %g",
                        classes.items[c], weights[c], min_weight, max_weight);
    for (size_t row = 0; row < problem->x.rows; row++)
        if (weights[problem->classes[row]] > 0)
            return true;
    return fail(err, ERR_INVALID, "class_weight",
                "class_weight gives every row the weight 0; raise some class's weight");
}

bool class_weights(const Problem *problem, const ParamTree *given, Arena *arena, const double **out,
                   Error *err)
{
    Names classes = problem->shape.classes;
    double *weights;
    TRY(ARENA_NEW(arena, weights, classes.count, err));
    if (tree_word(given)) {
        balanced_weights(problem, weights);
    } else {
        for (size_t c = 0; c < classes.count; c++)
            weights[c] = 1;
        TRY(tree_numbers(given, classes, "class_weight", weights, err));
        TRY(check_weights(problem, weights, err));
    }
    *out = weights;
    return true;
}
