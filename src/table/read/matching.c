#include "matching.h"

#include "remedies.h"
#include "table/csv/csv_reader.h"
#include "table/json/json_reader.h"

/* Maps each name to the sink that it matches exactly. A name with no exact match may match, in
 * another letter case, a sink that is still free. `sources` receives the position that fills each
 * sink. */
static bool map_names(Names names, const NameIndex *index, uint32_t *sink_indices,
                      uint32_t *sources, Error *err)
{
    memset(sources, 0xFF, index->count * sizeof *sources);
    for (size_t c = 0; c < names.count; c++) {
        Text name = text_of(names.items[c]);
        sink_indices[c] = name_index_exact(index, name);
        if (sink_indices[c] == NO_CODE)
            continue;
        if (sources[sink_indices[c]] != NO_CODE)
            return refuse_duplicate(name, err);
        sources[sink_indices[c]] = (uint32_t)c;
    }
    for (size_t c = 0; c < names.count; c++) {
        Text name = text_of(names.items[c]);
        uint32_t sink = sink_indices[c] == NO_CODE ? name_index_folded(index, name) : NO_CODE;
        if (sink == NO_CODE)
            continue;
        if (sources[sink] == NO_CODE) {
            sink_indices[c] = sink;
            sources[sink] = (uint32_t)c;
        } else if (!text_equal(text_of(names.items[sources[sink]]), index->names[sink])) {
            return refuse_duplicate(name, err);
        }
    }
    return true;
}

static void map_in_order(size_t width, size_t count, uint32_t *sink_indices)
{
    for (size_t c = 0; c < width; c++)
        sink_indices[c] = c < count ? (uint32_t)c : NO_CODE;
}

static bool names_any(Names names, const NameIndex *index)
{
    for (size_t c = 0; c < names.count; c++) {
        if (name_index_find(index, text_of(names.items[c])) != NO_CODE)
            return true;
    }
    return false;
}

static bool refuse_unmatched(const TableLayout *layout, OutputColumns outputs, Names absent,
                             Names names, Error *err)
{
    size_t count = outputs.index->count;
    if (layout->header.count > 0 || !outputs.positional) {
        if (layout->kind == LAYOUT_CSV)
            TRY(csv_check_shape(layout, NULL, err));
        bool may_be_row = layout->kind == LAYOUT_CSV && layout->header.count > 0;
        return refuse_absent(absent, names,
                             may_be_row ? ", or add header=false if the first line is a row" : "",
                             err) ||
               offer(err, remedy_if(may_be_row && outputs.positional && layout->width == count &&
                                        !names_any(names, outputs.index),
                                    FIRST_LINE_IS_ROW));
    }
    return fail_at(err, ERR_INVALID, 0,
                   layout->width < count ? outputs.rules[layout->width].name : NULL,
                   "a row has %zu unnamed values, but %zu are expected, from \"%.*s\" to \"%.*s\" "
                   "in the order of the features; send just those, or name the columns",
                   layout->width, count, TEXT_EXCERPT(outputs.index->names[0]),
                   TEXT_EXCERPT(outputs.index->names[count - 1]));
}

bool layout_match_columns(const TableLayout *layout, OutputColumns outputs, const uint32_t **out,
                          Error *err)
{
    Arena *arena = &layout->body->arena;
    size_t count = outputs.index->count;
    uint32_t *sink_indices, *sources;
    TRY(ARENA_NEW(arena, sink_indices, layout->width + count, err));
    sources = sink_indices + layout->width;
    *out = sink_indices;
    bool in_order = outputs.positional && layout->header.count == 0 && layout->min_width <= count &&
                    count <= layout->width;
    if (!in_order || layout->kind == LAYOUT_CSV) {
        Names names;
        TRY(layout_names(layout, arena, &names, err));
        TRY(map_names(names, outputs.index, sink_indices, sources, err));
        const char **absent;
        size_t lacking = 0;
        TRY(ARENA_NEW(arena, absent, count, err));
        for (size_t s = 0; s < count; s++) {
            if (sources[s] == NO_CODE)
                absent[lacking++] = outputs.rules[s].name;
        }
        if (lacking == 0 || outputs.may_be_absent)
            return true;
        if (!in_order)
            return refuse_unmatched(layout, outputs, (Names){absent, lacking}, names, err);
    }
    map_in_order(layout->width, count, sink_indices);
    return true;
}

bool layout_find_names(const TableLayout *layout, Names *out, Error *err)
{
    TableLayout with_keys = *layout;
    if (layout->kind == LAYOUT_JSON_OBJECTS)
        TRY(json_collect_keys(&with_keys, err));
    return layout_names(&with_keys, &layout->body->arena, out, err);
}

bool upload_column_names(const Upload *upload, Arena *arena, Names *out, Error *err)
{
    g_auto(UploadBody) body = {0};
    TableLayout layout;
    Names names = {0};
    const char **copies;
    TRY(body_open(&body, upload, err));
    body.keeps_blank_rows = true;
    TRY(layout_open(&body, &layout, err));
    TRY(layout.kind == LAYOUT_BASKETS || layout_find_names(&layout, &names, err));
    TRY(ARENA_NEW(arena, copies, names.count, err));
    for (size_t c = 0; c < names.count; c++)
        TRY(copies[c] = arena_text(arena, text_of(names.items[c]), err));
    *out = (Names){copies, names.count};
    return true;
}

bool upload_has_column(const Upload *upload, const char *name, bool *out, Error *err)
{
    g_auto(Arena) arena = {0};
    NameIndex index;
    Names names;
    TRY(upload_column_names(upload, &arena, &names, err));
    TRY(name_index_init(&index, (Names){&name, 1}, &arena, err));
    *out = names_any(names, &index);
    return true;
}
