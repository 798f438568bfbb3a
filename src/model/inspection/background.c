#include "background.h"

#include "fitd/algo/sample.h"
#include "fitd/math/sort.h"

enum { MIN_ROWS = 32, MAX_ROWS = 256, MAX_CELLS = 1 << 16, GROUP_ROWS = 8 };

/* The squared distance between two rows, in standard deviations. Unequal levels are as far apart as
 * two values of a number are on average. */
static double distance(const Features *x, size_t a, size_t b)
{
    const Layout *layout = x->layout;
    double sum = 0;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        double gap = (x->numbers[j][a] - x->numbers[j][b]) / layout->moments[j].deviation;
        sum += isfinite(gap) ? gap * gap : 0;
    }
    for (size_t c = 0; c < layout->n_categories; c++)
        sum += 2 * (x->codes[c][a] != x->codes[c][b]);
    return sum;
}

/* Puts the rows in order along their longest axis, roughly. Each pass projects them on the line
 * between two rows, and moves its ends to the quartiles of that order, which outliers cannot sway.
 */
static bool sort_along_axis(const Features *x, uint32_t *rows, size_t count, Error *err)
{
    enum { PASSES = 3, ANCHORS = 4 };
    for (size_t pass = 0; pass < PASSES; pass++) {
        double keys[MAX_ROWS] = {0};
        uint32_t order[MAX_ROWS], before[MAX_ROWS];
        for (size_t anchor = 1; anchor <= ANCHORS; anchor++) {
            size_t low = anchor * count / (3 * ANCHORS), high = count - 1 - low;
            for (size_t i = 0; i < count; i++)
                keys[i] += distance(x, rows[i], rows[low]) - distance(x, rows[i], rows[high]);
        }
        TRY(sort_order(keys, count, order, err));
        memcpy(before, rows, count * sizeof *rows);
        for (size_t i = 0; i < count; i++)
            rows[i] = before[order[i]];
    }
    return true;
}

/* Halves the rows again and again, until each part is one group. */
static bool group_similar_rows(const Features *x, uint32_t *rows, Parts *groups, Error *err)
{
    for (*groups = (Parts){x->rows, 1}; x->rows / groups->count >= 2 * GROUP_ROWS;
         groups->count *= 2)
        for (size_t g = 0; g < groups->count; g++)
            TRY(sort_along_axis(x, rows + part_rows(*groups, g).first, part_rows(*groups, g).count,
                                err));
    return true;
}

/* Draws one row from each equal stretch of the rows' weight. */
static Sample sample_by_weight(const Problem *problem, size_t count, uint32_t *rows)
{
    Rng rng = rng_stream(0, 0);
    const double *weights = problem->weights;
    double total = total_weight(weights, problem->x.rows), passed = 0;
    for (uint32_t i = 0, row = 0; i < count; i++) {
        double position = (i + rng_uniform(&rng)) * total / (double)count;
        while (row + 1 < problem->x.rows && passed + weight_or_one(weights, row) <= position)
            passed += weight_or_one(weights, row++);
        rows[i] = row;
    }
    return (Sample){rows, count};
}

bool background_store(const Problem *problem, Bundle *record, Error *err)
{
    g_auto(Arena) arena = {0};
    const Layout *layout = problem->x.layout;
    size_t columns = layout->n_numbers + layout->n_categories;
    size_t count = MIN(CLAMP(MAX_CELLS / MAX(columns, 1), MIN_ROWS, MAX_ROWS), problem->x.rows);
    uint32_t rows[MAX_ROWS], shuffled[MAX_ROWS], *codes;
    double *numbers;
    Features x;
    Parts groups;
    TRY(sample_features(&problem->x, sample_by_weight(problem, count, rows), &arena, &x, err));
    for (uint32_t i = 0; i < count; i++)
        rows[i] = i;
    TRY(group_similar_rows(&x, rows, &groups, err));

    TRY(BUNDLE_ADD(record, "background.numbers", numbers, layout->n_numbers * count, err));
    TRY(BUNDLE_ADD(record, "background.codes", codes, layout->n_categories * count, err));
    for (size_t j = 0; j < columns; j++) {
        bool is_number = j < layout->n_numbers;
        size_t feature = is_number ? j : layout->level_starts[j - layout->n_numbers];
        Rng rng = rng_stream(0, layout->source_of[feature]); /* a date's parts stay together */
        memcpy(shuffled, rows, count * sizeof *rows);
        for (size_t g = 0; g < groups.count; g++)
            rng_shuffle(&rng, shuffled + part_rows(groups, g).first, part_rows(groups, g).count);
        for (size_t i = 0; i < count; i++) {
            if (is_number)
                *numbers++ = x.numbers[j][shuffled[i]];
            else
                *codes++ = x.codes[j - layout->n_numbers][shuffled[i]];
        }
    }
    return bundle_put_size(record, "background.rows", count, err);
}

bool background_load(const Bundle *record, const Layout *layout, Arena *arena, Features *out,
                     bool *stored, Error *err)
{
    static const double no_number = NAN;
    static const uint32_t no_level = NO_CODE;
    static const uint64_t no_words[MAX_ROWS + 1];
    const double *all_numbers = &no_number, **numbers;
    const uint32_t *all_codes = &no_level, **codes;
    size_t stride = 0;
    *stored = bundle_count(record, "background.rows") > 0;
    if (*stored)
        TRY(bundle_size(record, "background.rows", MAX_ROWS, &stride, err) &&
            bundle_require(stride > 0, "background.rows", err) &&
            BUNDLE_GET(record, "background.numbers", all_numbers, layout->n_numbers * stride,
                       err) &&
            BUNDLE_GET(record, "background.codes", all_codes, layout->n_categories * stride, err));
    TRY(ARENA_NEW(arena, numbers, layout->n_numbers, err) &&
        ARENA_NEW(arena, codes, layout->n_categories, err));

    bool valid = true;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        numbers[j] = all_numbers + j * stride;
        for (size_t row = 0; row < stride; row++)
            valid &= !isinf(numbers[j][row]);
    }
    for (size_t c = 0; c < layout->n_categories; c++) {
        codes[c] = all_codes + c * stride;
        for (size_t row = 0; row < stride; row++)
            valid &= codes[c][row] == NO_CODE || codes[c][row] < layout_levels(layout, c);
    }
    *out = (Features){layout,         MAX(stride, 1), numbers,
                      layout->scales, codes,          {no_words, &no_level, &no_number}};
    return bundle_require(valid, "background.numbers", err);
}
