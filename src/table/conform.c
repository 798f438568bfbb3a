/* Fits a table in memory to a schema. Columns that already fit are shared; the cells of the
 * others go the way that a request's cells do. */
#include "schema_private.h"

static bool fits(const Column *column, ColumnType type, const Rule *rule)
{
    if (column->type == COLUMN_BASKET)
        return true;
    if (rule->notation.missing)
        return false;
    if (holds_numbers(type))
        return column->type == type;
    return !holds_numbers(column->type) &&
           (!rule->notation.truth || rule->notation.truth == column->notation->truth);
}

static bool copy_cell(const Column *column, size_t row, Slot *slot, Error *err)
{
    if (cell_is_missing(column, row))
        return slot_put(slot, row, text_of(""), err);
    if (!holds_numbers(column->type))
        return slot_put(slot, row, dictionary_text(column->levels, column->codes[row]), err);
    ValueText room;
    double value = column->numbers[row];
    /* A model's levels are matched to dates by their instant, so those are spelt in UTC. */
    Text spelling = slot->rule->take == TAKE_LEVELS ? spell_value(column->type, value, &room)
                                                    : spell_cell(column, row, &room);
    return column->type == COLUMN_DATE ? slot_put(slot, row, spelling, err)
                                       : slot_put_number(slot, row, spelling, value, err);
}

static bool conform_column(const Column *source, const Rule *rule, Draft *draft, Column *to,
                           Error *err)
{
    size_t rows = draft->table.rows;
    Column *from;
    TRY(ARENA_NEW(&draft->arena, from, 1, err));
    *from = *source;
    if (to->type != COLUMN_DATE)
        TRY(column_restore_numbers(from, rows, &draft->arena, err));
    if (fits(from, to->type, rule)) {
        to->numbers = from->numbers;
        to->offsets = rule->notation.local_time ? from->offsets : NULL;
        to->codes = from->codes;
        to->levels = from->levels;
        to->starts = from->starts;
        if (rule->take == TAKE_VERBATIM)
            to->notation = from->notation;
        return true;
    }
    Slot slot = {.rule = rule};
    TRY(draft_furnish(draft, &slot, 1, rows, err));
    for (size_t r = 0; r < rows; r++)
        TRY(copy_cell(from, r, &slot, err));
    column_adopt(to, &slot);
    if (holds_numbers(from->type) && !holds_numbers(to->type))
        to->spelt_from = from;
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
    bool baskets = table->width == 1 && table->columns[0].type == COLUMN_BASKET;
    TRY(schema_check_form(schema, baskets, err));
    g_auto(Arena) arena = {0};
    g_autoptr(Draft) draft = NULL;
    Names names;
    NameIndex index;
    TRY(table_names(table, &arena, &names, err));
    TRY(name_index_init(&index, names, &arena, err));
    TRY(schema_draft(schema, baskets ? (Names){0} : keeps_all(keep) ? names : keep, &draft, err));
    TRY(check_present(&draft->table, names, &index, &arena, err));
    draft_borrow(draft, table);
    draft->table.rows = table->rows;
    for (size_t c = 0; c < draft->table.width; c++) {
        Column *column = &draft->columns[c];
        uint32_t source = name_index_find(&index, text_of(column->name));
        Rule kept = {.name = column->name, .take = TAKE_VERBATIM};
        const Rule *rule = c < schema->names.count ? &schema->rules[c] : &kept;
        TRY(conform_column(&table->columns[source], rule, draft, column, err));
    }
    *out = draft_finish(&draft);
    return true;
}
