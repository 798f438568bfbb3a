/* Learns an encoder's arrays from the training rows. */
#include "private.h"

#include "fitd/base/pool.h"
#include "model/baskets/baskets.h"
#include "model/examples/roles.h"

typedef struct {
    uint32_t *kinds, *sources; /* each part's PartKind, and the table's column that it comes from */
    Column *cells;
    size_t count;
} PartList;

static const ColumnType source_types[] = {
    [PART_NUMBER] = COLUMN_NUMBER, [PART_TREND] = COLUMN_DATE, [PART_CATEGORY] = COLUMN_CATEGORY,
    [PART_WEEKDAY] = COLUMN_DATE,  [PART_MONTH] = COLUMN_DATE, [PART_HOUR] = COLUMN_DATE,
    [PART_WORDS] = COLUMN_TEXT,
};

bool part_suits(PartKind kind, const Column *source)
{
    if (is_indicator(kind))
        return source->type == COLUMN_NUMBER || source->type == COLUMN_DATE ||
               source->type == COLUMN_TEXT;
    return kind == PART_ITEMS || source_types[kind] == source->type ||
           (kind == PART_HOUR && column_is_time_of_day(source));
}

static bool is_supervised(EncoderOptions options)
{
    return options.y.labels || options.y.targets;
}

/* Whether a missing value is a level of its own. For a date, one missing indicator is better where
 * it is available, because the three calendar parts would each repeat it. */
static bool missing_is_a_level(PartKind kind, EncoderOptions options)
{
    return kind == PART_CATEGORY || !is_supervised(options) || options.handles_missing;
}

/* The level that a missing date takes in a calendar part, or NULL if no date is missing. The trend
 * imputes the mean, so the calendar parts come from the real date nearest to the mean. Any other
 * choice would be an impossible date, which a linear model could fit separately. */
static const char *imputed_level(const Column *dates, const Column *cells, size_t rows,
                                 const double *weights)
{
    Moments moments = weighted_moments(dates->numbers, weights, rows);
    if (moments.count == rows)
        return NULL;
    size_t nearest = 0;
    double min_distance = INFINITY;
    for (size_t row = 0; row < rows; row++) {
        double distance = fabs(dates->numbers[row] - moments.mean);
        if (distance < min_distance) {
            min_distance = distance;
            nearest = row;
        }
    }
    return dictionary_text(cells->levels, cells->codes[nearest]).bytes;
}

static bool varies(const Column *category, size_t rows, bool counts_missing)
{
    const uint32_t *first = NULL;
    for (const uint32_t *code = category->codes; code < category->codes + rows; code++) {
        if (*code == NO_CODE && !counts_missing)
            continue;
        if (first && *code != *first)
            return true;
        first = code;
    }
    return false;
}

static void add_part(PartList *parts, PartKind kind, size_t source)
{
    parts->kinds[parts->count] = kind;
    parts->sources[parts->count++] = (uint32_t)source;
}

/* Adds the parts that belong in one block of the features: numbers, categories or words. */
static bool list_block_parts(const Table *table, FeatureBlock block, EncoderOptions options,
                             Arena *scratch, PartList *parts, Error *err)
{
    for (size_t c = 0; c < table->width; c++) {
        const Column *source = &table->columns[c];
        for (PartKind kind = 0; kind < PART_ITEMS; kind++) {
            if (block_of(kind) != block || !part_suits(kind, source))
                continue;
            Column *cells = &parts->cells[parts->count];
            TRY(part_cells(kind, source, table->rows, scratch, cells, err));
            if (!is_calendar(kind) || varies(cells, table->rows, missing_is_a_level(kind, options)))
                add_part(parts, kind, c);
        }
    }
    return true;
}

/* The numbers must be fitted first, because that counts their missing values. */
static bool list_indicators(const Table *table, EncoderOptions options, const Bundle *arrays,
                            Arena *scratch, PartList *parts, Error *err)
{
    size_t n_numbers = bundle_count(arrays, "number.counts"), *missing;
    const uint64_t *present;
    bool *chosen;
    TRY(BUNDLE_GET(arrays, "number.counts", present, n_numbers, err));
    TRY(ARENA_NEW(scratch, missing, table->width, err) &&
        ARENA_NEW(scratch, chosen, table->width, err));
    for (size_t j = 0; j < n_numbers && !options.handles_missing; j++)
        missing[parts->sources[j]] = table->rows - present[j];
    for (size_t c = 0; c < table->width; c++)
        if (table->columns[c].type == COLUMN_TEXT)
            missing[c] =
                table->rows - column_count_present(&table->columns[c], table->rows, SIZE_MAX);
    TRY(indicators_choose(table, missing, &options, chosen, err));
    for (size_t c = 0; c < table->width; c++)
        if (chosen[c])
            add_part(parts, options.input == INPUT_MATRIX ? PART_MISSING : PART_MISSING_OR_PRESENT,
                     c);
    return true;
}

typedef struct {
    const Column *cells;
    size_t rows;
    const double *weights;
    double *means, *deviations, *minima, *maxima;
    uint64_t *counts;
} MomentsJob;

static bool find_moments(void *context, size_t j, size_t lane G_GNUC_UNUSED,
                         Error *err G_GNUC_UNUSED)
{
    MomentsJob *job = context;
    Moments moments = weighted_moments(job->cells[j].numbers, job->weights, job->rows);
    job->counts[j] = moments.count;
    job->means[j] = moments.mean;
    job->minima[j] = moments.min;
    job->maxima[j] = moments.max;

    /* Missing values are imputed with the mean, so they add rows but no variance. */
    double present = job->weights ? present_weight(job->cells[j].numbers, job->weights, job->rows)
                                  : (double)moments.count;
    job->deviations[j] = moments.deviation * sqrt(present / total_weight(job->weights, job->rows));
    return true;
}

static bool fit_numbers(const Column *cells, size_t count, size_t rows, const double *weights,
                        Bundle *arrays, Error *err)
{
    MomentsJob job = {.cells = cells, .rows = rows, .weights = weights};
    TRY(BUNDLE_ADD(arrays, "number.counts", job.counts, count, err));
    TRY(BUNDLE_ADD(arrays, "number.means", job.means, count, err));
    TRY(BUNDLE_ADD(arrays, "number.deviations", job.deviations, count, err));
    TRY(BUNDLE_ADD(arrays, "number.minima", job.minima, count, err));
    TRY(BUNDLE_ADD(arrays, "number.maxima", job.maxima, count, err));
    return parallel_for(count, find_moments, &job, err);
}

static bool store_parts(const PartList *parts, Bundle *arrays, Error *err)
{
    return BUNDLE_COPY(arrays, "part.kinds", parts->kinds, parts->count, err) &&
           BUNDLE_COPY(arrays, "part.sources", parts->sources, parts->count, err);
}

static bool fit_levels_or_words(const Table *table, EncoderOptions options, const PartList *parts,
                                size_t p, Bundle *arrays, Warnings *warnings, Error *err)
{
    PartKind kind = parts->kinds[p];
    const Column *cells = &parts->cells[p];
    if (kind == PART_WORDS)
        return vocabulary_fit(cells, table->rows, options.weights, options.sparse_words, arrays, p,
                              warnings, err);
    if (block_of(kind) == BLOCK_NUMBERS || is_indicator(kind))
        return true;
    const char *missing_level = NULL;
    if (missing_is_a_level(kind, options))
        missing_level = "";
    else if (options.input != INPUT_COLUMNS)
        missing_level =
            imputed_level(&table->columns[parts->sources[p]], cells, table->rows, options.weights);
    return levels_fit(cells, table->rows, options.weights, options.input == INPUT_MATRIX,
                      missing_level, arrays, p, warnings, err);
}

static bool fit_columns(const Table *table, EncoderOptions options, Bundle *arrays,
                        Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    PartList parts = {0};
    size_t capacity = 5 * table->width; /* a date has four, and an indicator */
    TRY(ARENA_NEW(&scratch, parts.kinds, capacity, err) &&
        ARENA_NEW(&scratch, parts.sources, capacity, err));
    TRY(ARENA_NEW(&scratch, parts.cells, capacity, err));

    TRY(list_block_parts(table, BLOCK_NUMBERS, options, &scratch, &parts, err));
    TRY(fit_numbers(parts.cells, parts.count, table->rows, options.weights, arrays, err));
    TRY(list_block_parts(table, BLOCK_CATEGORIES, options, &scratch, &parts, err));
    if (is_supervised(options))
        TRY(list_indicators(table, options, arrays, &scratch, &parts, err));
    TRY(list_block_parts(table, BLOCK_WORDS, options, &scratch, &parts, err));

    for (size_t p = 0; p < parts.count; p++)
        TRY(fit_levels_or_words(table, options, &parts, p, arrays, warnings, err));
    return store_parts(&parts, arrays, err);
}

static bool fit_baskets(const BasketList *baskets, Bundle *arrays, Error *err)
{
    uint32_t kind = PART_ITEMS, source = 0;
    Text names = buffer_text(&baskets->names->strings);
    TRY(store_parts(&(PartList){.kinds = &kind, .sources = &source, .count = 1}, arrays, err));
    TRY(BUNDLE_COPY(arrays, part_array(0, "words").text, names.bytes, names.length, err));
    return fit_numbers(NULL, 0, 0, NULL, arrays, err);
}

bool encoder_fit(const Table *table, EncoderOptions options, Encoder **out, Arena *scratch,
                 Features *x, Warnings *warnings, Error *err)
{
    g_autoptr(Bundle) arrays = bundle_new();
    g_autoptr(Schema) schema = NULL;
    TRY(schema_of(table, &schema, err) && schema_store(schema, arrays, err));
    arena_adopt(bundle_arena(arrays), g_steal_pointer(&schema), (GDestroyNotify)schema_free);
    TRY(bundle_put_size(arrays, "scaled", options.scaled, err));
    TRY(bundle_put_size(arrays, "rows", table->rows, err));

    BasketList baskets = {0};
    if (options.input == INPUT_BASKETS)
        TRY(baskets_of(table, options.baskets, scratch, &baskets, warnings, err) &&
            fit_baskets(&baskets, arrays, err));
    else
        TRY(fit_columns(table, options, arrays, warnings, err));

    g_autoptr(Encoder) encoder = NULL;
    TRY(encoder_open(g_steal_pointer(&arrays), &encoder, err));
    if (encoder->layout.width == 0)
        return fail(err, ERR_INVALID, "features",
                    "the features hold no words or items to learn from; choose other columns");
    if (options.input == INPUT_BASKETS)
        *x = (Features){.layout = &encoder->layout, .rows = baskets.count, .words = baskets.items};
    else
        TRY(encoder_apply(encoder, table, scratch, x, NULL, err));
    *out = g_steal_pointer(&encoder);
    return true;
}
