#include "binning.h"

#include "fitd/base/pool.h"
#include "fitd/math/sort.h"
#include "tree_features.h"

enum { BYTE_BINS = 256 };

typedef struct {
    const Features *x;
    const double *weights;
    size_t max_bins;
    Progress progress;
    BinnedFeature *binned;

    /* The bins and ranges of all the numbers. Each is one allocation, so that it spans few
     * pages. */
    uint32_t *storage;
    BinRange *ranges;
    size_t storage_stride, range_stride;
} BinningJob;

/* The most 32-bit words that one number's bins and coarse bins can need. */
static size_t storage_words(size_t rows, size_t max_bins)
{
    return chunks_of(rows, sizeof(uint32_t)) + (max_bins < BYTE_BINS ? 0 : rows);
}

static size_t max_ranges(size_t rows, size_t max_bins)
{
    return max_bins < rows ? max_bins : MIN(rows, BYTE_BINS);
}

/* A column's values in ascending order, with the missing ones last. */
typedef struct {
    uint32_t *rows;
    double *values;
    size_t n_present, n_distinct;
    const double *weights; /* by row of the table; NULL if all are 1 */
} SortedColumn;

static bool sort_column(const double *numbers, size_t rows, Arena *arena, SortedColumn *out,
                        Error *err)
{
    SortedColumn sorted = {0};
    TRY(ARENA_NEW(arena, sorted.rows, rows, err) && sort_order(numbers, rows, sorted.rows, err));
    TRY(ARENA_NEW(arena, sorted.values, rows, err));
    for (size_t i = 0; i < rows; i++)
        sorted.values[i] = numbers[sorted.rows[i]];
    for (size_t i = 0; i < rows && !isnan(sorted.values[i]); i++, sorted.n_present++)
        sorted.n_distinct += i == 0 || sorted.values[i] != sorted.values[i - 1];
    *out = sorted;
    return true;
}

static size_t end_of_run(const SortedColumn *sorted, size_t at)
{
    double value = sorted->values[at];
    while (at < sorted->n_present && sorted->values[at] == value)
        at++;
    return at;
}

static double weight_between(const SortedColumn *sorted, size_t first, size_t end)
{
    double weight = sorted->weights ? 0 : (double)(end - first);
    for (size_t i = first; sorted->weights && i < end; i++)
        weight += sorted->weights[sorted->rows[i]];
    return weight;
}

/* Finds where the bin that starts at `first` ends, and subtracts its runs of equal values from
 * `runs_left` and its weight from `weight_left`. A bin takes an equal part of the remaining weight.
 * It never divides a run, and never adds a run that would fill a bin alone. */
static size_t end_of_bin(const SortedColumn *sorted, size_t first, size_t bins_left,
                         size_t *runs_left, double *weight_left)
{
    size_t end = end_of_run(sorted, first);
    double weight = weight_between(sorted, first, end);
    for (--*runs_left; *runs_left >= bins_left; --*runs_left) {
        size_t next = end_of_run(sorted, end);
        double run = weight_between(sorted, end, next);
        if (bins_left > 1 && MAX(weight, run) * (double)bins_left >= *weight_left)
            break;
        end = next;
        weight += run;
    }
    *weight_left -= weight;
    return end;
}

/* If `bins32` is NULL, `bytes` receives the bins. Otherwise it receives the coarse bins. */
static inline void set_bins(uint8_t *bytes, uint32_t *bins32, const uint32_t *rows, size_t count,
                            uint32_t bin, size_t coarse_bin)
{
    for (size_t i = 0; i < count; i++) {
        bytes[rows[i]] = (uint8_t)(bins32 ? coarse_bin : bin);
        if (bins32)
            bins32[rows[i]] = bin;
    }
}

static bool bin_number(void *context, size_t j, size_t lane G_GNUC_UNUSED, Error *err)
{
    const BinningJob *job = context;
    const double *numbers = job->x->numbers[j];
    size_t rows = job->x->rows;
    g_auto(Arena) scratch = {0};
    SortedColumn sorted;
    TRY(progress_step(job->progress, j, job->x->layout->n_numbers, err));
    TRY(sort_column(numbers, rows, &scratch, &sorted, err));
    sorted.weights = job->weights;
    double weight_left = weight_between(&sorted, 0, sorted.n_present);

    size_t value_bins = MIN(sorted.n_distinct, job->max_bins), runs_left = sorted.n_distinct;
    bool has_missing = sorted.n_present < rows, fits_byte = value_bins + has_missing <= BYTE_BINS;
    BinRange *ranges =
        fits_byte || value_bins < sorted.n_distinct ? job->ranges + j * job->range_stride : NULL;
    uint32_t *storage = job->storage + j * job->storage_stride, bin = 0;
    uint32_t *bins32 = fits_byte ? NULL : storage + chunks_of(rows, sizeof *storage);
    uint8_t *bytes = (uint8_t *)storage;
    double coarse_bins_per_row =
        (COARSE_BINS - (1 << MAX_COARSE_SHIFT)) / (double)(sorted.n_present + 1);
    for (size_t first = 0, end; first < sorted.n_present; first = end, bin++) {
        end = end_of_bin(&sorted, first, value_bins - bin, &runs_left, &weight_left);
        set_bins(bytes, bins32, sorted.rows + first, end - first, bin,
                 (size_t)((double)first * coarse_bins_per_row));
        if (ranges)
            ranges[bin] = (BinRange){sorted.values[first], sorted.values[end - 1]};
    }
    set_bins(bytes, bins32, sorted.rows + sorted.n_present, rows - sorted.n_present, bin,
             COARSE_BINS - 1);
    job->binned[j] = (BinnedFeature){
        .bins8 = fits_byte ? bytes : NULL,
        .bins32 = bins32,
        .coarse_bins = fits_byte ? NULL : bytes,
        .n_bins = bin + has_missing,
        .missing_bin = has_missing ? bin : NO_CODE,
        .ranges = ranges,
        .numbers = numbers,
    };
    return true;
}

static bool bin_category(const uint32_t *codes, size_t rows, size_t levels, Arena *arena,
                         BinnedFeature *binned, Error *err)
{
    *binned =
        (BinnedFeature){.n_bins = (uint32_t)levels, .missing_bin = NO_CODE, .is_category = true};
    if (levels > BYTE_BINS) {
        TRY(ARENA_NEW(arena, binned->bins32, rows, err));
        memcpy(binned->bins32, codes, rows * sizeof *codes);
        return true;
    }
    uint8_t *bins8;
    TRY(ARENA_NEW(arena, bins8, rows, err));
    for (size_t row = 0; row < rows; row++)
        bins8[row] = (uint8_t)codes[row];
    binned->bins8 = bins8;
    return true;
}

/* A word's bin is its count in the row, capped at 255. */
static bool bin_words(const Features *x, Arena *arena, BinnedFeature *binned, Error *err)
{
    uint8_t *storage;
    BinRange *ranges;
    TRY(ARENA_NEW(arena, storage, saturating_mul(x->layout->n_words, x->rows), err));
    TRY(ARENA_NEW(arena, ranges, BYTE_BINS, err));
    for (size_t bin = 0; bin < BYTE_BINS; bin++)
        ranges[bin] = (BinRange){(double)bin, (double)bin};
    for (size_t word = 0; word < x->layout->n_words; word++)
        binned[word] = (BinnedFeature){.bins8 = storage + word * x->rows,
                                       .n_bins = 1,
                                       .missing_bin = NO_CODE,
                                       .ranges = ranges};
    for (size_t row = 0; row < x->rows; row++) {
        for (size_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++) {
            size_t word = x->words.columns[i];
            uint8_t bin = (uint8_t)fmin(x->words.values[i], BYTE_BINS - 1);
            storage[word * x->rows + row] = bin;
            binned[word].n_bins = MAX(binned[word].n_bins, bin + 1U);
        }
    }
    return true;
}

bool bin_features(const Features *x, const double *weights, size_t max_bins, Progress progress,
                  Arena *arena, const BinnedFeature **out, Error *err)
{
    const Layout *layout = x->layout;
    BinningJob job = {x,
                      weights,
                      max_bins,
                      progress,
                      .storage_stride = storage_words(x->rows, max_bins),
                      .range_stride = max_ranges(x->rows, max_bins)};
    TRY(ARENA_NEW(arena, job.binned, tree_feature_count(layout), err));
    TRY(ARENA_NEW(arena, job.storage, layout->n_numbers * job.storage_stride, err));
    TRY(ARENA_NEW(arena, job.ranges, layout->n_numbers * job.range_stride, err));
    TRY(parallel_for(layout->n_numbers, bin_number, &job, err));

    BinnedFeature *next = job.binned + layout->n_numbers;
    for (size_t c = 0; c < layout->n_categories; c++)
        TRY(bin_category(x->codes[c], x->rows, layout_levels(layout, c), arena, next++, err));
    if (layout->n_words > 0)
        TRY(bin_words(x, arena, next, err));
    *out = job.binned;
    return true;
}

typedef struct {
    const BinnedFeature *binned;
    const uint32_t *from;
    size_t rows;
    uint32_t *spare; /* `rows` for each lane */
} ReorderJob;

static inline void reorder(void *items, size_t size, const uint32_t *from, size_t rows, void *spare)
{
    if (!items)
        return;
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)spare + row * size, (const char *)items + from[row] * size, size);
    memcpy(items, spare, rows * size);
}

static bool reorder_feature(void *context, size_t feature, size_t lane, Error *err G_GNUC_UNUSED)
{
    const ReorderJob *job = context;
    const BinnedFeature *binned = &job->binned[feature];
    uint32_t *spare = job->spare + lane * job->rows;
    reorder(binned->bins8, sizeof *binned->bins8, job->from, job->rows, spare);
    reorder(binned->bins32, sizeof *binned->bins32, job->from, job->rows, spare);
    reorder(binned->coarse_bins, sizeof *binned->coarse_bins, job->from, job->rows, spare);
    return true;
}

bool binned_features_reorder(const BinnedFeature *binned, size_t n_features, const uint32_t *from,
                             size_t rows, Error *err)
{
    g_auto(Arena) arena = {0};
    ReorderJob job = {binned, from, rows, NULL};
    return ARENA_NEW(&arena, job.spare, parallel_lanes() * rows, err) &&
           parallel_for(n_features, reorder_feature, &job, err);
}

double binned_features_bytes(const Features *x, size_t max_bins)
{
    enum { SORT_ROW_BYTES = 20, SORT_FIXED_BYTES = 16 << 10 };
    const Layout *layout = x->layout;
    double rows = (double)x->rows;
    size_t number = storage_words(x->rows, max_bins) * sizeof(uint32_t) +
                    max_ranges(x->rows, max_bins) * sizeof(BinRange);
    size_t row = layout->n_words;
    for (size_t c = 0; c < layout->n_categories; c++)
        row += layout_levels(layout, c) > BYTE_BINS ? sizeof(uint32_t) : 1;
    return (double)layout->n_numbers * (double)number + (double)row * rows +
           (double)tree_feature_count(layout) * sizeof(BinnedFeature) +
           (double)MIN(parallel_lanes(), layout->n_numbers) *
               (SORT_ROW_BYTES * rows + SORT_FIXED_BYTES);
}
