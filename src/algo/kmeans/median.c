#include "median.h"

#include "fitd/math/rng.h"
#include "fitd/math/sort.h"

#include <math.h>
#include <string.h>

/* Moves the values below the limit to the front, with no branch to mispredict, and counts them. */
static size_t partition_below(double *values, size_t count, double limit)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[below];
        values[below] = value;
        below += value < limit;
    }
    return below;
}

/* Hoare's selection. It leaves the `rank` smallest values in front of the one that it returns. */
static double select_rank(double *values, size_t count, size_t rank)
{
    Rng rng = rng_stream(0, 0);
    for (;;) {
        double pivot = values[rng_below(&rng, count)];
        size_t below = partition_below(values, count, pivot);
        if (rank < below) {
            count = below;
            continue;
        }
        if (below == 0) {
            below = partition_below(values, count, nextafter(pivot, INFINITY));
            if (rank < below || below == 0)
                return pivot;
        }
        values += below;
        count -= below;
        rank -= below;
    }
}

double median_of(double *values, size_t count)
{
    double upper = select_rank(values, count, count / 2);
    if (count % 2 == 1)
        return upper;
    double lower = values[0];
    for (size_t i = 1; i < count / 2; i++)
        lower = MAX(lower, values[i]);
    return (lower + upper) / 2;
}

/* The rows of one cluster. */
typedef struct {
    const uint32_t *rows;
    size_t count;
    double *values;        /* scratch, one for each row */
    const double *weights; /* one for each row; NULL if all are 1 */
    uint32_t *order;       /* scratch, if there are weights */
    double half;           /* of their total weight */
} ClusterRows;

/* Finds the value at which the running weight passes half. If it reaches exactly half, the median
 * is halfway to the next value, as it is for an even count. */
static bool median_of_values(const ClusterRows *members, double *out, Error *err)
{
    const double *values = members->values;
    const uint32_t *order = members->order;
    if (!members->weights) {
        *out = median_of(members->values, members->count);
        return true;
    }
    TRY(sort_order(values, members->count, members->order, err));
    size_t at = 0, last = members->count - 1;
    double reached = members->weights[order[0]];
    while (reached < members->half && at < last)
        reached += members->weights[order[++at]];
    *out = (values[order[at]] + values[order[at + (reached == members->half && at < last)]]) / 2;
    return true;
}

static double word_value(const Sparse *words, size_t row, size_t word)
{
    for (size_t e = words->starts[row]; e < words->starts[row + 1]; e++)
        if (words->columns[e] == word)
            return words->values[e];
    return 0;
}

static void level_medians(const Features *x, size_t category, const ClusterRows *members,
                          double *levels)
{
    const uint32_t *rows = members->rows;
    for (size_t i = 0; i < members->count; i++)
        if (x->codes[category][rows[i]] != NO_CODE)
            levels[x->codes[category][rows[i]]] += weight_or_one(members->weights, i);
    double half = members->half;
    for (size_t level = 0; level < layout_levels(x->layout, category); level++)
        levels[level] = levels[level] > half ? 1 : levels[level] == half ? 0.5 : 0;
}

/* Only the few words that half of the rows use can have a median other than 0. */
static bool word_medians(const Features *x, const ClusterRows *members, double *words, Error *err)
{
    const uint32_t *rows = members->rows;
    size_t count = members->count;
    for (size_t i = 0; i < count; i++)
        for (size_t e = x->words.starts[rows[i]]; e < x->words.starts[rows[i] + 1]; e++)
            words[x->words.columns[e]] += weight_or_one(members->weights, i);
    for (size_t word = 0; word < x->layout->n_words; word++) {
        bool common = words[word] >= members->half;
        for (size_t i = 0; common && i < count; i++)
            members->values[i] = word_value(&x->words, rows[i], word);
        words[word] = 0;
        TRY(!common || median_of_values(members, &words[word], err));
    }
    return true;
}

bool median_centre(const Scan *scan, const uint32_t *rows, size_t count, double *scratch,
                   double *centre, Error *err)
{
    const MetricSpace *space = scan->space;
    const Features *x = scan->x;
    const Layout *layout = x->layout;
    g_auto(Arena) arena = {0};
    ClusterRows members = {rows, count, .values = scratch};
    if (scan->weights) {
        TRY(members.weights =
                arena_gather(&arena, scan->weights, sizeof(double), rows, count, err));
        TRY(ARENA_NEW(&arena, members.order, count, err));
    }
    members.half = total_weight(members.weights, count) / 2;
    for (size_t j = 0; j < layout->n_numbers; j++) {
        TRY(progress_check(scan->progress, err));
        for (size_t i = 0; i < count; i++)
            scratch[i] = x->numbers[j][rows[i]];
        dense_kernels()->affine(scratch, count, x->scales[j], scratch);
        for (size_t i = 0; space->magnifier != 1 && i < count; i++)
            scratch[i] *= space->magnifier;
        TRY(median_of_values(&members, &centre[j], err));
    }

    memset(centre + layout->n_numbers, 0, (layout->width - layout->n_numbers) * sizeof *centre);
    for (size_t c = 0; c < layout->n_categories; c++)
        level_medians(x, c, &members, centre + layout->level_starts[c]);
    if (layout->n_words > 0)
        TRY(word_medians(x, &members, centre + layout_first_word(layout), err));
    for (size_t j = layout->n_numbers; j < layout->width; j++)
        centre[j] *= space->magnifier;
    return true;
}
