/* Among features, NA may as well be a level of its own. Among labels it would be a class that the
 * model learns to predict, so there it is missing unless the other classes suggest that it is one.
 */
#include "fitd/table/target.h"

#include "table/read/remedies.h"

/* What the classes look like, not counting markers such as NA. */
typedef struct {
    size_t count, yes_or_no, numbers, regions;
    size_t short_codes[LETTER_CASES]; /* two-letter codes, counted by letter case */
} LabelKinds;

/* The letter case of a code such as NA, Na or na; CASE_AS_TYPED for any other text. */
static LetterCase short_code_case(Text text)
{
    if (text.length != 2 || !g_ascii_isalpha(text.bytes[0]) || !g_ascii_isalpha(text.bytes[1]))
        return CASE_AS_TYPED;
    return word_case(text);
}

static void count_class(LabelKinds *classes, Text name)
{
    static const char *const answers[] = {"ok", "ng", "ko", "si", "ja"};
    static const char *const regions[] = {"EU", "EMEA", "APAC", "LATAM"};
    if (missing_marker(name))
        return;
    classes->count++;
    classes->yes_or_no +=
        boolean_read(name, &(bool){0}) || is_among(name, answers, G_N_ELEMENTS(answers));
    classes->numbers += number_parse(name.bytes, name.length, &(double){0});
    classes->regions += is_among(name, regions, G_N_ELEMENTS(regions));
    classes->short_codes[short_code_case(name)]++;
}

/* Whether a marker is a real class. "None" may be a degree, as beside Mild and Severe, and NA may
 * be Namibia, North America or sodium. Beside only one other class, a marker must be the second
 * class. */
static bool is_class(Text marker, const LabelKinds *others, bool declared)
{
    if (others->count < 2 || (declared && others->numbers < others->count))
        return true;
    if (others->yes_or_no == others->count)
        return false;
    LetterCase spelt = short_code_case(marker);
    if (spelt == CASE_AS_TYPED)
        return text_equal(marker, text_of("None"));
    return others->regions > 0 || 2 * others->short_codes[spelt] > others->count;
}

static void report_marker(const Column *column, Text marker, Warnings *warnings)
{
    Text name = text_of(column->name);
    suggest(warn(warnings, "gap_marker_dropped",
                 "\"%s\" in the target \"%.*s\" was read as a missing label; if it is a class, "
                 "send the table with types=%.*s:category",
                 marker.bytes, TEXT_EXCERPT(name), TEXT_EXCERPT(name)),
            AS_TYPE("Keep it as a class", column->name, COLUMN_CATEGORY));
}

static bool drop_markers(Column *column, size_t rows, Names trained, Arena *arena,
                         Warnings *warnings, Error *err)
{
    const Dictionary *levels = column->levels;
    LabelKinds others = {0};
    for (size_t c = 0; c < trained.count; c++)
        count_class(&others, text_of(trained.items[c]));
    for (uint32_t code = 0; trained.count == 0 && code < levels->count; code++)
        count_class(&others, dictionary_text(levels, code));

    Dictionary *kept = dictionary_new(arena, err);
    uint32_t *recoded, *codes;
    TRY(kept && ARENA_NEW(arena, recoded, levels->count, err));
    for (uint32_t code = 0; code < levels->count; code++) {
        Text level = dictionary_text(levels, code);
        recoded[code] = NO_CODE;
        if (!missing_marker(level) || is_among(level, trained.items, trained.count) ||
            is_class(level, &others, column_type_is_declared(column)))
            TRY(dictionary_add(kept, level, &recoded[code], err));
        else if (trained.count == 0 && !column_type_is_declared(column))
            report_marker(column, level, warnings);
    }
    if (kept->count == levels->count)
        return true;
    TRY(ARENA_NEW(arena, codes, rows, err));
    for (size_t r = 0; r < rows; r++)
        codes[r] = column->codes[r] == NO_CODE ? NO_CODE : recoded[column->codes[r]];
    column->codes = codes;
    column->levels = kept;
    return true;
}

bool table_with_target(const Table *table, size_t target, Names classes, Table **out,
                       Warnings *warnings, Error *err)
{
    g_autoptr(TableBuilder) builder = NULL;
    TRY(builder_copy(table, &builder, err));
    Column *column = &builder->columns[target];
    if (column->type == COLUMN_CATEGORY || column->type == COLUMN_TEXT)
        TRY(drop_markers(column, table->rows, classes, &builder->arena, warnings, err));
    else if (!column_type_is_declared(column))
        TRY(column_restore_numbers(column, table->rows, &builder->arena, err));
    *out = builder_finish(&builder);
    return true;
}
