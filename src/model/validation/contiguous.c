/* Each class is cut into folds by itself, since many files are sorted by class. */
#include "contiguous.h"

#include "fitd/math/rng.h"
#include "model/examples/roles.h"

enum { FOLDS = 5, PAIRS = 1000, MIN_GROUPS = 50, MAX_SHIFT = 200 };

/* Neighbours are alike in a column if their difference is less than this fraction of that between
 * random rows. */
#define MAX_ALIKE_RATIO 0.6

typedef struct {
    const Table *features;
    Strata strata;
    uint32_t *first_rows; /* of each group */
    double *weights;      /* of each column's difference; 0 unless neighbours are alike in it */
} NeighbourDistances;

/* The difference in column c between the groups at positions a and b of the strata. */
static double difference(const NeighbourDistances *neighbours, size_t c, size_t a, size_t b)
{
    const Column *column = &neighbours->features->columns[c];
    size_t row = neighbours->first_rows[neighbours->strata.groups[a]];
    size_t other = neighbours->first_rows[neighbours->strata.groups[b]];
    if (column->levels)
        return column->codes[row] != column->codes[other];
    double distance = fabs(column->numbers[row] - column->numbers[other]);
    return isfinite(distance) ? distance : 0;
}

/* Sorting a table by a measurement makes neighbours alike in that column without forming groups.
 * Sorted whole numbers are different, because they may well number groups or days. */
static bool is_sorted_measurement(const Column *column, size_t rows)
{
    return column->type == COLUMN_NUMBER && numbers_are_sorted(column->numbers, rows) &&
           !column_is_whole(column, rows);
}

/* Sets the weights, by comparing a sample of groups both with the next group of their class and
 * with a random one. Returns whether neighbours are alike in any column. */
static bool weigh_columns(NeighbourDistances *neighbours, size_t n_groups)
{
    const Strata *strata = &neighbours->strata;
    bool any = false;
    for (size_t c = 0; c < neighbours->features->width; c++) {
        if (is_sorted_measurement(&neighbours->features->columns[c], neighbours->features->rows))
            continue;
        Rng rng = rng_stream(0, 0);
        double near = 0, far = 0;
        for (size_t s = 0; s < strata->count; s++) {
            for (size_t at = strata->starts[s]; at + 1 < strata->starts[s + 1];
                 at += chunks_of(n_groups, PAIRS)) {
                size_t other = strata->starts[s] + rng_below(&rng, stratum_size(strata, s));
                near += difference(neighbours, c, at, at + 1);
                far += difference(neighbours, c, at, other);
            }
        }
        neighbours->weights[c] = near < MAX_ALIKE_RATIO * far ? 1 / far : 0;
        any |= neighbours->weights[c] > 0;
    }
    return any;
}

/* The position within `shift` of `aim` whose group differs most from the one before it. */
static size_t sharpest_change(const NeighbourDistances *neighbours, size_t aim, size_t shift)
{
    size_t best = aim;
    double sharpest = 0;
    for (size_t at = aim - shift; shift > 0 && at <= aim + shift; at++) {
        double change = 0;
        for (size_t c = 0; c < neighbours->features->width; c++)
            if (neighbours->weights[c] > 0)
                change += neighbours->weights[c] * difference(neighbours, c, at - 1, at);
        if (change > sharpest) {
            sharpest = change;
            best = at;
        }
    }
    return best;
}

/* The last run is fold 0, so that a hold-out scores the end of the table. */
static void cut_stratum(const NeighbourDistances *neighbours, size_t stratum, uint32_t *folds)
{
    const Strata *strata = &neighbours->strata;
    size_t first = strata->starts[stratum], size = stratum_size(strata, stratum), at = first;
    size_t shift = MIN(size / FOLDS / 3, MAX_SHIFT);
    for (uint32_t run = 1; run <= FOLDS; run++) {
        size_t aim = first + size * run / FOLDS;
        for (size_t end = run < FOLDS ? sharpest_change(neighbours, aim, shift) : aim; at < end;
             at++)
            folds[strata->groups[at]] = FOLDS - run;
    }
}

bool splits_contiguous(const Examples *examples, const Splits *shuffled, Arena *arena, Splits *out,
                       Error *err)
{
    g_auto(Arena) scratch = {0};
    const Groups *groups = &shuffled->groups;
    size_t rows = examples->features->rows;
    *out = (Splits){SPLIT_CONTIGUOUS, .groups = *groups};
    if (groups->count < MIN_GROUPS ||
        (examples->targets && numbers_are_sorted(examples->targets, rows)))
        return true;

    NeighbourDistances neighbours = {.features = examples->features};
    uint32_t *folds;
    TRY(strata_of(examples, groups, &scratch, &neighbours.strata, err));
    TRY(ARENA_NEW(&scratch, neighbours.first_rows, groups->count, err));
    TRY(ARENA_NEW(&scratch, neighbours.weights, examples->features->width, err));
    for (size_t row = rows; row-- > 0;)
        neighbours.first_rows[group_of(groups, row)] = (uint32_t)row;
    if (!weigh_columns(&neighbours, groups->count))
        return true;

    TRY(ARENA_NEW(&scratch, folds, groups->count, err));
    for (size_t s = 0; s < neighbours.strata.count; s++)
        cut_stratum(&neighbours, s, folds);
    out->count = shuffled->count == 1 ? 1 : FOLDS;
    return splits_set_folds(out, folds, rows, arena, err);
}
