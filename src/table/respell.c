/* Matches a data set's numbers or dates to a model's levels by value, so that 1.1 finds "1.10". */
#include "builder.h"
#include "fitd/table/schema.h"

/* The rule that the column's values were once read under. */
static CellRule rule_of_upload(const Column *column)
{
    const Column *stored = column->source_values;
    CellRule rule = rule_for(column->name, stored->type, *stored->notation);
    /* Among digits alone, 007 would have made the column a category. */
    const Dictionary *levels = column->levels;
    TypeCounts type_counts = {0};
    for (uint32_t code = 0; code < levels->count; code++)
        classify_cell(&type_counts, dictionary_text(levels, code), &rule.notation, 1);
    if (!(type_counts.flags & NOT_ONLY_DIGITS))
        rule.refused |= ZERO_PADDED | INEXACT;
    return rule;
}

/* Whether the column holds the value that this spelling would have been stored as. `code` receives
 * the value's level, or the number of levels for a missing value. */
static bool find_value(const Column *column, const CellRule *rule, Text spelling, uint32_t *code)
{
    ColumnType type = column->source_values->type;
    TypeCounts type_counts = {0};
    ValueText storage;
    double value = classify_cell(&type_counts, spelling, &rule->notation, 1);
    if (type_counts.words > type_counts.months || type_counts.flags & rule->refused ||
        (type == COLUMN_DATE ? type_counts.numbers : type_counts.dates + type_counts.months) > 0)
        return false;
    *code = isnan(value) ? column->levels->count
                         : dictionary_find(column->levels, spell_value(type, value, &storage));
    return *code != NO_CODE;
}

/* Up to two of the model's spellings of one value. Each is NULL if there is none. */
typedef struct {
    const char *one, *another;
} KnownSpellings;

static bool refuse_spellings(const Column *column, KnownSpellings spellings, Error *err)
{
    Text name = text_of(column->name);
    return fail_at(err, ERR_AMBIGUOUS, 0, column->name,
                   "the model tells \"%.*s\" from \"%.*s\" in column \"%.*s\", but the data set "
                   "stores that column as %ss, in which they are the same; upload it again with "
                   "types=%.*s:category, or send the file as the body",
                   TEXT_EXCERPT(text_of(spellings.one)), TEXT_EXCERPT(text_of(spellings.another)),
                   TEXT_EXCERPT(name), column_type_names[column->source_values->type],
                   TEXT_EXCERPT(name));
}

bool column_respell(const Column *column, size_t rows, Names known, Arena *arena, Column *out,
                    Error *err)
{
    if (column->levels->count ==
        0) { /* every cell was empty, since NA alone would have made a category */
        *out = *column;
        return true;
    }
    uint32_t missing_code = column->levels->count, *codes;
    KnownSpellings *spellings;
    Dictionary *levels = dictionary_new(arena, err);
    TRY(levels && ARENA_NEW(arena, codes, rows, err) &&
        ARENA_NEW(arena, spellings, missing_code + 1, err));
    CellRule rule = rule_of_upload(column);
    for (size_t i = 0; i < known.count; i++) {
        uint32_t code;
        if (find_value(column, &rule, text_of(known.items[i]), &code))
            spellings[code] = (KnownSpellings){known.items[i], spellings[code].one};
    }
    for (size_t r = 0; r < rows; r++) {
        uint32_t code = MIN(column->codes[r], missing_code);
        if (spellings[code].another)
            return refuse_spellings(column, spellings[code], err);
        Text cell = spellings[code].one    ? text_of(spellings[code].one)
                    : code == missing_code ? text_of("")
                                           : dictionary_text(column->levels, code);
        codes[r] = NO_CODE;
        if (cell.length > 0)
            TRY(dictionary_add(levels, cell, &codes[r], err));
    }
    *out = (Column){.name = column->name,
                    .type = column->type,
                    .notation = column->notation,
                    .codes = codes,
                    .levels = levels};
    return true;
}
