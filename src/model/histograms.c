#include "histograms.h"

#include "fitd/algo/sample.h"
#include "fitd/base/pool.h"
#include "fitd/math/sort.h"
#include "model/encoder/terms.h"

#include <float.h>

enum {
    OTHER_BIN = VALUE_BINS - 1, /* for rare and unseen levels */
    QUANTILES = 10,
    MIN_BIN_ROWS = 10,
};

#define GOLDEN_RATIO_FRACTION 0.6180339887498949
#define RANGE_MARGIN 1e-6 /* so that a value that was rounded on its way stays within the range */

static size_t common_divisor(size_t a, size_t b)
{
    while (b > 0) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

StridedOrder strided_order_of(size_t rows)
{
    size_t runs = chunks_of(rows, STRIDED_RUN),
           step = (size_t)((double)runs * GOLDEN_RATIO_FRACTION);
    while (step > 1 && common_divisor(runs, step) > 1)
        step++;
    return (StridedOrder){rows, 0, runs, step};
}

size_t histogram_level_bin(const FeatureHistogram *histogram, Text level)
{
    uint32_t bin = dictionary_find(histogram->common, level);
    if (bin == NO_CODE && histogram->seen) {
        uint32_t code = level_index_find(histogram->seen, level);
        if (code != NO_CODE)
            bin = dictionary_find(histogram->common,
                                  dictionary_text(level_index_levels(histogram->seen), code));
    }
    return bin == NO_CODE ? OTHER_BIN : bin;
}

/* How many rows fill a bin. A bin that holds several distinct values is closed before it has twice
 * as many. */
static size_t rows_per_bin(size_t count)
{
    return MAX(count / QUANTILES, MIN(MIN_BIN_ROWS, chunks_of(count, 2)));
}

/* Places edges so that the bins have about equal counts. Equal values are never split, and a common
 * value gets its own bin. The first and last bins are for values outside the training range. */
static void place_edges(const double *sorted, size_t count, double *edges)
{
    size_t bin_rows = rows_per_bin(count), placed = 0;
    double min = sorted[0], max = sorted[count - 1];
    double margin = RANGE_MARGIN * max - RANGE_MARGIN * min;
    edges[placed++] = min - margin;
    for (size_t start = 0, run = 0, end = 0; run < count && placed < EDGES - 1; run = end) {
        while (end < count && sorted[end] == sorted[run])
            end++;
        if (run > start && (run - start >= bin_rows || end - run >= bin_rows)) {
            double middle = sorted[run - 1] / 2 + sorted[run] / 2;
            edges[placed++] = middle > sorted[run - 1] ? middle : sorted[run];
            start = run;
        }
    }
    edges[placed] = nextafter(max + margin, INFINITY);
}

bool histogram_place_edges(const double *values, size_t count, double edges[EDGES], Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *order;
    TRY(ARENA_NEW(&arena, order, count, err) && sort_order(values, count, order, err));
    const double *sorted = arena_gather(&arena, values, sizeof *values, order, count, err);
    TRY(sorted);
    place_edges(sorted, count, edges);
    return true;
}

static bool fit_edges(const Column *column, size_t rows, double *edges, Error *err)
{
    g_auto(Arena) arena = {0};
    double *values;
    size_t count = 0;
    TRY(ARENA_NEW(&arena, values, rows, err));
    for (size_t row = 0; row < rows; row++) {
        if (column->type == COLUMN_NUMBER && !isnan(column->numbers[row]))
            values[count++] = column->numbers[row];
        else if (column->type == COLUMN_TEXT && column->codes[row] != NO_CODE)
            values[count++] = (double)dictionary_text(column->levels, column->codes[row]).length;
    }
    return count == 0 || histogram_place_edges(values, count, edges, err);
}

static const char *levels_name(size_t column, Arena *arena, Error *err)
{
    return arena_printf(arena, err, "histograms.%zu.levels", column);
}

static bool fit_levels(const Column *column, size_t index, Sample sample, Bundle *record,
                       Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = column->levels->count;
    const char *name = levels_name(index, &arena, err);
    Term *levels;
    TRY(name && ARENA_NEW(&arena, levels, count, err));
    for (size_t i = 0; i < sample.count; i++)
        if (column->codes[sample.rows[i]] != NO_CODE)
            levels[column->codes[sample.rows[i]]].rows++;
    size_t seen = 0;
    for (uint32_t code = 0; code < count; code++)
        if (levels[code].rows > 0)
            levels[seen++] = (Term){dictionary_text(column->levels, code).bytes, levels[code].rows};
    size_t kept = terms_keep_commonest(levels, seen, OTHER_BIN, MIN_BIN_ROWS / 2);
    return terms_store(levels, kept, record, name, err);
}

static bool open_levels(const Bundle *record, size_t column, Arena *arena, FeatureHistogram *out,
                        Error *err)
{
    const char *name = levels_name(column, arena, err);
    Names levels;
    TRY(name && names_load(record, name, arena, &out->common, &levels, err));
    return bundle_require(levels.count <= OTHER_BIN, name, err);
}

typedef struct {
    const Table *features;
    Sample sample;
    const Bundle *record; /* has the categories' levels already */
    double *edges;
    uint32_t *counts;
} FeatureHistogramJob;

/* The sample is spread over the whole column, so it is fetched once for both passes. */
static bool keep_sample(Column *column, Sample sample, Arena *arena, Error *err)
{
    if (column->type == COLUMN_NUMBER || column->type == COLUMN_DATE)
        return (column->numbers = arena_gather(arena, column->numbers, sizeof(double), sample.rows,
                                               sample.count, err)) != NULL;
    return (column->codes = arena_gather(arena, column->codes, sizeof(uint32_t), sample.rows,
                                         sample.count, err)) != NULL;
}

static bool fit_column(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const FeatureHistogramJob *job = context;
    Column sampled = job->features->columns[index], *column = &sampled;
    double *edges = job->edges + index * EDGES;
    uint32_t counts[BINS] = {0}; /* a local copy avoids false sharing */
    g_auto(Arena) arena = {0};
    FeatureHistogram histogram = {.edges = edges, .separator = column_tag_separator(column)};
    TRY(keep_sample(column, job->sample, &arena, err));
    for (size_t e = 0; e < EDGES; e++)
        edges[e] = INFINITY;
    if (column->type == COLUMN_CATEGORY)
        TRY(open_levels(job->record, index, &arena, &histogram, err));
    else if (!histogram.separator)
        TRY(fit_edges(column, job->sample.count, edges, err));
    for (size_t i = 0; i < job->sample.count; i++)
        counts[histogram_bin(&histogram, column, i)]++;
    memcpy(job->counts + index * BINS, counts, sizeof counts);
    return true;
}

bool histograms_store(const Table *features, Bundle *record, Error *err)
{
    g_auto(Arena) arena = {0};
    Sample sample = {.count = MIN(features->rows, HISTOGRAM_ROWS)};
    StridedOrder order = strided_order_of(features->rows);
    TRY(ARENA_NEW(&arena, sample.rows, sample.count, err));
    for (size_t i = 0; i < sample.count; i++)
        sample.rows[i] = strided_order_next(&order);

    FeatureHistogramJob job = {.features = features, .sample = sample, .record = record};
    TRY(BUNDLE_ADD(record, "histograms.edges", job.edges, features->width * EDGES, err));
    TRY(BUNDLE_ADD(record, "histograms.counts", job.counts, features->width * BINS, err));
    for (size_t c = 0; c < features->width; c++)
        if (features->columns[c].type == COLUMN_CATEGORY)
            TRY(fit_levels(&features->columns[c], c, sample, record, err));
    return parallel_for(features->width, fit_column, &job, err);
}

bool histograms_load(const Bundle *record, const Encoder *encoder, Arena *arena,
                     const FeatureHistogram **out, Error *err)
{
    const Schema *schema = encoder_schema(encoder);
    size_t width = schema_names(schema).count;
    const double *edges;
    const uint32_t *counts;
    FeatureHistogram *histograms;
    TRY(BUNDLE_GET(record, "histograms.edges", edges, width * EDGES, err));
    TRY(BUNDLE_GET(record, "histograms.counts", counts, width * BINS, err));
    TRY(ARENA_NEW(arena, histograms, width, err));
    for (size_t c = 0; c < width; c++) {
        histograms[c] = (FeatureHistogram){
            .edges = edges + c * EDGES,
            .seen = encoder_levels(encoder, c),
            .separator = column_tag_separator(&schema_headings(schema)->columns[c]),
            .counts = counts + c * BINS};
        TRY(bundle_require(schema_type(schema, c) != COLUMN_BASKET, "schema.types", err));
        if (schema_type(schema, c) == COLUMN_CATEGORY)
            TRY(open_levels(record, c, arena, &histograms[c], err));
    }
    *out = histograms;
    return true;
}

/* A number of few digits near `aim`, from `low` to `high`: a whole one, if there is one. */
static double round_within(double aim, double low, double high)
{
    double coarsest = fmin(fmax(floor(log10(high - low)), 0), DBL_MAX_10_EXP);
    for (int power = (int)coarsest; power > DBL_MIN_10_EXP; power--) {
        double up = pow(10, MAX(power, 0)), down = pow(10, MAX(-power, 0));
        double first = ceil(low / up * down), last = floor(high / up * down);
        if (first <= last)
            return CLAMP(round(aim / up * down), first, last) * up / down + 0.0; /* never -0 */
    }
    return aim;
}

double histogram_typical_number(const FeatureHistogram *histogram, double min, double max)
{
    const uint32_t *counts = histogram->counts;
    size_t total = 0, below = 0, bin = 1; /* no training row is in the first bin or the last */
    for (size_t b = 1; b < EDGES; b++)
        total += counts[b];
    for (; bin < EDGES - 1 && 2 * (below + counts[bin]) < total; bin++)
        below += counts[bin];

    double low = fmax(histogram->edges[bin - 1], min);
    double high = fmin(nextafter(histogram->edges[bin], -INFINITY), max);
    if (total == 0 || !(low < high))
        return fmin(low, max);
    bool one_value = counts[bin] >= 2 * rows_per_bin(total);
    if (one_value && (low == min || high == max))
        return low == min ? min : max;
    double fraction = one_value ? 0.5 : ((double)total / 2 - (double)below) / counts[bin];
    return round_within((1 - fraction) * low + fraction * high, low, high);
}

size_t histogram_common_levels(const FeatureHistogram *histogram, Text out[VALUE_BINS])
{
    uint32_t count = histogram->common->count;
    const uint32_t *rows = histogram->counts;
    for (uint32_t bin = 0; bin < count; bin++) {
        size_t ahead = 0;
        for (uint32_t other = 0; other < count; other++)
            ahead += rows[other] > rows[bin] || (rows[other] == rows[bin] && other < bin);
        out[ahead] = dictionary_text(histogram->common, bin);
    }
    return count;
}
