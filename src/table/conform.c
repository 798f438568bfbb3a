/* Converts a table in memory to a schema. Columns that already fit are shared. The cells of the
 * others are converted by the same code that reads a request's cells. */
#include "schema_private.h"

static bool fits(const Column *column, ColumnType type, const CellRule *rule)
{
    if (column->type == COLUMN_BASKET)
        return true;
    if (rule->notation.missing)
        return false;
    if (holds_numbers(type))
        return column->type == type;
    return !holds_numbers(column->type) &&
           (!rule->notation.boolean_case ||
            rule->notation.boolean_case == column->notation->boolean_case);
}

static bool copy_cell(const Column *column, size_t row, ColumnSink *sink, Error *err)
{
    if (cell_is_missing(column, row))
        return sink_put(sink, row, text_of(""), err);
    if (!holds_numbers(column->type))
        return sink_put(sink, row, dictionary_text(column->levels, column->codes[row]), err);
    ValueText storage;
    double value = column->numbers[row];
    /* A model's levels are matched to dates by their instant, so those are spelt in UTC. */
    Text spelling = sink->rule->mode == CELLS_AS_LEVELS ? spell_value(column->type, value, &storage)
                                                        : spell_cell(column, row, &storage);
    bool is_string = column->type == COLUMN_DATE ||
                     (sink->rule->mode == CELLS_VERBATIM && cell_is_time_of_day(column, row));
    return is_string ? sink_put(sink, row, spelling, err)
                     : sink_put_number(sink, row, spelling, value, err);
}

/* As in a request's cells, numbers must be bare or have the unit that is expected. */
static bool check_unit(const Column *from, const Column *to, Error *err)
{
    const char *given = column_unit(from), *wanted = column_unit(to);
    if (from->type != COLUMN_NUMBER || to->type != COLUMN_NUMBER || (!given && !wanted))
        return true;
    if (!given && from->notation && (from->notation->percent || from->notation->currency))
        given = from->notation->percent ? "percent" : "a currency";
    if (!given || (wanted && units_agree(given, wanted)))
        return true;
    return fail_at(err, ERR_INVALID, 0, to->name,
                   "column \"%.*s\" is in %s, but the model expects %s; convert it, and upload the "
                   "data set again",
                   TEXT_EXCERPT(text_of(to->name)), given, wanted ? wanted : "no such unit");
}

static bool conform_column(const Column *source, const CellRule *rule, TableBuilder *builder,
                           Column *to, RowFaults *faults, Error *err)
{
    size_t rows = builder->table.rows;
    Column *from;
    TRY(ARENA_NEW(&builder->arena, from, 1, err));
    TRY(check_unit(source, to, err));
    *from = *source;
    if (to->type != COLUMN_DATE)
        TRY(column_restore_numbers(from, rows, &builder->arena, err));
    if (fits(from, to->type, rule)) {
        to->numbers = from->numbers;
        to->offsets = rule->notation.local_time ? from->offsets : NULL;
        to->codes = from->codes;
        to->levels = from->levels;
        to->starts = from->starts;
        if (rule->mode == CELLS_VERBATIM)
            to->notation = from->notation;
        return true;
    }
    ColumnSink sink = {.rule = rule};
    TRY(sinks_allocate_cells(&builder->arena, &sink, 1, rows, err));
    for (size_t r = 0; r < rows; r++)
        TRY(copy_cell(from, r, &sink, err) ||
            (row_faults_add(faults, r, err) && sink_put(&sink, r, text_of(""), err)));
    column_from_sink(to, &sink);
    if (holds_numbers(from->type) && !holds_numbers(to->type))
        to->source_values = from;
    return true;
}

static bool check_present(const Table *wanted, Names names, const NameIndex *index, Arena *arena,
                          Error *err)
{
    const char **absent;
    size_t count = 0;
    TRY(ARENA_NEW(arena, absent, wanted->width, err));
    for (size_t c = 0; c < wanted->width; c++) {
        if (name_index_find(index, text_of(wanted->columns[c].name)) == NO_CODE)
            absent[count++] = wanted->columns[c].name;
    }
    return count == 0 || refuse_absent((Names){absent, count}, names, "", err);
}

bool table_conform(const Table *table, const Schema *schema, Names keep, Table **out, Error *err)
{
    return table_conform_rows(table, schema, keep, NULL, out, err);
}

bool table_conform_rows(const Table *table, const Schema *schema, Names keep, RowFaults *faults,
                        Table **out, Error *err)
{
    bool baskets = table->width == 1 && table->columns[0].type == COLUMN_BASKET;
    TRY(schema_check_form(schema, baskets, err));
    g_auto(Arena) arena = {0};
    g_autoptr(TableBuilder) builder = NULL;
    Names names;
    NameIndex index;
    TRY(table_names(table, &arena, &names, err));
    TRY(name_index_init(&index, names, &arena, err));
    TRY(schema_start_table(schema,
                           baskets           ? (Names){0}
                           : keeps_all(keep) ? names
                                             : keep,
                           &builder, err));
    TRY(check_present(&builder->table, names, &index, &arena, err));
    arena_adopt(&builder->arena, table_ref(table), (GDestroyNotify)table_unref);
    builder->table.rows = table->rows;
    for (size_t c = 0; c < builder->table.width; c++) {
        Column *column = &builder->columns[c];
        uint32_t source = name_index_find(&index, text_of(column->name));
        CellRule kept = {.name = column->name, .mode = CELLS_VERBATIM};
        const CellRule *rule = c < schema->names.count ? &schema->rules[c] : &kept;
        TRY(conform_column(&table->columns[source], rule, builder, column, faults, err));
    }
    *out = builder_finish(&builder);
    return true;
}

bool table_conform_optional(const Table *table, const Schema *optional, Table **out, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(schema_start_table(optional, (Names){0}, &builder, err));
    arena_adopt(&builder->arena, table_ref(table), (GDestroyNotify)table_unref);
    builder->table.rows = table->rows;
    for (size_t c = 0; c < builder->table.width; c++) {
        Column *column = &builder->columns[c];
        ColumnSink absent = {.rule = &optional->rules[c]};
        size_t source;
        if (table_find(table, column->name, NULL, &source, &(Error){0})) {
            TRY(conform_column(&table->columns[source], absent.rule, builder, column, NULL, err));
            continue;
        }
        TRY(sinks_allocate_cells(&builder->arena, &absent, 1, table->rows, err));
        memset(absent.cells, 0xFF, table->rows * sizeof(uint32_t)); /* NO_CODE */
        column_from_sink(column, &absent);
    }
    *out = builder_finish(&builder);
    return true;
}
