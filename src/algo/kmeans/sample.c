#include "sample.h"

#include "sweep.h"

/* Selection sampling (Knuth's algorithm S). */
void sample_draw(Rng rng, size_t total, size_t count, uint32_t *rows)
{
    for (size_t row = 0, drawn = 0; drawn < count; row++)
        if (rng_below(&rng, total - row) < count - drawn)
            rows[drawn++] = (uint32_t)row;
}

size_t sample_bytes(const Features *x, size_t count)
{
    size_t entries = MIN(count * most_entries(x, (Rows){0, x->rows}), count_entries(x));
    return count * (x->layout->n_numbers + 2) * sizeof(double) +
           entries * (sizeof(double) + sizeof(uint32_t));
}

static bool copy_words(const Sparse *words, const uint32_t *rows, size_t count, Arena *arena,
                       Sparse *out, Error *err)
{
    uint64_t *starts;
    uint32_t *columns;
    double *values;
    TRY(ARENA_NEW(arena, starts, count + 1, err));
    for (size_t i = 0; i < count; i++)
        starts[i + 1] = starts[i] + words->starts[rows[i] + 1] - words->starts[rows[i]];
    TRY(ARENA_NEW(arena, columns, starts[count], err));
    TRY(ARENA_NEW(arena, values, starts[count], err));
    for (size_t i = 0; i < count; i++) {
        for (size_t to = starts[i], from = words->starts[rows[i]]; to < starts[i + 1]; to++) {
            columns[to] = words->columns[from];
            values[to] = words->values[from++];
        }
    }
    *out = (Sparse){starts, columns, values};
    return true;
}

bool sample_copy(const Features *x, Rng rng, size_t count, Arena *arena, Features *out, Error *err)
{
    const Layout *layout = x->layout;
    uint32_t *rows;
    const double **numbers;
    const uint32_t **codes;
    Sparse words = {0};
    TRY(ARENA_NEW(arena, rows, count, err));
    TRY(ARENA_NEW(arena, numbers, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, codes, layout->n_categories, err));
    sample_draw(rng, x->rows, count, rows);
    for (size_t j = 0; j < layout->n_numbers; j++) {
        numbers[j] = arena_gather(arena, x->numbers[j], sizeof(double), rows, count, err);
        TRY(numbers[j]);
    }
    for (size_t c = 0; c < layout->n_categories; c++) {
        codes[c] = arena_gather(arena, x->codes[c], sizeof(uint32_t), rows, count, err);
        TRY(codes[c]);
    }
    TRY(layout->n_words == 0 || copy_words(&x->words, rows, count, arena, &words, err));
    *out = (Features){layout, count, numbers, x->scales, codes, words};
    return true;
}
