#include "binned_table.h"

#include "algo/trees/binning.h"
#include "algo/trees/tree_features.h"
#include "fitd/base/pool.h"
#include "target_encoding.h"

#include <float.h>

enum { CHUNK_ROWS = 4096 };

static bool can_split(const BinnedFeature *feature)
{
    return feature->n_bins > 1 && !(feature->is_category && feature->n_bins > MAX_SPLIT_LEVELS);
}

/* Each lies half way between two bins. The last parts the values from the missing ones. */
static bool find_thresholds(const BinRange *ranges, size_t n_bins, Arena *arena, const double **out,
                            Error *err)
{
    double *thresholds;
    TRY(ARENA_NEW(arena, thresholds, n_bins, err));
    for (size_t bin = 0; bin + 1 < n_bins; bin++) {
        double middle = ranges[bin].high / 2 + ranges[bin + 1].low / 2;
        thresholds[bin] = middle < ranges[bin + 1].low ? middle : ranges[bin].high;
    }
    thresholds[n_bins - 1] = DBL_MAX;
    *out = thresholds;
    return true;
}

static uint8_t bin_of_number(const BinnedColumn *column, double value)
{
    if (isnan(value))
        return column->has_missing ? (uint8_t)column->n_bins : UNSEEN_BIN;
    size_t low = 0;
    for (size_t count = column->n_bins; count > 1; count -= count / 2)
        low += column->thresholds[low + count / 2 - 1] < value ? count / 2 : 0;
    return (uint8_t)low;
}

static double word_count(const Features *x, size_t row, size_t word)
{
    for (size_t i = x->words.starts[row]; i < x->words.starts[row + 1]; i++)
        if (x->words.columns[i] == word)
            return x->words.values[i];
    return 0;
}

static void bin_held_out(const BinnedColumn *column, const Features *x, uint8_t *bins)
{
    size_t numbers = x->layout->n_numbers, first_word = numbers + x->layout->n_categories;
    for (size_t row = 0; row < x->rows; row++) {
        if (column->is_category)
            bins[row] = (uint8_t)MIN(x->codes[column->index - numbers][row], UNSEEN_BIN);
        else if (column->index < numbers)
            bins[row] = bin_of_number(column, x->numbers[column->index][row]);
        else
            bins[row] = bin_of_number(column, word_count(x, row, column->index - first_word));
    }
}

static bool make_column(const BinnedFeature *feature, size_t index, const BinnedTable *table,
                        const Features *held_out, Arena *arena, BinnedColumn *out, Error *err)
{
    bool has_missing = feature->missing_bin != NO_CODE;
    uint8_t *bins;
    TRY(ARENA_NEW(arena, bins, table->rows, err));
    *out = (BinnedColumn){(uint32_t)index, feature->n_bins - has_missing, has_missing,
                          feature->is_category, .bins = bins};
    if (!feature->is_category)
        TRY(find_thresholds(feature->ranges, out->n_bins, arena, &out->thresholds, err));
    memcpy(bins, feature->bins8, table->training_rows);
    if (held_out)
        bin_held_out(out, held_out, bins + table->training_rows);
    return true;
}

typedef struct {
    const BinnedTable *table;
    uint8_t *by_row;
} BinTransposeJob;

static bool transpose_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                            Error *err G_GNUC_UNUSED)
{
    const BinTransposeJob *job = context;
    const BinnedTable *table = job->table;
    Rows rows = rows_chunk(table->training_rows, CHUNK_ROWS, index);
    size_t stride = table->matrix.stride;
    for (size_t c = 0; c < table->n_columns; c++) {
        const uint8_t *from = table->columns[c].bins + rows.first;
        uint8_t *to = job->by_row + rows.first * stride + c;
        for (size_t i = 0; i < rows.count; i++)
            to[i * stride] = from[i];
    }
    return true;
}

static bool make_matrix(BinnedTable *table, Arena *arena, Error *err)
{
    size_t stride = chunks_of(MAX(table->n_columns, 1), FEATURE_BLOCK) * FEATURE_BLOCK;
    BinTransposeJob job = {.table = table};
    uint32_t *offsets;
    TRY(ARENA_NEW(arena, offsets, stride, err));
    TRY(ARENA_NEW(arena, job.by_row, table->training_rows * stride, err));
    for (size_t c = 0; c < stride; c++) {
        const BinnedColumn *column = &table->columns[MIN(c, table->n_columns)];
        offsets[c] = (uint32_t)table->histogram_size;
        table->histogram_size += c < table->n_columns ? column->n_bins + column->has_missing : 1;
    }
    table->matrix = (BinMatrix){job.by_row, stride, offsets};
    return parallel_for(chunks_of(table->training_rows, CHUNK_ROWS), transpose_chunk, &job, err);
}

static int compare_by_name(const void *left, const void *right, void *layout)
{
    const char *const *names = ((const Layout *)layout)->names.items;
    const BinnedColumn *a = left, *b = right;
    return strcmp(names[tree_feature_column(layout, a->index)],
                  names[tree_feature_column(layout, b->index)]);
}

bool binned_table_new(const Features *x, const double *weights, const Features *held_out,
                      size_t max_bins, Progress progress, Arena *arena, BinnedTable *out,
                      Error *err)
{
    g_auto(Arena) scratch = {0};
    size_t n_features = tree_feature_count(x->layout);
    const BinnedFeature *features;
    BinnedColumn *columns;
    TRY(bin_features(x, weights, max_bins, progress, &scratch, &features, err));
    TRY(ARENA_NEW(arena, columns, n_features, err));

    BinnedTable table = {x->rows, x->rows + (held_out ? held_out->rows : 0), .columns = columns};
    for (size_t index = 0; index < n_features; index++)
        if (can_split(&features[index]))
            TRY(progress_check(progress, err) &&
                make_column(&features[index], index, &table, held_out, arena,
                            &columns[table.n_columns++], err));
    arena_clear(&scratch);
    qsort_r(columns, table.n_columns, sizeof *columns, compare_by_name, (void *)x->layout);
    TRY(make_matrix(&table, arena, err));
    *out = table;
    return true;
}
