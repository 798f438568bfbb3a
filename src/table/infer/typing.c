#include "typing.h"

#include "table/read/remedies.h"

bool mostly_numbers(const TypeCounts *type_counts)
{
    return type_counts->numbers > type_counts->dates + type_counts->words;
}

bool mostly_words(const TypeCounts *type_counts)
{
    return type_counts->words > type_counts->numbers + type_counts->dates;
}

/* Stray words are few if they are at most one cell in twenty, or one or two in a short column. */
static bool are_few(size_t strays, size_t values)
{
    return strays * 19 <= values || (strays == 1 && values >= 2) || (strays == 2 && values >= 6);
}

void count_months_as_dates(TypeCounts *type_counts)
{
    if (type_counts->months < type_counts->words || type_counts->numbers > 0 ||
        !are_few(type_counts->months, type_counts->dates))
        return;
    type_counts->dates += type_counts->months;
    type_counts->words = type_counts->months = 0;
}

/* A column that does not show its decimal mark follows the other columns. Files with semicolons
 * mostly come from countries that use the decimal comma, so in those 1.234 needs evidence too. */
static DecimalMark find_mark(SpellingFlags flags, const TableEvidence *evidence)
{
    if (evidence->given.decimal != MARK_UNKNOWN)
        return evidence->given.decimal;
    if (flags & (CERTAIN_POINT | CERTAIN_COMMA))
        return flags & CERTAIN_POINT ? MARK_POINT : MARK_COMMA;
    DecimalMark others = certain_mark(evidence->table_flags);
    if (others == MARK_COMMA && flags & MAYBE_POINT && evidence->delimiter != ';')
        return MARK_UNKNOWN;
    if (others != MARK_UNKNOWN)
        return others;
    return flags & MAYBE_COMMA || (flags & MAYBE_POINT && evidence->delimiter == ';') ? MARK_UNKNOWN
                                                                                      : MARK_POINT;
}

static TypeDecision decide_numbers(const char *name, SpellingFlags flags,
                                   const TableEvidence *evidence)
{
    Notation notation = evidence->given;
    notation.decimal = find_mark(flags, evidence);
    bool comma = notation.decimal == MARK_COMMA, known = notation.decimal != MARK_UNKNOWN;
    bool thousands = known && flags & (comma ? MAYBE_POINT : MAYBE_COMMA);
    notation.grouped |= thousands || flags & HAS_THOUSANDS;
    notation.percent = flags & PERCENT;
    notation.currency = (uint8_t)__builtin_ffs((int)((flags & CURRENCIES) / FIRST_CURRENCY));

    CellRule rule = rule_for(name, COLUMN_NUMBER, notation);
    rule.refused |= !known ? MAYBE_POINT | MAYBE_COMMA : comma ? CERTAIN_POINT : CERTAIN_COMMA;
    rule.refused |= notation.percent ? UNITLESS : 0;
    return (TypeDecision){COLUMN_NUMBER, rule,
                          !thousands || evidence->given.decimal != MARK_UNKNOWN};
}

static TypeDecision decide_dates(const char *name, SpellingFlags flags,
                                 const TableEvidence *evidence)
{
    Notation notation = evidence->given;
    notation.local_time = true;
    if (notation.order == ORDER_UNKNOWN && flags & (CERTAIN_DMY | CERTAIN_MDY | DOTTED_DATE))
        notation.order =
            (flags & (CERTAIN_DMY | CERTAIN_MDY)) == CERTAIN_MDY ? ORDER_MDY : ORDER_DMY;
    bool order_stands = notation.order != ORDER_MDY || evidence->given.order == ORDER_MDY;
    return (TypeDecision){COLUMN_DATE, rule_for(name, COLUMN_DATE, notation),
                          order_stands && !(flags & HAS_UTC_OFFSET)};
}

/* Whether the name has the word, other than at the end of a longer one in small letters. */
static bool name_has(const char *name, const char *word)
{
    const char *at = strcasestr(name, word);
    return at && (at == name || !g_ascii_islower(at[-1]) || g_ascii_isupper(*at));
}

/* Due dates lie some years ahead, but dates of birth never do. */
uint8_t default_last_year(const char *name, unsigned year)
{
    enum { YEARS_AHEAD = 20 };
    static const char *const births[] = {
        "birth",     "ofbirth",    "born",       "dob",     "bday", "geburt", "geboorte",
        "naissance", "nacimiento", "nascimento", "nascita", "出生", "生日",   "生年"};
    bool is_birth = false;
    for (size_t i = 0; i < G_N_ELEMENTS(births); i++)
        is_birth |= name_has(name, births[i]);
    is_birth = is_birth && !name_has(name, "due") && !name_has(name, "expected") &&
               !name_has(name, "next");
    year += is_birth ? 0 : YEARS_AHEAD;
    return (uint8_t)(CLAMP(year, MIN_LAST_YEAR, MAX_LAST_YEAR) - YEAR_BASE);
}

static void warn_of_date_notation(const char *name, SpellingFlags flags,
                                  const TableEvidence *evidence, Warnings *warnings)
{
    unsigned last_year = last_year_of(&evidence->given);
    if (evidence->given.order == ORDER_UNKNOWN && !(flags & (CERTAIN_DMY | CERTAIN_MDY)) &&
        flags & DOTTED_DATE)
        suggest(warn(warnings, "date_order_assumed",
                     "column \"%.*s\" was read with the day first; date_order=mdy overrules that",
                     TEXT_EXCERPT(text_of(name))),
                DAY_FIRST(evidence->table_flags), MONTH_FIRST(evidence->table_flags));
    if (flags & MONTH_ONLY)
        suggest(
            warn(warnings, "months_as_dates",
                 "column \"%.*s\" was read as dates, with a month such as 2024-01 as its first day",
                 TEXT_EXCERPT(text_of(name))),
            AS_TYPE("Read as a category", name, COLUMN_CATEGORY));
    if (flags & SHORT_YEAR && !evidence->last_year_given)
        suggest(warn(warnings, "short_years",
                     "column \"%.*s\" was read as dates that end in a two-digit year, from %u to "
                     "%u; two_digit_year_max=YEAR gives another last year",
                     TEXT_EXCERPT(text_of(name)), last_year - 99, last_year),
                remedy_if(last_year > evidence->year,
                          REMEDY("None is after this year",
                                 count_option("two_digit_year_max", evidence->year))),
                REMEDY("All are from 2000 on", count_option("two_digit_year_max", 2099)),
                AS_TYPE("Read as a category", name, COLUMN_CATEGORY));
}

static void warn_of_number_notation(const CellRule *rule, SpellingFlags flags,
                                    const TableEvidence *evidence, Warnings *warnings)
{
    Text name = text_of(rule->name);
    bool comma = rule->notation.decimal == MARK_COMMA;
    if (flags & (PERCENT | CURRENCIES))
        suggest(warn(warnings, "unit_sign_dropped", "column \"%.*s\" was read without its %s",
                     TEXT_EXCERPT(name),
                     flags & PERCENT ? "percent signs, so 12% is 12" : "currency signs"),
                AS_TYPE("Read as a category", rule->name, COLUMN_CATEGORY));
    if (has_unit(&rule->notation) && !rule->notation.declared)
        suggest(rule->notation.time_of_day
                    ? warn(warnings, "times_of_day",
                           "column \"%.*s\" was read as times of day, in hours since midnight; add "
                           "types=%.*s:category if it holds labels",
                           TEXT_EXCERPT(name), TEXT_EXCERPT(name))
                    : warn(warnings, "unit_dropped",
                           "column \"%.*s\" was read as numbers in %s; add types=%.*s:category if "
                           "it holds labels",
                           TEXT_EXCERPT(name), rule->notation.unit, TEXT_EXCERPT(name)),
                AS_TYPE("Keep as numbers", rule->name, COLUMN_NUMBER),
                AS_TYPE("Read as a category", rule->name, COLUMN_CATEGORY));
    if (evidence->given.decimal != MARK_UNKNOWN)
        return;
    Warning *warning = NULL;
    if (comma && flags & (CERTAIN_COMMA | MAYBE_COMMA | MAYBE_POINT))
        warning =
            warn(warnings, "decimal_comma",
                 "numbers were read with a decimal comma, and any points in them as thousands "
                 "separators; add decimal=, to confirm that, or types=COLUMN:category to keep a "
                 "column as it was typed");
    else if (rule->notation.grouped)
        warning = warn(warnings, "thousands_separators",
                       "column \"%.*s\" was read as numbers with thousands separators",
                       TEXT_EXCERPT(name));
    if (!warning)
        return;
    g_autofree char *label = g_strdup_printf("Read \"%.*s\" as a category", TEXT_EXCERPT(name));
    suggest(warning,
            comma ? DECIMAL_COMMA(evidence->table_flags) : DECIMAL_POINT(evidence->table_flags),
            AS_TYPE(label, rule->name, COLUMN_CATEGORY));
}

/* `values` counts the numbers or the dates, whichever are more. `strays` counts all other cells
 * that are not missing. */
typedef struct {
    bool dates;
    size_t values, strays;
} TypeMixture;

static TypeMixture mixture_of(const TypeCounts *type_counts)
{
    return (TypeMixture){type_counts->dates > type_counts->numbers,
                         MAX(type_counts->dates, type_counts->numbers),
                         type_counts->words + MIN(type_counts->dates, type_counts->numbers)};
}

static bool is_mixed(const TypeCounts *type_counts)
{
    TypeMixture mix = mixture_of(type_counts);
    return !are_few(mix.strays, mix.values) && (mix.dates || mix.strays > type_counts->infinities);
}

/* A month may be a point in time, or a label to predict or group by. */
static void warn_of_months(const CellRule *guess, const TypeCounts *type_counts, Warnings *warnings)
{
    if (guess->unused || type_counts->months < type_counts->words ||
        !(type_counts->flags & NOT_YEAR_RANGE))
        return;
    suggest(warn(warnings, "months_kept",
                 "column \"%.*s\" has months such as 2024-01, and was read as a category; add "
                 "types=%.*s:date to follow a trend into later months",
                 TEXT_EXCERPT(text_of(guess->name)), TEXT_EXCERPT(text_of(guess->name))),
            AS_TYPE("Keep as a category", guess->name, COLUMN_CATEGORY),
            AS_TYPE("Read as dates", guess->name, COLUMN_DATE));
}

/* The type that the cells suggest, strays aside. */
static ColumnType likely_type(const CellRule *guess, const TypeCounts *type_counts,
                              Warnings *warnings)
{
    TypeMixture mix = mixture_of(type_counts);
    if (mix.values == 0) {
        warn_of_months(guess, type_counts, warnings);
        return mix.strays == 0 && !type_counts->markers ? COLUMN_NUMBER : COLUMN_CATEGORY;
    }
    if (is_mixed(type_counts))
        return COLUMN_CATEGORY;
    if (mix.dates || type_counts->flags & NOT_ONLY_DIGITS ||
        !(type_counts->flags & (ZERO_PADDED | INEXACT)))
        return mix.dates ? COLUMN_DATE : COLUMN_NUMBER;
    if (!guess->unused)
        suggest(warn(warnings, "codes_kept",
                     "column \"%.*s\" was read as a category, to keep its %s; add "
                     "types=%.*s:number if it holds amounts",
                     TEXT_EXCERPT(text_of(guess->name)),
                     type_counts->flags & ZERO_PADDED ? "leading zeros" : "long numbers exact",
                     TEXT_EXCERPT(text_of(guess->name))),
                AS_TYPE("Keep as a category", guess->name, COLUMN_CATEGORY),
                AS_TYPE("Read as numbers", guess->name, COLUMN_NUMBER));
    return COLUMN_CATEGORY;
}

bool warn_of_mixture(const Column *column, const TypeCounts *type_counts, Warnings *warnings,
                     Error *err)
{
    TypeMixture mix = mixture_of(type_counts);
    if (!is_mixed(type_counts) || mix.values * 3 < mix.strays)
        return true;
    g_auto(StrayWords) strays = {0};
    for (uint32_t code = 0; code < column->levels->count && strays.words.count <= MAX_STRAYS;
         code++) {
        Text level = dictionary_text(column->levels, code);
        TypeCounts one = {0};
        classify_cell(&one, level, column->notation, 1);
        if (one.words + (mix.dates ? one.numbers : one.dates) > 0)
            TRY(strays_add(&strays, column->name, level, err));
    }
    suggest(warn(warnings, "mixed_column",
                 "column \"%.*s\" has %zu %s and %zu other values, so it was read as a category; "
                 "if those stand for missing values, list them in the option missing",
                 TEXT_EXCERPT(text_of(column->name)), mix.values, mix.dates ? "dates" : "numbers",
                 mix.strays),
            AS_TYPE("Keep as a category", column->name, COLUMN_CATEGORY),
            strays_as_missing(&strays, NULL));
    return true;
}

TypeDecision decide_type(const CellRule *guess, const TypeCounts *type_counts, ColumnType forced,
                         const TableEvidence *evidence, Warnings *warnings)
{
    ColumnType type = forced != TYPE_NOT_GIVEN ? forced : likely_type(guess, type_counts, warnings);
    TypeDecision decision = {type, rule_for(guess->name, type, evidence->given), false};
    if (type == COLUMN_NUMBER || type == COLUMN_DATE) {
        TypeDecision typed = type == COLUMN_DATE
                                 ? decide_dates(guess->name, type_counts->flags, evidence)
                                 : decide_numbers(guess->name, type_counts->flags, evidence);
        bool consistent = type_counts->words == 0 && !(type_counts->flags & typed.rule.refused) &&
                          (type == COLUMN_DATE ? type_counts->numbers : type_counts->dates) == 0;
        typed.values_are_final &= consistent;
        if (consistent && !guess->unused && type == COLUMN_DATE)
            warn_of_date_notation(guess->name, type_counts->flags, evidence, warnings);
        else if (consistent && !guess->unused)
            warn_of_number_notation(&typed.rule, type_counts->flags, evidence, warnings);
        if (consistent || !guess->unused)
            decision = typed;
        else
            decision = (TypeDecision){
                COLUMN_CATEGORY, rule_for(guess->name, COLUMN_CATEGORY, evidence->given), false};
    }
    decision.rule.unused = guess->unused;
    return decision;
}

bool decide_numeric_dates(const ColumnSink *sink, size_t rows, bool declared,
                          const TableEvidence *evidence, Warnings *warnings, TypeDecision *out)
{
    const CellRule *guess = sink->rule;
    const TypeCounts *type_counts = sink->type_counts;
    double *cells = sink->cells;
    if (guess->mode != CELLS_INFER || type_counts->words + type_counts->dates != 0 ||
        (type_counts->flags & (AMOUNT_FLAGS | ZERO_PADDED | MAYBE_POINT | MAYBE_COMMA)))
        return false;
    NumericDate form = numeric_date_guess(guess->name, cells, rows, declared);
    if (form == NUMERIC_NONE)
        return false;
    *out = decide_dates(guess->name, 0, evidence);
    out->rule.notation.numeric = form;
    out->rule.unused = guess->unused;
    for (size_t r = 0; r < rows; r++)
        out->values_are_final &= isnan(cells[r]) || numeric_date_read(cells[r], form, &cells[r]);
    if (!declared && !guess->unused)
        suggest(warn(warnings, "numbers_as_dates",
                     "column \"%.*s\" was read as dates, written as %s; add types=%.*s:number if "
                     "it holds amounts or codes",
                     TEXT_EXCERPT(text_of(guess->name)), numeric_date_name(form),
                     TEXT_EXCERPT(text_of(guess->name))),
                AS_TYPE("Keep as dates", guess->name, COLUMN_DATE),
                AS_TYPE("Read as numbers", guess->name, COLUMN_NUMBER));
    return true;
}

LetterCase levels_boolean_case(const Dictionary *levels, bool *mixed)
{
    LetterCase first = CASE_AS_TYPED;
    *mixed = false;
    for (uint32_t code = 0; code < levels->count; code++) {
        Text level = dictionary_text(levels, code);
        if (first == CASE_AS_TYPED)
            first = boolean_case_of(level);
        *mixed |= !text_equal(level, boolean_in_case(level, first));
    }
    return first;
}
