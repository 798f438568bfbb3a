/* The levels of a category: which get columns, and what a cell's code is. */
#include "private.h"
#include "terms.h"

enum { MIN_ROWS = 5, MAX_KEPT = 1000 };

static Text slot_text(const Column *cells, size_t slot)
{
    return slot == 0 ? text_of("") : dictionary_text(cells->levels, (uint32_t)(slot - 1));
}

static bool count_slots(const Column *cells, size_t rows, const double *weights, Arena *arena,
                        uint32_t **out, Error *err)
{
    uint32_t *counts;
    TRY(ARENA_NEW(arena, counts, cells->levels->count + (size_t)1, err));
    for (size_t row = 0; !weights && row < rows; row++)
        counts[slot_of(cells->codes[row])]++;
    for (size_t row = 0; weights && row < rows; row++)
        add_copies(&counts[slot_of(cells->codes[row])], row_copies(weights, row));
    *out = counts;
    return true;
}

bool levels_fit(const Column *cells, size_t rows, const double *weights, bool may_pool,
                const char *missing_level, Bundle *arrays, size_t part, Warnings *warnings,
                Error *err)
{
    g_auto(Arena) arena = {0};
    size_t slots = cells->levels->count + (size_t)1, count = 0;
    uint32_t *counts;
    Term *levels;
    TRY(count_slots(cells, rows, weights, &arena, &counts, err) &&
        ARENA_NEW(&arena, levels, slots, err));
    for (size_t slot = missing_level && !*missing_level ? 0 : 1; slot < slots; slot++)
        if (counts[slot] > 0)
            levels[count++] = (Term){slot_text(cells, slot).bytes, counts[slot]};

    bool pools = may_pool && count > MAX_UNPOOLED_LEVELS;
    size_t kept =
        terms_keep_commonest(levels, count, pools ? MAX_KEPT : count, pools ? MIN_ROWS : 1);
    if (kept < count)
        warn(warnings, "rare_levels",
             "the %zu rarest of the %zu categories of \"%s\" were pooled as (other)", count - kept,
             count, cells->name);
    for (size_t level = 0; missing_level && *missing_level && level < count; level++)
        if (g_str_equal(levels[level].name, missing_level))
            TRY(bundle_put_size(arrays, part_array(part, "fill").text, level, err));
    return terms_store(levels, count, arrays, part_array(part, "levels").text, err) &&
           bundle_put_size(arrays, part_array(part, "kept").text, kept, err);
}

bool levels_open(const Bundle *arrays, size_t part, Arena *arena, CategoryLevels *out,
                 Names *values, Error *err)
{
    Names seen;
    const Dictionary *spellings;
    ArrayName name = part_array(part, "levels");
    TRY(names_load(arrays, name.text, arena, &spellings, &seen, err));
    out->names = seen;
    TRY(bundle_require(seen.count > 0, name.text, err));
    TRY(level_index_new(spellings, arena, &out->index, err));
    TRY(bundle_size(arrays, part_array(part, "kept").text, seen.count, &out->kept, err));
    out->are_codes = bundle_count(arrays, part_array(part, "codes").text) > 0;
    out->fill = NOT_FOUND;
    name = part_array(part, "fill");
    if (bundle_count(arrays, name.text) > 0)
        TRY(bundle_size(arrays, name.text, seen.count - 1, &out->fill, err));

    const char **shown;
    TRY(ARENA_NEW(arena, shown, out->kept + 1, err));
    for (size_t level = 0; level < out->kept; level++)
        shown[level] = *seen.items[level] ? seen.items[level] : "(missing)";
    shown[out->kept] = "(other)";
    *values = (Names){shown, MIN(out->kept + 1, seen.count)};
    return true;
}

static uint32_t code_of(const CategoryLevels *levels, Text cell)
{
    bool is_filled = cell.length == 0 && levels->fill != NOT_FOUND;
    uint32_t level = is_filled ? (uint32_t)levels->fill : level_index_find(levels->index, cell);
    return level == NO_CODE ? NO_CODE : MIN(level, (uint32_t)levels->kept);
}

bool levels_encode(const EncoderPart *part, const Column *cells, size_t rows, Arena *scratch,
                   const uint32_t **out, Error *err)
{
    Column respelt;
    if (cells->source_values) {
        TRY(column_respell(cells, rows, part->levels.names, scratch, &respelt, err));
        cells = &respelt;
    }
    uint32_t *slots, *codes;
    TRY(count_slots(cells, rows, NULL, scratch, &slots, err) &&
        ARENA_NEW(scratch, codes, rows, err));

    /* Replace each slot's count by its code. */
    for (size_t slot = 0; slot <= cells->levels->count; slot++)
        if (slots[slot] > 0)
            slots[slot] = code_of(&part->levels, slot_text(cells, slot));
    for (size_t row = 0; row < rows; row++)
        codes[row] = slots[slot_of(cells->codes[row])];
    *out = codes;
    return true;
}

OnnxValue levels_onnx(const EncoderPart *part, OnnxGraph *g, OnnxValue cells)
{
    Names names = part->levels.names;
    int64_t *codes;
    if (!ONNX_NEW(g, codes, names.count))
        return NULL;
    for (size_t level = 0; level < names.count; level++)
        codes[level] = code_of(&part->levels, text_of(names.items[level]));
    return onnx_encode_strings(g, cells, names, codes, (int64_t)part->width);
}

bool encoder_find_category(const Encoder *encoder, const char *column, size_t *category)
{
    const EncoderPart *categories = encoder->parts + encoder->layout.n_numbers;
    for (size_t c = 0; c < encoder->layout.n_categories; c++) {
        if (categories[c].kind == PART_CATEGORY && g_str_equal(categories[c].name, column)) {
            *category = c;
            return true;
        }
    }
    return false;
}

const LevelIndex *encoder_levels(const Encoder *encoder, size_t column)
{
    return encoder->levels_of_source[column];
}

bool encoder_known_levels(const Encoder *encoder, Arena *arena, const Dictionary *const **out,
                          Error *err)
{
    const Dictionary **known;
    TRY(ARENA_NEW(arena, known, schema_names(encoder->schema).count, err));
    for (size_t c = 0; c < encoder->layout.sources.count; c++)
        if (encoder->levels_of_source[c])
            known[c] = level_index_levels(encoder->levels_of_source[c]);
    *out = known;
    return true;
}
