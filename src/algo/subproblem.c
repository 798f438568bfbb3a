#include "subproblem.h"

#include "fitd/algo/sample.h"

bool subproblem_of(const Problem *problem, size_t rows, Arena *arena, Problem *out, Error *err)
{
    Problem part = {.shape = problem->shape, .seed = problem->seed};
    Sample sample;
    TRY(sample_evenly(problem->x.rows, rows, arena, &sample, err));
    TRY(sample_features(&problem->x, sample, arena, &part.x, err));
    if (problem->classes)
        TRY(part.classes = arena_gather(arena, problem->classes, sizeof *part.classes, sample.rows,
                                        sample.count, err));
    if (problem->targets)
        TRY(part.targets = arena_gather(arena, problem->targets, sizeof *part.targets, sample.rows,
                                        sample.count, err));
    if (problem->weights)
        TRY(part.weights = arena_gather(arena, problem->weights, sizeof *part.weights, sample.rows,
                                        sample.count, err));
    *out = part;
    return true;
}
