/* Reads a table whose types are known, in one scan. Columns named in `keep` need a second scan,
 * since a cell can be wanted both as a feature and as it was typed. If a cell is ambiguous, further
 * scans let the other rows decide how to read it. */
#include "matching.h"
#include "remedies.h"
#include "table/csv/csv_reader.h"
#include "table/schema_private.h"
#include "table/workbook/sheet.h"

enum { MAX_STACK_SINKS = 64 };

/* In a body this small, an optional cell cannot be too long, and so cannot fail the scan. */
enum { MAX_SHARED_SCAN_BYTES = 64 << 10 };

/* Whether the rows suggest a decimal mark other than the model's. Where no cell shows one, the
 * delimiter hints at it: commas go with a decimal point, and semicolons with a decimal comma. */
static bool has_other_mark(const TableLayout *layout, const ColumnSink *sink, SpellingFlags all)
{
    bool comma = sink->rule->notation.decimal == MARK_COMMA;
    if (sink->flags & (comma ? CERTAIN_POINT : CERTAIN_COMMA))
        return true;
    return sink->flags & (comma ? MAYBE_POINT : MAYBE_COMMA) &&
           !(all & (CERTAIN_POINT | CERTAIN_COMMA)) && layout->width > 1 &&
           layout->dialect.delimiter == (comma ? ',' : ';') &&
           layout->body->options->decimal == PARAM_UNSET;
}

/* Refuses 1.234 and 1,234 if the rows seem to use another decimal mark than the model. */
static bool check_marks(const TableLayout *layout, const RowScan *scan, Error *err)
{
    const ColumnSink *sinks = scan->sinks;
    size_t ambiguous = 0;
    while (ambiguous < scan->count && !(sinks[ambiguous].flags & (MAYBE_POINT | MAYBE_COMMA)))
        ambiguous++;
    if (ambiguous == scan->count)
        return true;
    SpellingFlags all = 0;
    bool other_mark = false;
    for (size_t s = 0; s < scan->count; s++)
        all |= sinks[s].flags;
    for (size_t s = 0; s < scan->count; s++)
        other_mark |= has_other_mark(layout, &sinks[s], all);
    if (!other_mark)
        return true;
    const char *name = sinks[ambiguous].rule->name;
    return fail_at(err, ERR_AMBIGUOUS, 0, name,
                   "these rows seem to use another decimal mark than the training data, so a "
                   "number such as 1.234 or 1,234 in column \"%.*s\" has two readings; name the "
                   "mark with decimal=. or decimal=,",
                   TEXT_EXCERPT(text_of(name))) ||
           offer(err, DECIMAL_POINT(all), DECIMAL_COMMA(all));
}

static bool read_outputs(const TableLayout *layout, OutputColumns outputs, TableBuilder *builder,
                         Warnings *warnings, Error *err)
{
    ColumnSink few[MAX_STACK_SINKS];
    size_t count = outputs.index->count;
    RowScan scan = {.sinks = few,
                    .count = count,
                    .index = outputs.index,
                    .keys_required = !outputs.optional,
                    .keeps_bad_rows = outputs.of_all_rows,
                    .ambiguity_is_final = outputs.adapted};
    if (layout->body->faults && !outputs.of_all_rows) {
        scan.faults = layout->body->faults;
        row_faults_clear(scan.faults);
    }
    if (count > MAX_STACK_SINKS)
        TRY(ARENA_NEW(&layout->body->arena, scan.sinks, count, err));
    for (size_t s = 0; s < count; s++)
        scan.sinks[s] = (ColumnSink){.rule = &outputs.rules[s]};
    if (layout->kind != LAYOUT_JSON_OBJECTS)
        TRY(layout_match_columns(layout, outputs, &scan.sink_indices, err));
    size_t capacity = layout_capacity(layout, outputs.optional ? 0 : count);
    TRY(sinks_allocate_cells(&builder->arena, scan.sinks, count, capacity, err));
    bool marks_absent =
        outputs.positional && outputs.optional && layout->kind == LAYOUT_JSON_OBJECTS;
    for (size_t s = 0; s < count && marks_absent; s++)
        TRY(ARENA_NEW(&builder->arena, scan.sinks[s].absent, capacity, err));
    for (size_t s = 0; s < count && outputs.of_all_rows; s++)
        memset(scan.sinks[s].cells, 0xFF, capacity * sizeof(uint32_t)); /* NO_CODE */
    if (!layout_scan(layout, &scan, err))
        return (outputs.adapted || err->kind != ERR_AMBIGUOUS) &&
               offer_cell_remedies(layout, &scan, 0, err);
    TRY(check_marks(layout, &scan, err));
    for (size_t s = 0; s < count; s++)
        column_from_sink(&outputs.columns[s], &scan.sinks[s]);
    builder->table.rows = scan.rows;
    if (scan.blank_rows > 0 && layout->width > 1)
        warn(warnings, "blank_rows_kept",
             "blank rows (%zu) were read as missing values, so that the rows below keep their "
             "places",
             scan.blank_rows);
    if (scan.last_blank_rows > 0)
        warn(warnings, "blank_rows_dropped", "blank rows at the end (%zu) were passed over",
             scan.last_blank_rows);
    return true;
}

/* The schema's rules, with what the request says of notation in place of what was stored. */
static bool find_rules(const Schema *schema, UploadBody *body, const CellRule **out, Error *err)
{
    const ReadOptions *options = body->options;
    *out = schema->rules;
    if (options->decimal == PARAM_UNSET && options->date_order == PARAM_UNSET &&
        options->two_digit_year_max == PARAM_UNSET && !options->missing.items)
        return true;
    Notation given;
    const MissingWords **missing;
    CellRule *rules;
    TRY(options_notation(options, &body->arena, &given, err));
    TRY(missing_by_column(given.missing, &schema->index, &body->arena, &missing, err));
    TRY(ARENA_NEW(&body->arena, rules, schema->names.count, err));
    for (size_t c = 0; c < schema->names.count; c++) {
        Notation notation = schema->rules[c].notation;
        if (given.decimal != MARK_UNKNOWN) {
            notation.decimal = given.decimal;
            notation.grouped = true;
        }
        if (given.order != ORDER_UNKNOWN)
            notation.order = given.order;
        if (given.last_year)
            notation.last_year = given.last_year;
        if (options->missing.items && !options->missing_is_stored)
            notation.missing = missing[c];
        rules[c] = rule_for(schema->names.items[c], schema_type(schema, c), notation);
        if (given.decimal != MARK_UNKNOWN)
            rules[c].refused |= given.decimal == MARK_COMMA ? CERTAIN_POINT : CERTAIN_COMMA;
    }
    *out = rules;
    return true;
}

/* Scans the rows for the spelling flags of each number and date column. */
static bool count_cell_types(const TableLayout *layout, OutputColumns outputs, TypeCounts **out,
                             Error *err)
{
    Arena *arena = &layout->body->arena;
    size_t count = outputs.index->count;
    g_auto(RowFaults) faults = {.skips = skips_bad_rows(layout->body->faults)};
    RowScan scan = {.count = count,
                    .index = outputs.index,
                    .keys_required = !outputs.optional,
                    .faults = layout->body->faults ? &faults : NULL};
    CellRule *rules;
    TypeCounts *column_counts;
    TRY(ARENA_NEW(arena, scan.sinks, count, err));
    TRY(ARENA_NEW(arena, rules, count, err));
    TRY(ARENA_NEW(arena, column_counts, count, err));
    for (size_t s = 0; s < count; s++) {
        rules[s] = outputs.rules[s];
        rules[s].mode = stores_codes(rules[s].mode) ? CELLS_SKIP : CELLS_INFER;
        scan.sinks[s] = (ColumnSink){.rule = &rules[s], .type_counts = &column_counts[s]};
    }
    if (layout->kind != LAYOUT_JSON_OBJECTS)
        TRY(layout_match_columns(layout, outputs, &scan.sink_indices, err));
    g_auto(Arena) cells = {0};
    TRY(sinks_allocate_cells(&cells, scan.sinks, count,
                             layout_capacity(layout, outputs.optional ? 0 : count), err));
    TRY(layout_scan(layout, &scan, err));
    *out = column_counts;
    return true;
}

/* Changes the rules so that the rows' own evidence decides 1,234 and 01/02/2024. A date order that
 * the model or the request has is never overruled. */
static bool adapt_rules(const TableLayout *layout, OutputColumns *outputs, Error *err)
{
    size_t count = outputs->index->count;
    TypeCounts *column_counts;
    CellRule *rules;
    TRY(count_cell_types(layout, *outputs, &column_counts, err));
    TRY(ARENA_NEW(&layout->body->arena, rules, count, err));
    SpellingFlags all = 0;
    for (size_t s = 0; s < count; s++)
        all |= column_counts[s].flags;
    DecimalMark mark =
        layout->body->options->decimal == PARAM_UNSET ? certain_mark(all) : MARK_UNKNOWN;
    for (size_t s = 0; s < count; s++) {
        const CellRule *rule = &outputs->rules[s];
        Notation notation = rule->notation;
        SpellingFlags order = column_counts[s].flags & (CERTAIN_DMY | CERTAIN_MDY);
        rules[s] = *rule;
        if (rule->mode == CELLS_AS_NUMBERS && mark != MARK_UNKNOWN) {
            notation.decimal = mark;
            notation.grouped = column_counts[s].flags & HAS_THOUSANDS;
            rules[s] = rule_for(rule->name, COLUMN_NUMBER, notation);
        } else if (rule->mode == CELLS_AS_DATES && notation.order == ORDER_UNKNOWN && order) {
            notation.order = order == CERTAIN_MDY ? ORDER_MDY : ORDER_DMY;
            rules[s] = rule_for(rule->name, COLUMN_DATE, notation);
        }
    }
    outputs->rules = rules;
    outputs->adapted = true;
    return true;
}

static bool read_features(const TableLayout *layout, OutputColumns features, TableBuilder *builder,
                          Warnings *warnings, Error *err)
{
    if (!read_outputs(layout, features, builder, warnings, err)) {
        if (err->kind != ERR_AMBIGUOUS)
            return false;
        TRY(adapt_rules(layout, &features, err) &&
            read_outputs(layout, features, builder, warnings, err));
    }
    layout_warn(layout, warnings);
    Table read = {builder->table.rows, features.index->count, features.columns};
    return layout->kind != LAYOUT_CSV || csv_check_totals(layout, &read, err);
}

static bool read_kept(const TableLayout *layout, Names keep, bool all, TableBuilder *builder,
                      Error *err)
{
    Arena *arena = &layout->body->arena;
    NameIndex index;
    CellRule *rules;
    bool skips = skips_bad_rows(layout->body->faults);
    TRY(name_index_init(&index, keep, arena, err));
    TRY(ARENA_NEW(arena, rules, keep.count, err));
    for (size_t k = 0; k < keep.count; k++) {
        if (name_index_exact(&index, index.names[k]) != k)
            return all ? refuse_duplicate(index.names[k], err)
                       : fail(err, ERR_INVALID, "keep",
                              "keep names a column twice; name each once");
        rules[k] =
            (CellRule){.name = keep.items[k], .mode = CELLS_VERBATIM, .unused = all || skips};
    }
    OutputColumns kept = {builder->columns + builder->table.width - keep.count, rules, &index,
                          .optional = all || skips, .of_all_rows = skips};
    return read_outputs(layout, kept, builder, NULL, err);
}

bool layout_read_as(const TableLayout *layout, const Schema *schema, Names keep, Table **out,
                    Warnings *warnings, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    bool all = keeps_all(keep);
    if (all)
        TRY(layout_find_names(layout, &keep, err));
    TRY(schema_start_table(schema, keep, &builder, err));
    OutputColumns features = {builder->columns, NULL, &schema->index, .positional = true,
                              .optional = schema->allows_absent};
    TRY(find_rules(schema, layout->body, &features.rules, err));
    TRY(read_features(layout, features, builder, warnings, err));
    if (keep.count > 0)
        TRY(read_kept(layout, keep, all, builder, err));
    if (all)
        layout_drop_padding(layout, builder, schema->names.count, NULL);
    *out = builder_finish(&builder);
    return true;
}

/* The first of unnamed JSON arrays sets their width, but it may be a bad row. If its width does not
 * suit the schema, the schema's is expected. */
static bool correct_width(TableLayout *layout, const Schema *schema, Error *err)
{
    OutputColumns features = {NULL, schema->rules, &schema->index, .positional = true};
    const uint32_t *sink_indices;
    if (!skips_bad_rows(layout->body->faults) || layout->kind != LAYOUT_JSON_ARRAYS ||
        layout->header.count > 0 || layout->column_starts ||
        layout_match_columns(layout, features, &sink_indices, err))
        return true;
    layout->width = layout->min_width = schema->names.count;
    return blames_input(err);
}

static bool has_missing_cell(const Table *table)
{
    for (size_t c = 0; c < table->width; c++)
        for (size_t r = 0; r < table->rows; r++)
            if (cell_is_missing(&table->columns[c], r))
                return true;
    return false;
}

/* Also reads the upload's optional columns. A cell that is missing may be under a name in another
 * letter case, so they are then left to table_read_optional. */
static bool read_with_optional(TableLayout *layout, const Upload *upload, const Schema *schema,
                               Table **out, Warnings *warnings, Error *err)
{
    const Schema *optional = upload->optional;
    size_t count = optional->names.count;
    g_autoptr(TableBuilder) builder = NULL;
    ColumnSink *sinks;
    TRY(schema_start_table(optional, (Names){0}, &builder, err));
    TRY(ARENA_NEW(&builder->arena, sinks, count, err));
    for (size_t s = 0; s < count; s++)
        sinks[s].rule = &optional->rules[s];
    TRY(sinks_allocate_cells(&builder->arena, sinks, count, layout->max_rows, err));
    for (size_t s = 0; s < count; s++)
        memset(sinks[s].cells, 0xFF, layout->max_rows * sizeof(uint32_t)); /* NO_CODE */
    layout->optional_sinks = sinks;
    layout->optional_index = &optional->index;
    TRY(layout_read_as(layout, schema, (Names){0}, out, warnings, err));
    for (size_t s = 0; s < count; s++)
        column_from_sink(&builder->columns[s], &sinks[s]);
    builder->table.rows = (*out)->rows;
    if (!has_missing_cell(&builder->table))
        *upload->optional_table = builder_finish(&builder);
    return true;
}

bool upload_read_as(const Upload *upload, const Schema *schema, Names keep, bool keeps_blank_rows,
                    Table **out, Warnings *warnings, Error *err)
{
    g_auto(UploadBody) body = {.keeps_blank_rows = keeps_blank_rows, .wanted = &schema->index};
    TableLayout layout;
    TRY(body_open(&body, upload, err) && layout_open(&body, &layout, err));
    if (!schema_check_form(schema, layout.kind == LAYOUT_BASKETS, err))
        return offer(err, remedy_if(layout.kind == LAYOUT_CSV ||
                                        (layout.kind == LAYOUT_JSON_ARRAYS &&
                                         layout.header.count == 0 && !layout.column_starts),
                                    AS_BASKETS));
    sheet_warn(&layout, warnings);
    if (layout.kind == LAYOUT_BASKETS)
        return baskets_read(&layout, out, err);
    if (upload->optional && layout.kind == LAYOUT_JSON_OBJECTS && keep.count == 0 &&
        !skips_bad_rows(body.faults) && body.text.length <= MAX_SHARED_SCAN_BYTES)
        return read_with_optional(&layout, upload, schema, out, warnings, err);
    return correct_width(&layout, schema, err) &&
           (layout_read_as(&layout, schema, keep, out, warnings, err) ||
            error_in_sheet(err, body.sheet));
}

/* Where bad rows are skipped, an object may lack a key that is kept, but not all of them may. */
static bool check_kept_keys(const TableLayout *layout, Names keep, Error *err)
{
    Names names;
    NameIndex index;
    TRY(layout_find_names(layout, &names, err));
    TRY(name_index_init(&index, names, &layout->body->arena, err));
    for (size_t k = 0; k < keep.count; k++)
        if (name_index_find(&index, text_of(keep.items[k])) == NO_CODE)
            return refuse_absent((Names){&keep.items[k], 1}, names, "", err);
    return true;
}

bool table_read_kept(const Upload *upload, const Schema *schema, Names keep, size_t good_rows,
                     Table **out, Error *err)
{
    g_auto(UploadBody) body = {.keeps_blank_rows = true, .wanted = &schema->index};
    g_autoptr(TableBuilder) builder = NULL;
    TableLayout layout;
    bool all = keeps_all(keep);
    TRY(body_open(&body, upload, err) && layout_open(&body, &layout, err));
    TRY(correct_width(&layout, schema, err));
    if (all)
        TRY(layout_find_names(&layout, &keep, err));
    TRY(schema_start_table(schema, keep, &builder, err));
    if (!all && layout.kind == LAYOUT_JSON_OBJECTS && good_rows > 0)
        TRY(check_kept_keys(&layout, keep, err));
    layout.max_rows += upload->faults->count;
    TRY(read_kept(&layout, keep, all, builder, err) || error_in_sheet(err, body.sheet));
    if (all)
        layout_drop_padding(&layout, builder, schema->names.count, NULL);
    builder->table.columns += schema->names.count;
    builder->table.width -= schema->names.count;
    *out = builder_finish(&builder);
    return true;
}

bool table_read_as(const Upload *upload, const Schema *schema, Names keep, Table **out,
                   Warnings *warnings, Error *err)
{
    return upload_read_as(upload, schema, keep, true, out, warnings, err) ||
           row_faults_offer_skipping(err);
}

bool layout_read_optional(const TableLayout *layout, const Schema *optional, Table **out,
                          Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(schema_start_table(optional, (Names){0}, &builder, err));
    OutputColumns outputs = {builder->columns, optional->rules,       &optional->index,
                             .optional = true, .may_be_absent = true, .of_all_rows = true};
    TRY(read_outputs(layout, outputs, builder, NULL, err));
    *out = builder_finish(&builder);
    return true;
}

bool table_read_optional(const Upload *upload, const Schema *schema, const Schema *optional,
                         Table **out, Error *err)
{
    g_auto(UploadBody) body = {.keeps_blank_rows = true};
    TableLayout layout;
    TRY(body_open(&body, upload, err) && layout_open(&body, &layout, err));
    TRY(correct_width(&layout, schema, err));
    layout.max_rows += upload->faults ? upload->faults->count : 0;
    return layout_read_optional(&layout, optional, out, err);
}
