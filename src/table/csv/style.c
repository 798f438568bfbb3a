/* Finds how a CSV was written, so that a reply can be written in the same way. */
#include "table/read/layout.h"
#include "table/schema_private.h"

enum { SAMPLE_ROWS = 1000 };

/* Collects the spelling flags of every cell in the first rows. */
static bool sample_flags(const TableLayout *layout, SpellingFlags *out, Error *err)
{
    Arena *arena = &layout->body->arena;
    static const CellRule guess = {.name = "", .mode = CELLS_INFER};
    TypeCounts type_counts = {0};
    double cells[SAMPLE_ROWS];
    ColumnSink sink = {.rule = &guess, .cells = cells, .type_counts = &type_counts};
    uint32_t *sink_indices; /* all 0: the values are not needed, so all columns share one sink */
    TRY(ARENA_NEW(arena, sink_indices, layout->width, err));
    RowScan scan = {.sinks = &sink,
                    .count = 1,
                    .sink_indices = sink_indices,
                    .sample = SAMPLE_ROWS,
                    .faults = layout->body->faults};
    TRY(layout_scan(layout, &scan, err));
    *out = type_counts.flags;
    return true;
}

static bool was_trained_on_commas(const Schema *schema)
{
    for (size_t c = 0; c < schema->names.count; c++)
        if (schema->rules[c].notation.decimal == MARK_COMMA)
            return true;
    return false;
}

/* The cells decide if they can. If no number has a mark, the delimiter decides: commas go with the
 * decimal point, and semicolons with the decimal comma. Otherwise the training data does. */
static bool has_decimal_comma(SpellingFlags flags, char delimiter, const Schema *schema)
{
    if (certain_mark(flags) != MARK_UNKNOWN)
        return certain_mark(flags) == MARK_COMMA;
    bool marked = flags & (CERTAIN_POINT | CERTAIN_COMMA | MAYBE_POINT | MAYBE_COMMA);
    if (!marked && (delimiter == ',' || delimiter == ';'))
        return delimiter == ';';
    return was_trained_on_commas(schema);
}

bool upload_csv_style(const Upload *upload, const Schema *schema, CsvStyle *out, Error *err)
{
    g_auto(UploadBody) body = {.wanted = &schema->index};
    TableLayout layout;
    Notation given;
    SpellingFlags flags;
    if (is_workbook(upload->body)) { /* the reply is likely to be opened in Excel */
        *out = (CsvStyle){.byte_order_mark = true};
        return true;
    }
    TRY(body_open(&body, upload, err) && layout_open(&body, &layout, err));
    if (layout.kind != LAYOUT_CSV) {
        *out = (CsvStyle){0};
        return true;
    }
    TRY(options_notation(body.options, &body.arena, &given, err));
    TRY(sample_flags(&layout, &flags, err));

    char delimiter =
        layout.width == 1 && layout.delimiter_inferred ? '\0' : layout.dialect.delimiter;
    bool comma = given.decimal == MARK_UNKNOWN ? has_decimal_comma(flags, delimiter, schema)
                                               : given.decimal == MARK_COMMA;
    /* The text has moved if it lost a byte order mark or was converted to UTF-8. */
    *out = (CsvStyle){.delimiter = !delimiter && comma ? ';' : delimiter,
                      .decimal_comma = comma,
                      .byte_order_mark = body.text.bytes != upload->body.bytes};
    return true;
}
