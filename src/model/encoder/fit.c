/* Learns an encoder's arrays from the training rows. */
#include "private.h"

#include "../baskets.h"
#include "fitd/base/pool.h"

typedef struct {
    uint32_t *kinds, *sources;
    Column *cells;
    size_t count;
} PartList;

static const ColumnType source_types[] = {
    [PART_NUMBER] = COLUMN_NUMBER, [PART_TREND] = COLUMN_DATE, [PART_CATEGORY] = COLUMN_CATEGORY,
    [PART_WEEKDAY] = COLUMN_DATE,  [PART_MONTH] = COLUMN_DATE, [PART_HOUR] = COLUMN_DATE,
    [PART_WORDS] = COLUMN_TEXT,
};

bool part_suits(PartKind kind, ColumnType source)
{
    return kind == PART_ITEMS || source_types[kind] == source;
}

static bool varies(const Column *category, size_t rows)
{
    for (size_t row = 1; row < rows; row++)
        if (category->codes[row] != category->codes[0])
            return true;
    return false;
}

static bool list_parts(const Table *table, Arena *scratch, PartList *parts, Error *err)
{
    size_t most = 4 * table->width; /* a date has four */
    TRY(ARENA_NEW(scratch, parts->kinds, most, err) &&
        ARENA_NEW(scratch, parts->sources, most, err));
    TRY(ARENA_NEW(scratch, parts->cells, most, err));
    for (Block block = 0; block < BLOCKS; block++) {
        for (size_t c = 0; c < table->width; c++) {
            const Column *source = &table->columns[c];
            for (PartKind kind = 0; kind < PART_ITEMS; kind++) {
                if (block_of(kind) != block || !part_suits(kind, source->type))
                    continue;
                Column *cells = &parts->cells[parts->count];
                TRY(part_cells(kind, source, table->rows, scratch, cells, err));
                if (source->type == COLUMN_DATE && kind != PART_TREND &&
                    !varies(cells, table->rows))
                    continue;
                parts->kinds[parts->count] = kind;
                parts->sources[parts->count++] = (uint32_t)c;
            }
        }
    }
    return true;
}

typedef struct {
    const Column *cells;
    size_t rows;
    double *means, *deviations, *minima, *maxima;
    uint64_t *counts;
} NumberSurvey;

static bool survey_number(void *context, size_t j, size_t lane G_GNUC_UNUSED,
                          Error *err G_GNUC_UNUSED)
{
    NumberSurvey *survey = context;
    Moments moments = moments_of(survey->cells[j].numbers, survey->rows);
    survey->counts[j] = moments.count;
    survey->means[j] = moments.mean;
    survey->minima[j] = moments.min;
    survey->maxima[j] = moments.max;

    /* Gaps take the mean, so they add rows and no spread. */
    survey->deviations[j] = moments.deviation * sqrt((double)moments.count / (double)survey->rows);
    return true;
}

static bool fit_numbers(const Column *cells, size_t count, size_t rows, Bundle *arrays, Error *err)
{
    NumberSurvey survey = {.cells = cells, .rows = rows};
    TRY(BUNDLE_ADD(arrays, "number.counts", survey.counts, count, err));
    TRY(BUNDLE_ADD(arrays, "number.means", survey.means, count, err));
    TRY(BUNDLE_ADD(arrays, "number.deviations", survey.deviations, count, err));
    TRY(BUNDLE_ADD(arrays, "number.minima", survey.minima, count, err));
    TRY(BUNDLE_ADD(arrays, "number.maxima", survey.maxima, count, err));
    return parallel_for(count, survey_number, &survey, err);
}

static bool store_parts(const PartList *parts, Bundle *arrays, Error *err)
{
    return BUNDLE_COPY(arrays, "part.kinds", parts->kinds, parts->count, err) &&
           BUNDLE_COPY(arrays, "part.sources", parts->sources, parts->count, err);
}

static bool fit_columns(const Table *table, EncoderOptions options, Bundle *arrays,
                        Warnings *warnings, Error *err)
{
    g_auto(Arena) scratch = {0};
    PartList parts = {0};
    TRY(list_parts(table, &scratch, &parts, err) && store_parts(&parts, arrays, err));

    size_t n_numbers = 0;
    for (size_t p = 0; p < parts.count; p++) {
        Block block = block_of(parts.kinds[p]);
        if (block == BLOCK_NUMBERS)
            n_numbers++;
        else if (block == BLOCK_CATEGORIES)
            TRY(levels_fit(&parts.cells[p], table->rows, options.input == INPUT_MATRIX, arrays, p,
                           warnings, err));
        else
            TRY(vocabulary_fit(&parts.cells[p], table->rows, options.sparse_words, arrays, p,
                               warnings, err));
    }
    return fit_numbers(parts.cells, n_numbers, table->rows, arrays, err);
}

static bool fit_baskets(const Baskets *baskets, Bundle *arrays, Warnings *warnings, Error *err)
{
    if (baskets->dropped_rows > 0)
        warn(warnings, "missing_basket", "%zu rows name no basket and were dropped",
             baskets->dropped_rows);
    uint32_t kind = PART_ITEMS, source = 0;
    Text names = buffer_text(&baskets->names->strings);
    TRY(store_parts(&(PartList){.kinds = &kind, .sources = &source, .count = 1}, arrays, err));
    TRY(BUNDLE_COPY(arrays, part_array(0, "words").text, names.bytes, names.length, err));
    return fit_numbers(NULL, 0, 0, arrays, err);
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

    Baskets baskets = {0};
    if (options.input == INPUT_BASKETS)
        TRY(baskets_of(table, options.baskets, scratch, &baskets, warnings, err) &&
            fit_baskets(&baskets, arrays, warnings, err));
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
