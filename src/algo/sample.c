#include "fitd/algo/sample.h"

bool sample_evenly(size_t total, size_t max_rows, Arena *arena, Sample *out, Error *err)
{
    Sample sample = {.count = MIN(total, max_rows)};
    Rng rng = rng_stream(0, 0);
    TRY(ARENA_NEW(arena, sample.rows, sample.count, err));
    for (size_t i = 0; i < sample.count; i++) {
        size_t first = i * total / sample.count, end = (i + 1) * total / sample.count;
        sample.rows[i] = (uint32_t)(first + rng_below(&rng, end - first));
    }
    *out = sample;
    return true;
}

/* Selection sampling (Knuth's algorithm S). */
bool sample_at_random(size_t total, size_t max_rows, Rng rng, Arena *arena, Sample *out, Error *err)
{
    Sample sample = {.count = MIN(total, max_rows)};
    TRY(ARENA_NEW(arena, sample.rows, sample.count, err));
    for (size_t row = 0, drawn = 0; drawn < sample.count; row++)
        if (rng_below(&rng, total - row) < sample.count - drawn)
            sample.rows[drawn++] = (uint32_t)row;
    *out = sample;
    return true;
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

bool sample_features(const Features *x, Sample sample, Arena *arena, Features *out, Error *err)
{
    const Layout *layout = x->layout;
    const uint32_t *rows = sample.rows;
    size_t count = sample.count;
    const double **numbers;
    const uint32_t **codes;
    Sparse words = {0};
    TRY(ARENA_NEW(arena, numbers, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, codes, layout->n_categories, err));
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

static bool replace_words(const Features *x, size_t source, const Features *donors,
                          const uint32_t *donor_rows, Arena *arena, Sparse *out, Error *err)
{
    const uint32_t *source_of = x->layout->source_of + layout_first_word(x->layout);
    size_t capacity = features_word_entries(x), count = 0;
    for (size_t row = 0; row < x->rows; row++)
        capacity +=
            donors->words.starts[donor_rows[row] + 1] - donors->words.starts[donor_rows[row]];
    uint64_t *starts;
    uint32_t *columns;
    double *values;
    TRY(ARENA_NEW(arena, starts, x->rows + 1, err));
    TRY(ARENA_NEW(arena, columns, capacity, err) && ARENA_NEW(arena, values, capacity, err));
    for (size_t row = 0; row < x->rows; starts[++row] = count) {
        for (int side = -1; side <= 1;
             side++) { /* the columns before, the source, and those after */
            const Sparse *words = side == 0 ? &donors->words : &x->words;
            size_t from = side == 0 ? donor_rows[row] : row;
            for (size_t i = words->starts[from]; i < words->starts[from + 1]; i++) {
                size_t own = source_of[words->columns[i]];
                if ((own > source) - (own < source) != side)
                    continue;
                columns[count] = words->columns[i];
                values[count++] = words->values[i];
            }
        }
    }
    *out = (Sparse){starts, columns, values};
    return true;
}

bool features_replace_column(const Features *x, size_t source, const Features *donors,
                             const uint32_t *donor_rows, Arena *arena, Features *out, Error *err)
{
    const Layout *layout = x->layout;
    const double **numbers;
    const uint32_t **codes;
    TRY(ARENA_NEW(arena, numbers, layout->n_numbers, err));
    TRY(ARENA_NEW(arena, codes, layout->n_categories, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        TRY(numbers[j] = layout->source_of[j] != source
                             ? x->numbers[j]
                             : arena_gather(arena, donors->numbers[j], sizeof(double), donor_rows,
                                            x->rows, err));
    for (size_t c = 0; c < layout->n_categories; c++)
        TRY(codes[c] = layout->source_of[layout->level_starts[c]] != source
                           ? x->codes[c]
                           : arena_gather(arena, donors->codes[c], sizeof(uint32_t), donor_rows,
                                          x->rows, err));
    *out = (Features){layout, x->rows, numbers, x->scales, codes, x->words};
    return layout->n_words == 0 ||
           replace_words(x, source, donors, donor_rows, arena, &out->words, err);
}
