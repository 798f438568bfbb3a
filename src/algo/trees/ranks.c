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

    /* Room for the numbers, in one piece so that it lies in few pages. */
    uint32_t *codes;
    Bin *bins;
    size_t code_stride, bin_stride;
} Ranking;

/* Enough for one number, whatever its values. */
static size_t code_words(size_t rows, size_t max_bins)
{
    return chunks_of(rows, sizeof(uint32_t)) + (max_bins < NARROW_CODES ? 0 : rows);
}

static size_t most_bins(size_t rows, size_t max_bins)
{
    return max_bins < rows ? max_bins : MIN(rows, NARROW_CODES);
}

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

/* `wide` is NULL for narrow codes. Otherwise the bytes are bands. */
static inline void set_codes(uint8_t *bytes, uint32_t *wide, const uint32_t *rows, size_t count,
                             uint32_t code, size_t band)
{
    for (size_t i = 0; i < count; i++) {
        bytes[rows[i]] = (uint8_t)(wide ? band : code);
        if (wide)
            wide[rows[i]] = code;
    }
}

static bool rank_number(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const Ranking *ranking = context;
    const double *numbers = ranking->x->numbers[j];
    size_t rows = ranking->x->rows;
    g_auto(Arena) scratch = {0};
    Sorted sorted;
    TRY(progress_step(ranking->progress, j, ranking->x->layout->n_numbers, err));
    TRY(sort_column(numbers, rows, &scratch, &sorted, err));

    size_t most = MIN(sorted.distinct, ranking->max_bins), runs_left = sorted.distinct;
    bool has_gaps = sorted.present < rows, narrow = most + has_gaps <= NARROW_CODES;
    Bin *bins = narrow || most < sorted.distinct ? ranking->bins + j * ranking->bin_stride : NULL;
    uint32_t *room = ranking->codes + j * ranking->code_stride, code = 0;
    uint32_t *wide = narrow ? NULL : room + chunks_of(rows, sizeof *room);
    uint8_t *bytes = (uint8_t *)room;
    double bands_per_row = (BANDS - (1 << MAX_BAND_SHIFT)) / (double)(sorted.present + 1);
    for (size_t first = 0, end; first < sorted.present; first = end, code++) {
        end = end_of_bin(&sorted, first, most - code, &runs_left);
        set_codes(bytes, wide, sorted.rows + first, end - first, code,
                  (size_t)((double)first * bands_per_row));
        if (bins)
            bins[code] = (Bin){sorted.values[first], sorted.values[end - 1]};
    }
    set_codes(bytes, wide, sorted.rows + sorted.present, rows - sorted.present, code, BANDS - 1);
    ranking->ranks[j] = (Ranks){
        .narrow = narrow ? bytes : NULL,
        .wide = wide,
        .bands = narrow ? NULL : bytes,
        .n_codes = code + has_gaps,
        .missing = has_gaps ? code : NO_CODE,
        .bins = bins,
        .numbers = numbers,
    };
    return true;
}

static bool rank_levels(const uint32_t *codes, size_t rows, size_t levels, Arena *arena,
                        Ranks *ranks, Error *err)
{
    *ranks = (Ranks){.n_codes = (uint32_t)levels, .missing = NO_CODE, .is_category = true};
    if (levels > NARROW_CODES) {
        TRY(ARENA_NEW(arena, ranks->wide, rows, err));
        memcpy(ranks->wide, codes, rows * sizeof *codes);
        return true;
    }
    uint8_t *narrow;
    TRY(ARENA_NEW(arena, narrow, rows, err));
    for (size_t row = 0; row < rows; row++)
        narrow[row] = (uint8_t)codes[row];
    ranks->narrow = narrow;
    return true;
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
    const Layout *layout = x->layout;
    Ranking ranking = {x, max_bins, progress, .code_stride = code_words(x->rows, max_bins),
                       .bin_stride = most_bins(x->rows, max_bins)};
    TRY(ARENA_NEW(arena, ranking.ranks, attribute_count(layout), err));
    TRY(ARENA_NEW(arena, ranking.codes, layout->n_numbers * ranking.code_stride, err));
    TRY(ARENA_NEW(arena, ranking.bins, layout->n_numbers * ranking.bin_stride, err));
    TRY(parallel_for(layout->n_numbers, rank_number, &ranking, err));

    Ranks *next = ranking.ranks + layout->n_numbers;
    for (size_t c = 0; c < layout->n_categories; c++)
        TRY(rank_levels(x->codes[c], x->rows, layout_levels(layout, c), arena, next++, err));
    if (layout->n_words > 0)
        TRY(rank_words(x, arena, next, err));
    *out = ranking.ranks;
    return true;
}

typedef struct {
    const Ranks *ranks;
    const uint32_t *from;
    size_t rows;
    uint32_t *spare; /* `rows` for each lane */
} Reordering;

static inline void reorder(void *items, size_t size, const uint32_t *from, size_t rows, void *spare)
{
    if (!items)
        return;
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)spare + row * size, (const char *)items + from[row] * size, size);
    memcpy(items, spare, rows * size);
}

static bool reorder_attribute(void *context, size_t attribute, size_t lane,
                              Error *err G_GNUC_UNUSED)
{
    const Reordering *work = context;
    const Ranks *ranks = &work->ranks[attribute];
    uint32_t *spare = work->spare + lane * work->rows;
    reorder(ranks->narrow, sizeof *ranks->narrow, work->from, work->rows, spare);
    reorder(ranks->wide, sizeof *ranks->wide, work->from, work->rows, spare);
    reorder(ranks->bands, sizeof *ranks->bands, work->from, work->rows, spare);
    return true;
}

bool ranks_reorder(const Ranks *ranks, size_t n_attributes, const uint32_t *from, size_t rows,
                   Error *err)
{
    g_auto(Arena) arena = {0};
    Reordering work = {ranks, from, rows, NULL};
    return ARENA_NEW(&arena, work.spare, parallel_lanes() * rows, err) &&
           parallel_for(n_attributes, reorder_attribute, &work, err);
}

double ranks_bytes(const Features *x, size_t max_bins)
{
    enum { SORT_ROW_BYTES = 20, SORT_FIXED_BYTES = 16 << 10 };
    const Layout *layout = x->layout;
    double rows = (double)x->rows;
    size_t number = code_words(x->rows, max_bins) * sizeof(uint32_t) +
                    most_bins(x->rows, max_bins) * sizeof(Bin);
    size_t row = layout->n_words;
    for (size_t c = 0; c < layout->n_categories; c++)
        row += layout_levels(layout, c) > NARROW_CODES ? sizeof(uint32_t) : 1;
    return (double)layout->n_numbers * (double)number + (double)row * rows +
           (double)attribute_count(layout) * sizeof(Ranks) +
           (double)MIN(parallel_lanes(), layout->n_numbers) *
               (SORT_ROW_BYTES * rows + SORT_FIXED_BYTES);
}
