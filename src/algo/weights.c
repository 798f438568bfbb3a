#include "fitd/algo/weights.h"

double problem_weight(const Problem *problem)
{
    return total_weight(problem->weights, problem->x.rows);
}

double problem_size(const Problem *problem)
{
    return fmax(problem_weight(problem), (double)problem->x.rows);
}

bool integer_weights_of(const Problem *problem, Arena *arena, IntegerWeights *out, Error *err)
{
    size_t rows = problem->x.rows;
    *out = (IntegerWeights){.unit = 1, .total = (double)rows};
    if (!problem->weights)
        return true;
    double weight = problem_weight(problem),
           max_total = fmin(fmax(0x1p24, 64.0 * (double)rows), 0x1p30);
    bool whole = weight <= max_total;
    for (size_t row = 0; whole && row < rows; row++)
        whole = problem->weights[row] == floor(problem->weights[row]);

    /* Rounding up adds at most 1 to each. */
    double scale = whole ? 1 : (max_total - (double)rows) / weight, total = 0;
    uint32_t *of_rows;
    TRY(ARENA_NEW(arena, of_rows, rows, err));
    for (size_t row = 0; row < rows; row++) {
        of_rows[row] = (uint32_t)fmax(round(scale * problem->weights[row]), 1);
        total += of_rows[row];
    }
    *out = (IntegerWeights){of_rows, whole ? 1 : problem_size(problem) / total, total};
    return true;
}
