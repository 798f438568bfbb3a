/* Stores an encoder for columns that are described, and not learnt from rows. */
#include "private.h"

Column declared_heading(const DeclaredColumn *column)
{
    static const Dictionary no_levels;
    return (Column){.name = column->name,
                    .type = column->levels.count > 0 ? COLUMN_CATEGORY : COLUMN_NUMBER,
                    .levels = &no_levels};
}

static bool store_numbers(const DeclaredColumn *columns, const uint32_t *sources, size_t count,
                          Bundle *arrays, Error *err)
{
    double *bands;
    TRY(BUNDLE_ADD(arrays, "number.missing_within", bands, count, err));
    for (size_t j = 0; j < count; j++)
        bands[j] = columns[sources[j]].missing_within;
    for (const char *const *name =
             PARAM_WORDS("number.means", "number.deviations", "number.minima", "number.maxima");
         *name; name++)
        TRY(bundle_add(arrays, *name, ARRAY_F64, count, err));
    return bundle_add(arrays, "number.counts", ARRAY_U64, count, err);
}

static bool store_levels(const DeclaredColumn *column, size_t part, Bundle *arrays, Error *err)
{
    return names_store(column->levels, arrays, part_array(part, "levels").text, err) &&
           bundle_put_size(arrays, part_array(part, "kept").text, column->levels.count, err) &&
           (!column->has_codes || bundle_put_size(arrays, part_array(part, "codes").text, 1, err));
}

bool encoder_save_declared(const DeclaredColumn *columns, size_t count, Sink sink, Error *err)
{
    g_autoptr(Schema) schema = NULL;
    g_autoptr(Bundle) arrays = bundle_new();
    Column *headings;
    uint32_t *kinds, *sources;
    size_t part = 0;
    TRY(ARENA_NEW(bundle_arena(arrays), headings, count, err));
    TRY(BUNDLE_ADD(arrays, "part.kinds", kinds, count, err) &&
        BUNDLE_ADD(arrays, "part.sources", sources, count, err));
    for (uint32_t c = 0; c < count; c++) {
        headings[c] = declared_heading(&columns[c]);
        if (headings[c].type == COLUMN_NUMBER) {
            kinds[part] = PART_NUMBER;
            sources[part++] = c;
        }
    }
    TRY(store_numbers(columns, sources, part, arrays, err));
    for (uint32_t c = 0; c < count; c++) {
        if (headings[c].type == COLUMN_CATEGORY) {
            TRY(store_levels(&columns[c], part, arrays, err));
            kinds[part] = PART_CATEGORY;
            sources[part++] = c;
        }
    }
    return schema_of(&(Table){.width = count, .columns = headings}, &schema, err) &&
           schema_store(schema, arrays, err) && bundle_put_size(arrays, "scaled", false, err) &&
           bundle_save(arrays, sink, err);
}
