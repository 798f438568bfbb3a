/* Builds an encoder and its layout from stored arrays, trusting none of them. */
#include "private.h"

#include "fitd/table/tags.h"

ArrayName part_array(size_t part, const char *what)
{
    ArrayName name;
    g_snprintf(name.text, sizeof name.text, "part.%zu.%s", part, what);
    return name;
}

/* A column with no spread must not be blown up to unit variance. */
static Affine standardising_map(Moments moments)
{
    return (Affine){moments.mean, moments.mean, number_varies(moments) ? 1 / moments.deviation : 0};
}

/* An old encoder does not store its number of training rows, so the count of its fullest column is
 * used. */
static bool open_valid_ranges(Encoder *encoder, Error *err)
{
    const Layout *layout = &encoder->layout;
    size_t rows = 0;
    if (bundle_count(encoder->arrays, "rows") > 0)
        TRY(bundle_size(encoder->arrays, "rows", UINT32_MAX, &rows, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        rows = MAX(rows, layout->moments[j].count);
    TRY(ARENA_NEW(&encoder->arena, encoder->valid_ranges, layout->n_numbers, err));
    for (size_t j = 0; j < layout->n_numbers; j++)
        encoder->valid_ranges[j] = valid_range_of(encoder->parts[j].kind, layout->moments[j], rows);
    return true;
}

static bool open_numbers(Encoder *encoder, Error *err)
{
    Layout *layout = &encoder->layout;
    size_t count = layout->n_numbers, scaled;
    const double *means, *deviations, *minima, *maxima;
    const uint64_t *counts;
    TRY(bundle_size(encoder->arrays, "scaled", 1, &scaled, err));
    TRY(BUNDLE_GET(encoder->arrays, "number.counts", counts, count, err));
    TRY(BUNDLE_GET(encoder->arrays, "number.means", means, count, err));
    TRY(BUNDLE_GET(encoder->arrays, "number.deviations", deviations, count, err));
    TRY(BUNDLE_GET(encoder->arrays, "number.minima", minima, count, err));
    TRY(BUNDLE_GET(encoder->arrays, "number.maxima", maxima, count, err));
    bool is_declared = bundle_count(encoder->arrays, "number.missing_within") > 0;
    TRY(!is_declared ||
        BUNDLE_GET(encoder->arrays, "number.missing_within", layout->missing_within, count, err));

    Moments *moments;
    Affine *scales;
    bool *is_date;
    TRY(ARENA_NEW(&encoder->arena, moments, count, err));
    TRY(ARENA_NEW(&encoder->arena, scales, count, err));
    TRY(ARENA_NEW(&encoder->arena, is_date, count, err));
    for (size_t j = 0; j < count; j++) {
        moments[j] = (Moments){counts[j], means[j], deviations[j], minima[j], maxima[j]};
        scales[j] = scaled ? standardising_map(moments[j]) : (Affine){means[j], 0, 1};
        is_date[j] = encoder->parts[j].kind == PART_TREND;
        /* A declared number's range is 0 to 0. It may have been a column of booleans. */
        if (!is_date[j] && (counts[j] > 0 || is_declared) && (minima[j] == 0 || minima[j] == 1) &&
            (maxima[j] == 0 || maxima[j] == 1))
            schema_mark_indicator(encoder->schema, encoder->parts[j].source);
    }
    layout->scaled = scaled;
    layout->moments = moments;
    layout->scales = scales;
    layout->is_date = is_date;
    return true;
}

static bool open_part(Encoder *encoder, size_t index, EncoderPart *part, Names *values, Error *err)
{
    Arena *arena = &encoder->arena;
    part->name = part_name(part->kind, encoder->layout.sources.items[part->source], arena, err);
    TRY(part->name);
    if (block_of(part->kind) == BLOCK_NUMBERS) {
        encoder->layout.n_numbers++;
        *values = (Names){&part->name, 1};
    } else if (is_indicator(part->kind)) {
        static const char *const yes_and_no[] = {"yes", "no"};
        encoder->layout.n_categories++;
        *values = (Names){yes_and_no, part->kind == PART_MISSING ? 1 : 2};
    } else if (block_of(part->kind) == BLOCK_CATEGORIES) {
        encoder->layout.n_categories++;
        TRY(levels_open(encoder->arrays, index, arena, &part->levels, values, err));
        if (part->kind == PART_CATEGORY)
            encoder->levels_of_source[part->source] = part->levels.index;
    } else {
        TRY(names_load(encoder->arrays, part_array(index, "words").text, arena, &part->words,
                       values, err));
        encoder->layout.n_words += values->count;
    }
    part->first = encoder->layout.width;
    part->width = values->count;
    encoder->layout.width += part->width;
    return bundle_require(encoder->layout.width < NO_CODE, "part.kinds", err);
}

/* `values` receives, for each part, the levels or words of its columns. */
static bool open_parts(Encoder *encoder, Names *values, Error *err)
{
    const Column *columns = schema_headings(encoder->schema)->columns;
    const uint32_t *kinds, *sources;
    EncoderPart *parts;
    TRY(BUNDLE_GET(encoder->arrays, "part.kinds", kinds, encoder->n_parts, err));
    TRY(BUNDLE_GET(encoder->arrays, "part.sources", sources, encoder->n_parts, err));
    TRY(ARENA_NEW(&encoder->arena, parts, encoder->n_parts, err));
    TRY(ARENA_NEW(&encoder->arena, encoder->levels_of_source, encoder->layout.sources.count, err));
    for (size_t p = 0; p < encoder->n_parts; p++) {
        TRY(bundle_require(kinds[p] < PART_KINDS && sources[p] < encoder->layout.sources.count &&
                               part_suits(kinds[p], &columns[sources[p]]) &&
                               (p == 0 || block_of(kinds[p - 1]) <= block_of(kinds[p])),
                           "part.kinds", err));
        parts[p] = (EncoderPart){.kind = kinds[p],
                                 .source = sources[p],
                                 .separator = column_tag_separator(&columns[sources[p]])};
        TRY(open_part(encoder, p, &parts[p], &values[p], err));
    }
    encoder->parts = parts;
    return true;
}

static const char *feature_name(const EncoderPart *part, const char *value, Arena *arena,
                                Error *err)
{
    if (block_of(part->kind) == BLOCK_NUMBERS || part->kind == PART_ITEMS)
        return value;
    return arena_printf(arena, err, "%s%c%s", part->name, part->kind == PART_WORDS ? ':' : '=',
                        value);
}

/* Names are keys in JSON, and a column "a=b" could otherwise clash with the level b of column a. */
static bool make_distinct(const char **name, Dictionary *taken, Arena *arena, Error *err)
{
    const char *wanted = *name;
    for (uint32_t known = taken->count, code, copy = 2;; copy++) {
        TRY(*name && dictionary_add(taken, text_of(*name), &code, err));
        if (code == known)
            return true;
        *name = arena_printf(arena, err, "%s (%u)", wanted, copy);
    }
}

static bool lay_out_columns(Encoder *encoder, const Names *part_values, Error *err)
{
    Layout *layout = &encoder->layout;
    Arena *arena = &encoder->arena;
    g_auto(Dictionary) taken = {0};
    const char **names, **values;
    uint32_t *source_of, *level_starts;
    TRY(ARENA_NEW(arena, names, layout->width, err) &&
        ARENA_NEW(arena, values, layout->width, err));
    TRY(ARENA_NEW(arena, source_of, layout->width, err));
    TRY(ARENA_NEW(arena, level_starts, layout->n_categories + 1, err));

    for (size_t p = 0; p < encoder->n_parts; p++) {
        const EncoderPart *part = &encoder->parts[p];
        if (block_of(part->kind) == BLOCK_CATEGORIES)
            level_starts[p - layout->n_numbers] = (uint32_t)part->first;
        for (size_t i = 0, j = part->first; i < part->width; i++, j++) {
            source_of[j] = (uint32_t)part->source;
            values[j] = part_values[p].items[i];
            names[j] = feature_name(part, values[j], arena, err);
            TRY(make_distinct(&names[j], &taken, arena, err));
        }
    }
    level_starts[layout->n_categories] = (uint32_t)(layout->width - layout->n_words);
    layout->names = (Names){names, layout->width};
    layout->values = values;
    layout->source_of = source_of;
    layout->level_starts = level_starts;
    return true;
}

bool encoder_open(Bundle *arrays, Encoder **out, Error *err)
{
    g_autoptr(Encoder) encoder = g_new0(Encoder, 1);
    encoder->arrays = arrays;
    encoder->n_parts = bundle_count(arrays, "part.kinds");
    TRY(bundle_require(bundle_all_finite(arrays), "number.means", err));
    TRY(schema_load(arrays, &encoder->schema, err));
    encoder->layout.sources = schema_names(encoder->schema);

    Names *values;
    TRY(ARENA_NEW(&encoder->arena, values, encoder->n_parts, err));
    TRY(open_parts(encoder, values, err) && lay_out_columns(encoder, values, err));
    TRY(open_numbers(encoder, err) && open_valid_ranges(encoder, err));
    *out = g_steal_pointer(&encoder);
    return true;
}

const Layout *encoder_layout(const Encoder *encoder)
{
    return &encoder->layout;
}

const Schema *encoder_schema(const Encoder *encoder)
{
    return encoder->schema;
}

const char *encoder_category_name(const Encoder *encoder, size_t category)
{
    return encoder->parts[encoder->layout.n_numbers + category].name;
}

size_t encoder_bytes(const Encoder *encoder)
{
    /* Dictionaries hold the stored strings again, as they are, folded and by value. */
    return 4 * bundle_bytes(encoder->arrays) + arena_bytes(&encoder->arena);
}

bool encoder_save(const Encoder *encoder, Sink sink, Error *err)
{
    return bundle_save(encoder->arrays, sink, err);
}

bool encoder_load(Source source, InputKind input, Encoder **out, Error *err)
{
    Bundle *arrays;
    g_autoptr(Encoder) encoder = NULL;
    TRY(bundle_load(source, &arrays, err) && encoder_open(arrays, &encoder, err));
    bool matches_input = encoder->layout.width > 0;
    for (size_t p = 0; p < encoder->n_parts; p++)
        matches_input &= (encoder->parts[p].kind == PART_ITEMS) == (input == INPUT_BASKETS);
    TRY(bundle_require(matches_input, "part.kinds", err));
    *out = g_steal_pointer(&encoder);
    return true;
}

void encoder_free(Encoder *encoder)
{
    if (!encoder)
        return;
    arena_clear(&encoder->arena);
    g_clear_pointer(&encoder->schema, schema_free);
    bundle_free(encoder->arrays);
    g_free(encoder);
}
