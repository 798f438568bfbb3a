#include "ranks.h"

#include "attributes.h"
#include "fitd/base/pool.h"
#include "fitd/math/sort.h"

enum { NARROW_CODES = 256 };

typedef struct {
    const Features *x;
    size_t max_bins;
    Progress progress;
    Ranks *ranks;
} Ranking;

/* A column in rising order, the missing last. */
typedef struct {
    uint32_t *rows;
    double *values;
    size_t present, distinct;
} Sorted;

static bool sort_column(const double *numbers, size_t rows, Arena *arena, Sorted *out, Error *err)
{
    Sorted sorted = {0};
    TRY(ARENA_NEW(arena, sorted.rows, rows, err) && sort_order(numbers, rows, sorted.rows, err));
    TRY(ARENA_NEW(arena, sorted.values, rows, err));
    for (size_t i = 0; i < rows; i++)
        sorted.values[i] = numbers[sorted.rows[i]];
    for (size_t i = 0; i < rows && !isnan(sorted.values[i]); i++, sorted.present++)
        sorted.distinct += i == 0 || sorted.values[i] != sorted.values[i - 1];
    *out = sorted;
    return true;
}

static size_t end_of_run(const Sorted *sorted, size_t at)
{
    double value = sorted->values[at];
    while (at < sorted->present && sorted->values[at] == value)
        at++;
    return at;
}

/* A bin takes its share of the rows that are left, but never part of a run of equal values, nor a
 * second run that would fill a bin alone. `runs_left` counts down. */
static size_t end_of_bin(const Sorted *sorted, size_t first, size_t bins_left, size_t *runs_left)
{
    size_t end = end_of_run(sorted, first);
    for (--*runs_left; *runs_left >= bins_left; --*runs_left) {
        size_t next = end_of_run(sorted, end), rest = sorted->present - first;
        if (MAX(end - first, next - end) * bins_left >= rest)
            break;
        end = next;
    }
    return end;
}

static void set_codes(const Ranks *ranks, void *codes, const uint32_t *rows, size_t count,
                      uint32_t code)
{
    for (size_t i = 0; i < count; i++) {
        if (ranks->narrow)
            ((uint8_t *)codes)[rows[i]] = (uint8_t)code;
        else
            ((uint32_t *)codes)[rows[i]] = code;
    }
}

static bool rank_numbers(const double *numbers, size_t rows, size_t max_bins, Ranks *ranks,
                         Error *err)
{
    g_auto(Arena) scratch = {0};
    Sorted sorted;
    TRY(sort_column(numbers, rows, &scratch, &sorted, err));

    size_t most = MIN(sorted.distinct, max_bins), runs_left = sorted.distinct;
    bool has_gaps = sorted.present < rows, narrow = most + has_gaps <= NARROW_CODES;
    size_t n_bins = narrow || most < sorted.distinct ? most : 0;
    TRY(buffer_reserve(&ranks->memory,
                       n_bins * sizeof(Bin) + rows * (narrow ? 1 : sizeof(uint32_t)), err));
    Bin *bins = (Bin *)ranks->memory.bytes;
    void *codes = bins + n_bins;
    ranks->narrow = narrow ? codes : NULL;
    ranks->wide = narrow ? NULL : codes;
    ranks->bins = n_bins > 0 ? bins : NULL;
    ranks->numbers = numbers;

    uint32_t code = 0;
    for (size_t first = 0, end; first < sorted.present; first = end, code++) {
        end = end_of_bin(&sorted, first, most - code, &runs_left);
        set_codes(ranks, codes, sorted.rows + first, end - first, code);
        if (n_bins > 0)
            bins[code] = (Bin){sorted.values[first], sorted.values[end - 1]};
    }
    set_codes(ranks, codes, sorted.rows + sorted.present, rows - sorted.present, code);
    ranks->missing = has_gaps ? code : NO_CODE;
    ranks->n_codes = code + has_gaps;
    return true;
}

static bool rank_levels(const uint32_t *codes, size_t rows, size_t levels, Ranks *ranks, Error *err)
{
    *ranks = (Ranks){.n_codes = (uint32_t)levels, .missing = NO_CODE, .is_category = true};
    if (levels > NARROW_CODES) {
        ranks->wide = codes;
        return true;
    }
    TRY(buffer_reserve(&ranks->memory, rows, err));
    uint8_t *narrow = (uint8_t *)ranks->memory.bytes;
    for (size_t row = 0; row < rows; row++)
        narrow[row] = (uint8_t)codes[row];
    ranks->narrow = narrow;
    return true;
}

static bool rank_column(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Ranking *ranking = context;
    const Features *x = ranking->x;
    Ranks *ranks = &ranking->ranks[index];
    TRY(progress_step(ranking->progress, index, attribute_count(x->layout), err));
    if (index < x->layout->n_numbers)
        return rank_numbers(x->numbers[index], x->rows, ranking->max_bins, ranks, err);
    size_t category = index - x->layout->n_numbers;
    return rank_levels(x->codes[category], x->rows, layout_levels(x->layout, category), ranks, err);
}

/* A word's count is its code, up to the last that a byte can hold. */
static bool rank_words(const Features *x, Arena *arena, Ranks *ranks, Error *err)
{
    uint8_t *codes;
    Bin *bins;
    TRY(ARENA_NEW(arena, codes, size_times(x->layout->n_words, x->rows), err));
    TRY(ARENA_NEW(arena, bins, NARROW_CODES, err));
    for (size_t code = 0; code < NARROW_CODES; code++)
        bins[code] = (Bin){(double)code, (double)code};
    for (size_t word = 0; word < x->layout->n_words; word++)
        ranks[word] = (Ranks){
            .narrow = codes + word * x->rows, .n_codes = 1, .missing = NO_CODE, .bins = bins};
    for (size_t row = 0; row < x->rows; row++) {
        for (size_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++) {
            size_t word = x->words.columns[i];
            uint8_t code = (uint8_t)fmin(x->words.values[i], NARROW_CODES - 1);
            codes[word * x->rows + row] = code;
            ranks[word].n_codes = MAX(ranks[word].n_codes, code + 1U);
        }
    }
    return true;
}

bool ranks_new(const Features *x, size_t max_bins, Progress progress, Arena *arena,
               const Ranks **out, Error *err)
{
    size_t dense = x->layout->n_numbers + x->layout->n_categories;
    Ranking ranking = {x, max_bins, progress, NULL};
    TRY(ARENA_NEW(arena, ranking.ranks, attribute_count(x->layout), err));
    for (size_t i = 0; i < dense; i++)
        arena_adopt(arena, &ranking.ranks[i].memory, (GDestroyNotify)buffer_clear);
    TRY(parallel_for(dense, rank_column, &ranking, err));
    if (x->layout->n_words > 0)
        TRY(rank_words(x, arena, ranking.ranks + dense, err));
    *out = ranking.ranks;
    return true;
}

double ranks_bytes(const Features *x, size_t max_bins)
{
    enum { SORT_ROW_BYTES = 24, SORT_FIXED_BYTES = 64 << 10, LEAST_BUFFER = 512 };
    const Layout *layout = x->layout;
    double rows = (double)x->rows;
    double bins = (double)MIN(x->rows, max_bins < x->rows ? max_bins : NARROW_CODES);
    double number = rows * (max_bins < NARROW_CODES ? 1 : sizeof(uint32_t)) + bins * sizeof(Bin);
    return (double)layout->n_numbers * number +
           (double)(layout->n_categories + layout->n_words) * rows +
           (double)attribute_count(layout) * (sizeof(Ranks) + LEAST_BUFFER) +
           (double)MIN(parallel_lanes(), layout->n_numbers) *
               (SORT_ROW_BYTES * rows + SORT_FIXED_BYTES);
}
