/* Reads a table whose types are unknown. A sample of rows shows which columns hold words, that is,
 * cells that are neither numbers nor dates. One scan then stores those columns as levels and the
 * rest as numbers or dates, while counting the cells of each type. A column is scanned again only
 * if the counts show that its first reading was wrong, or its words prove to be numbers with a
 * unit. */
#include "fitd/base/pool.h"
#include "table/csv/csv_reader.h"
#include "table/json/json_reader.h"
#include "table/read/remedies.h"
#include "table/workbook/sheet.h"
#include "typing.h"

enum { SAMPLE_ROWS = 64 };

typedef struct {
    TableLayout *layout;
    TableBuilder *builder;
    Arena *scratch;
    Warnings *warnings;
    TableEvidence evidence;
    RowScan scan; /* it has a sink, which stores the cells, for each column */

    /* These have an entry for each column. */
    CellRule *rules;
    TypeCounts *column_counts;
    ColumnType *declared; /* the type that the option `types` gives, or TYPE_NOT_GIVEN */
    ColumnType *forced;   /* the declared type, or the one that the column's use requires */
    Notation *notations;
    bool *may_have_sentinels;
    uint32_t target; /* the column that the request predicts, or NO_CODE */
} TypeInference;

static bool refuse_repeated_name(const TableLayout *layout, const char *name, Error *err)
{
    if (layout->kind != LAYOUT_CSV)
        return refuse_duplicate(text_of(name), err);
    size_t line = body_line(layout->body, layout->lines.bytes);
    return fail_at(err, ERR_INVALID, line, name,
                   "line %zu has the duplicate column name \"%.*s\"; rename one of the two, or add "
                   "header=false if the line is a row, or skip_rows if the header lies below",
                   line, TEXT_EXCERPT(text_of(name))) ||
           csv_offer_no_header(layout, err);
}

static uint32_t find_column(const NameIndex *index, const char *name)
{
    return g_utf8_validate(name, -1, NULL) ? name_index_find(index, text_of(name)) : NO_CODE;
}

static void apply_use(TypeInference *in, const NameIndex *index, ColumnUse use)
{
    uint32_t c;
    for (size_t i = 0; i < use.only.count; i++) {
        if ((c = find_column(index, use.only.items[i])) != NO_CODE)
            in->rules[c].unused = false;
    }
    for (size_t i = 0; i < use.except.count; i++) {
        if ((c = find_column(index, use.except.items[i])) != NO_CODE)
            in->rules[c].unused = true;
    }
    for (size_t i = 0; i < use.labels.count; i++) {
        if ((c = find_column(index, use.labels.items[i])) != NO_CODE)
            in->forced[c] = COLUMN_CATEGORY;
    }
    in->target = use.target ? find_column(index, use.target) : NO_CODE;
}

static bool name_columns(TypeInference *in, ColumnUse use, Error *err)
{
    const TableLayout *layout = in->layout;
    Names names;
    NameIndex index;
    TRY(layout_names(layout, &in->builder->arena, &names, err));
    TRY(name_index_init(&index, names, in->scratch, err));
    const MissingWords **missing;
    TRY(missing_by_column(in->evidence.given.missing, &index, &in->builder->arena, &missing, err));
    for (size_t c = 0; c < names.count; c++) {
        const char *name = names.items[c];
        if (name_index_exact(&index, text_of(name)) != c)
            return refuse_repeated_name(layout, name, err);
        in->builder->columns[c] = (Column){.name = name,
                                           .blank_header = layout_header_is_blank(layout, c),
                                           .notation = &in->notations[c]};
        in->rules[c] = (CellRule){.name = name,
                                  .mode = CELLS_INFER,
                                  .notation = in->evidence.given,
                                  .unused = use.only.count > 0};
        in->rules[c].notation.missing = missing[c];
        in->forced[c] = in->declared[c] = TYPE_NOT_GIVEN;
        if (!in->evidence.last_year_given)
            in->rules[c].notation.last_year = default_last_year(name, in->evidence.year);
    }
    if (layout->kind == LAYOUT_JSON_OBJECTS && index.folded->count < names.count)
        warn(in->warnings, "names_differ_in_case",
             "some keys differ only in letter case, and were read as separate columns");
    apply_use(in, &index, use);
    TRY(options_types(layout->body->options, &in->builder->table, in->declared, err));
    for (size_t c = 0; c < names.count; c++) {
        if (in->declared[c] != TYPE_NOT_GIVEN)
            in->forced[c] = in->declared[c] == TYPE_TAGS ? COLUMN_TEXT : in->declared[c];
    }
    return true;
}

static bool prepare(TypeInference *in, ColumnUse use, Error *err)
{
    size_t width = in->layout->width;
    Arena *arena = &in->builder->arena;
    uint32_t *sink_indices;
    TRY(options_notation(in->layout->body->options, arena, &in->evidence.given, err));
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    in->evidence.year = (unsigned)g_date_time_get_year(now);
    in->evidence.last_year_given = in->evidence.given.last_year != 0;
    TRY(ARENA_NEW(arena, in->notations, width, err));
    TRY(ARENA_NEW(in->scratch, in->rules, width, err));
    TRY(ARENA_NEW(in->scratch, in->column_counts, width, err));
    TRY(ARENA_NEW(in->scratch, in->declared, width, err));
    TRY(ARENA_NEW(in->scratch, in->forced, width, err));
    TRY(ARENA_NEW(in->scratch, in->may_have_sentinels, width, err));
    TRY(ARENA_NEW(in->scratch, in->scan.sinks, width, err));
    TRY(ARENA_NEW(in->scratch, sink_indices, width, err));
    for (size_t c = 0; c < width; c++) {
        in->scan.sinks[c] =
            (ColumnSink){.rule = &in->rules[c], .type_counts = &in->column_counts[c]};
        sink_indices[c] = (uint32_t)c;
    }
    in->scan.count = width;
    in->scan.sink_indices = sink_indices;
    if (in->layout->kind == LAYOUT_JSON_OBJECTS) {
        NameIndex *keys;
        TRY(ARENA_NEW(in->scratch, keys, 1, err));
        TRY(name_index_init(keys, in->layout->header, in->scratch, err));
        in->scan.index = keys;
    }
    return name_columns(in, use, err);
}

/* Objects need not have every key, so only the count from json_collect_keys bounds their rows. */
static size_t capacity(const TypeInference *in)
{
    const TableLayout *layout = in->layout;
    return layout->kind == LAYOUT_JSON_OBJECTS ? layout->max_rows
                                               : layout_capacity(layout, layout->width);
}

static bool find_word_columns(TypeInference *in, Error *err)
{
    g_auto(Arena) cells = {0};
    RowScan scan = in->scan;
    scan.sample = SAMPLE_ROWS;
    TRY(sinks_allocate_cells(&cells, scan.sinks, scan.count, MIN(capacity(in), SAMPLE_ROWS), err));
    TRY(layout_scan(in->layout, &scan, err));
    for (size_t c = 0; c < scan.count; c++) {
        bool forced = in->forced[c] != TYPE_NOT_GIVEN;
        if (forced ? !holds_numbers(in->forced[c]) : mostly_words(&in->column_counts[c]))
            in->rules[c].mode = CELLS_AS_LEVELS;
        in->column_counts[c] = (TypeCounts){0};
    }
    return true;
}

static bool count_level_types(const TypeInference *in, size_t c, const Notation *notation,
                              TypeCounts *out, Error *err)
{
    const ColumnSink *sink = &in->scan.sinks[c];
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    TRY(count_levels(sink->cells, in->scan.rows, sink->levels, &arena, &counts, err));
    for (uint32_t code = 0; code < sink->levels->count; code++)
        classify_cell(out, dictionary_text(sink->levels, code), notation, counts[code]);
    return true;
}

static bool scan_and_count(TypeInference *in, Error *err)
{
    TRY(sinks_allocate_cells(&in->builder->arena, in->scan.sinks, in->scan.count, capacity(in),
                             err));
    TRY(layout_scan(in->layout, &in->scan, err));
    in->builder->table.rows = in->scan.rows;
    for (size_t c = 0; c < in->scan.count; c++) {
        if (in->rules[c].mode == CELLS_AS_LEVELS && in->forced[c] == TYPE_NOT_GIVEN)
            TRY(count_level_types(in, c, &in->rules[c].notation, &in->column_counts[c], err));
        count_months_as_dates(&in->column_counts[c]);
        if (mostly_numbers(&in->column_counts[c]))
            in->evidence.table_flags |=
                in->column_counts[c].flags & (CERTAIN_POINT | CERTAIN_COMMA);
        else if (!mostly_words(&in->column_counts[c]))
            in->evidence.table_flags |= in->column_counts[c].flags & (CERTAIN_DMY | CERTAIN_MDY);
    }
    return true;
}

static TypeDecision decide_column(const TypeInference *in, size_t c)
{
    const ColumnSink *sink = &in->scan.sinks[c];
    bool declared = in->forced[c] == COLUMN_DATE;
    TableEvidence evidence = in->evidence;
    evidence.given = sink->rule->notation;
    TypeDecision decision;
    if ((declared || (in->forced[c] == TYPE_NOT_GIVEN && c != in->target)) &&
        decide_numeric_dates(sink, in->scan.rows, declared, &evidence, in->warnings, &decision))
        return decision;
    /* Words that must be numbers are first read as levels, which find_units looks at. */
    bool may_have_unit = in->forced[c] == COLUMN_NUMBER && sink->rule->mode == CELLS_INFER &&
                         mostly_words(sink->type_counts);
    return decide_type(sink->rule, sink->type_counts,
                       may_have_unit ? COLUMN_CATEGORY : in->forced[c], &evidence, in->warnings);
}

/* Sets the column's type, and its rule for the next scan. The rule is CELLS_SKIP if the stored
 * cells are already right. */
static bool apply_decision(TypeInference *in, size_t c, Error *err)
{
    CellRule *rule = &in->rules[c];
    ColumnSink *sink = &in->scan.sinks[c];
    TypeDecision decision = decide_column(in, c);
    bool had_codes = stores_codes(rule->mode), needs_codes = !holds_numbers(decision.type);
    in->builder->columns[c].type = decision.type;
    in->notations[c] = decision.rule.notation;
    in->evidence.missing_markers |= needs_codes ? 0 : sink->type_counts->markers;
    *rule = decision.rule;
    if (had_codes ? needs_codes : decision.values_are_final) {
        rule->mode = CELLS_SKIP;
    } else if (had_codes) {
        dictionary_clear(sink->levels);
        TRY(sinks_allocate_cells(&in->builder->arena, sink, 1, capacity(in), err));
    } else if (needs_codes) {
        sink->levels = dictionary_new(&in->builder->arena, err); /* the codes replace the numbers */
        TRY(sink->levels);
    } else if (sink->type_counts->flags & HAS_UTC_OFFSET) {
        TRY(ARENA_NEW(&in->builder->arena, sink->offsets, capacity(in), err));
    }
    return true;
}

/* If a column spells true and false in several letter cases, arranges for it to be read again in
 * the first of them. */
static void unify_boolean_case(TypeInference *in, size_t c)
{
    ColumnSink *sink = &in->scan.sinks[c];
    bool mixed = false;
    if (!holds_numbers(in->builder->columns[c].type))
        in->notations[c].boolean_case = levels_boolean_case(sink->levels, &mixed);
    in->rules[c].notation = in->notations[c];
    in->rules[c].mode = mixed ? CELLS_AS_LEVELS : CELLS_SKIP;
    if (mixed)
        dictionary_clear(sink->levels);
}

/* If a column's levels are numbers with a unit, or were declared to be numbers, arranges for them
 * to be read again as such. */
static bool find_units(TypeInference *in, size_t c, Error *err)
{
    const Column *column = &in->builder->columns[c];
    const Dictionary *levels = in->scan.sinks[c].levels;
    CellRule *rule = &in->rules[c];
    bool declared = in->forced[c] == COLUMN_NUMBER;
    if (column->type != COLUMN_CATEGORY || (in->forced[c] != TYPE_NOT_GIVEN && !declared))
        return true;
    Notation notation = rule->notation;
    TypeCounts counts = {0};
    notation.declared = declared;
    if (find_unit(levels, declared, &notation))
        TRY(count_level_types(in, c, &notation, &counts, err));
    else if (declared)
        counts = in->column_counts[c];
    else
        return true;
    if (!declared && !has_unit_throughout(&notation, &counts)) {
        /* One warning is enough: mixed_column if most values lack the unit, or units_in_cells. */
        TypeCounts *plain = &in->column_counts[c];
        if (rule->unused || 2 * plain->numbers + plain->dates > counts.numbers)
            return true;
        *plain = (TypeCounts){0};
        return warn_of_odd_cells(column->name, levels, &notation, &counts, in->warnings, err);
    }
    in->column_counts[c] = counts;
    rule->notation = notation;
    rule->mode = CELLS_AS_LEVELS;
    return apply_decision(in, c, err);
}

static bool offer_remedies(TypeInference *in, Error *err)
{
    const ColumnSink *failed = scan_failed_sink(&in->scan, err);
    if (!failed)
        return false;
    return offer_cell_remedies(in->layout, &in->scan, in->evidence.table_flags, err) ||
           offer(err, AS_TYPE("Read as a category", failed->rule->name, COLUMN_CATEGORY));
}

static bool read_again(TypeInference *in, Error *err)
{
    for (size_t c = 0; c < in->scan.count; c++) {
        if (in->rules[c].mode != CELLS_SKIP)
            return layout_scan(in->layout, &in->scan, err) || offer_remedies(in, err);
    }
    return true;
}

static bool came_as_booleans(const ColumnSink *sink)
{
    return sink->json_types & (1U << JSON_TRUE | 1U << JSON_FALSE) &&
           !(sink->json_types & 1U << JSON_STRING);
}

/* This is a pass over every number, so it is done in parallel, apart from the warnings. */
static bool screen_for_sentinels(void *context, size_t c, size_t lane G_GNUC_UNUSED,
                                 Error *err G_GNUC_UNUSED)
{
    TypeInference *in = context;
    in->may_have_sentinels[c] = in->builder->columns[c].type == COLUMN_NUMBER &&
                                may_have_sentinels(in->scan.sinks[c].cells, in->scan.rows);
    return true;
}

static bool finish_column(TypeInference *in, size_t c, Error *err)
{
    Column *column = &in->builder->columns[c];
    column_from_sink(column, &in->scan.sinks[c]);
    in->notations[c].declared = in->declared[c] != TYPE_NOT_GIVEN;
    in->notations[c].boolean = came_as_booleans(&in->scan.sinks[c]);
    if (column->type != COLUMN_DATE)
        in->notations[c].last_year = 0;
    if (in->declared[c] == TYPE_TAGS)
        return find_tag_separator(column->levels, true, &in->notations[c].separator, err);
    if (in->forced[c] != TYPE_NOT_GIVEN)
        return true;
    if (column->type == COLUMN_NUMBER && !in->rules[c].unused) {
        warn_of_serial_dates(column, in->scan.rows, in->warnings);
        return !in->may_have_sentinels[c] ||
               warn_of_sentinels(column, in->scan.rows, (EarlierNumbers){0}, in->warnings, err);
    }
    if (column->type != COLUMN_CATEGORY)
        return true;
    if (c != in->target)
        TRY(find_tag_separator(column->levels, false, &in->notations[c].separator, err));
    if (in->notations[c].separator) {
        column->type = COLUMN_TEXT;
        if (!in->rules[c].unused)
            warn_of_tags(column, in->warnings);
        return true;
    }
    if (!in->rules[c].unused)
        TRY(warn_of_mixture(column, &in->column_counts[c], in->warnings, err));
    g_auto(Arena) arena = {0};
    uint32_t *counts;
    TRY(count_levels(column->codes, in->scan.rows, column->levels, &arena, &counts, err));
    if (is_prose(column->levels, counts))
        column->type = COLUMN_TEXT;
    if (column->type == COLUMN_TEXT || in->rules[c].unused)
        return true;
    if (c != in->target) /* table_with_target deals with NA and the like in a target */
        warn_of_missing_markers(column, in->evidence.missing_markers, in->warnings);
    return merge_cases(&in->scan.sinks[c], in->scan.rows, in->scan.rows, counts, in->warnings, err);
}

static bool refuse_empty(const char *what, Error *err)
{
    return fail(err, ERR_INVALID, NULL, "the table has no %s; send at least one", what);
}

static bool infer(TypeInference *in, ColumnUse use, Error *err)
{
    size_t width = in->layout->width;
    TRY(prepare(in, use, err) && find_word_columns(in, err) && scan_and_count(in, err));
    if (in->scan.rows == 0)
        return refuse_empty("rows", err) ||
               (in->layout->kind == LAYOUT_CSV && csv_offer_header_as_row(in->layout, err));
    for (size_t c = 0; c < width; c++)
        TRY(apply_decision(in, c, err));
    TRY(read_again(in, err));
    for (size_t c = 0; c < width; c++) {
        in->rules[c].mode = CELLS_SKIP;
        TRY(find_units(in, c, err));
        if (in->rules[c].mode == CELLS_SKIP)
            unify_boolean_case(in, c);
    }
    TRY(read_again(in, err));
    TRY(parallel_for(width, screen_for_sentinels, in, err));
    for (size_t c = 0; c < width; c++)
        TRY(finish_column(in, c, err));
    layout_drop_padding(in->layout, in->builder, 0, in->warnings);
    if (width == 1 && in->scan.blank_rows > 0)
        warn(in->warnings, "blank_lines_kept",
             "the table has one column, so its blank lines (%zu) were read as missing values",
             in->scan.blank_rows);
    return in->builder->table.width > 0 || refuse_empty("columns", err);
}

static bool read_body(UploadBody *body, ColumnUse use, Table **out, Warnings *warnings, Error *err)
{
    TableLayout layout;
    TRY(layout_open(body, &layout, err));
    sheet_warn(&layout, warnings);
    if (layout.kind == LAYOUT_BASKETS)
        return baskets_read(&layout, out, err);
    if (layout.kind == LAYOUT_CSV)
        TRY(csv_check_shape(&layout, warnings, err));
    if (layout.kind == LAYOUT_JSON_OBJECTS)
        TRY(json_collect_keys(&layout, err));
    if (layout.width == 0)
        return refuse_empty(layout.max_rows == 0 ? "rows" : "columns", err);

    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_new(layout.width, NULL, &builder, err));
    TypeInference inference = {.layout = &layout,
                               .builder = builder,
                               .scratch = &body->arena,
                               .warnings = warnings,
                               .evidence.delimiter = layout.dialect.delimiter};
    TRY(infer(&inference, use, err));
    layout_warn(&layout, warnings);
    if (layout.kind == LAYOUT_CSV)
        TRY(csv_check_header(&layout, &builder->table, warnings, err) &&
            csv_check_footer(&layout, &builder->table, warnings, err));
    *out = builder_finish(&builder);
    return true;
}

bool table_read(const Upload *upload, ColumnUse use, Table **out, Warnings *warnings, Error *err)
{
    g_auto(UploadBody) body = {0};
    TRY(body_open(&body, upload, err));
    return read_body(&body, use, out, warnings, err) || error_in_sheet(err, body.sheet);
}
