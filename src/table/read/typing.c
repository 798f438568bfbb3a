#include "typing.h"

#include "numeric_dates.h"
#include "remedies.h"

#include <math.h>

enum {
    SERIAL_1970 = 25569, /* as spreadsheets count days */
    SERIAL_2050 = 54789,
};

bool mostly_numbers(const Census *census)
{
    return census->numbers > census->dates + census->words;
}

bool mostly_words(const Census *census)
{
    return census->words > census->numbers + census->dates;
}

/* One in twenty, or in a short column one or two. */
static bool are_few(size_t strays, size_t values)
{
    return strays * 19 <= values || (strays == 1 && values >= 2) || (strays == 2 && values >= 6);
}

void admit_months(Census *census)
{
    if (census->months < census->words || census->numbers > 0 ||
        !are_few(census->months, census->dates))
        return;
    census->dates += census->months;
    census->words = census->months = 0;
}

/* A column that does not show its mark follows the others. Files with semicolons mostly come from
 * lands of the decimal comma, so there 1.234 needs evidence too. */
static DecimalMark find_mark(Traits traits, const Setting *setting)
{
    if (setting->given.decimal != MARK_UNKNOWN)
        return setting->given.decimal;
    if (traits & (SAYS_POINT | SAYS_COMMA))
        return traits & SAYS_POINT ? MARK_POINT : MARK_COMMA;
    DecimalMark others = mark_said_by(setting->shown);
    if (others == MARK_COMMA && traits & MAYBE_POINT && setting->delimiter != ';')
        return MARK_UNKNOWN;
    if (others != MARK_UNKNOWN)
        return others;
    return traits & MAYBE_COMMA || (traits & MAYBE_POINT && setting->delimiter == ';')
               ? MARK_UNKNOWN
               : MARK_POINT;
}

static Verdict judge_numbers(const char *name, Traits traits, const Setting *setting)
{
    Notation notation = setting->given;
    notation.decimal = find_mark(traits, setting);
    bool comma = notation.decimal == MARK_COMMA, known = notation.decimal != MARK_UNKNOWN;
    bool thousands = known && traits & (comma ? MAYBE_POINT : MAYBE_COMMA);
    notation.grouped |= thousands || traits & GROUPED;
    notation.percent = traits & PERCENT;
    notation.currency = (uint8_t)__builtin_ffs((int)((traits & CURRENCIES) / FIRST_CURRENCY));

    Rule rule = rule_for(name, COLUMN_NUMBER, notation);
    rule.refused |= !known ? MAYBE_POINT | MAYBE_COMMA : comma ? SAYS_POINT : SAYS_COMMA;
    rule.refused |= notation.percent ? BARE : 0;
    return (Verdict){COLUMN_NUMBER, rule, !thousands || setting->given.decimal != MARK_UNKNOWN};
}

static Verdict judge_dates(const char *name, Traits traits, const Setting *setting)
{
    Notation notation = setting->given;
    notation.local_time = true;
    if (notation.order == ORDER_UNKNOWN && traits & (SAYS_DMY | SAYS_MDY | DOTTED))
        notation.order = (traits & (SAYS_DMY | SAYS_MDY)) == SAYS_MDY ? ORDER_MDY : ORDER_DMY;
    bool order_stands = notation.order != ORDER_MDY || setting->given.order == ORDER_MDY;
    return (Verdict){COLUMN_DATE, rule_for(name, COLUMN_DATE, notation),
                     order_stands && !(traits & ZONED)};
}

static void report_dates(const char *name, Traits traits, const Setting *setting,
                         Warnings *warnings)
{
    if (setting->given.order == ORDER_UNKNOWN && !(traits & (SAYS_DMY | SAYS_MDY)) &&
        traits & DOTTED)
        suggest(warn(warnings, "date_order_assumed",
                     "column \"%.*s\" was read with the day first; date_order=mdy overrules that",
                     TEXT_EXCERPT(text_of(name))),
                DAY_FIRST(setting->shown), MONTH_FIRST(setting->shown));
    if (traits & MONTH_ONLY)
        suggest(
            warn(warnings, "months_as_dates",
                 "column \"%.*s\" was read as dates, with a month such as 2024-01 as its first day",
                 TEXT_EXCERPT(text_of(name))),
            AS_TYPE("Read as a category", name, COLUMN_CATEGORY));
    if (traits & SHORT_YEAR)
        suggest(warn(warnings, "short_years",
                     "column \"%.*s\" was read as dates that end in a two-digit year, from 1969 to "
                     "2068",
                     TEXT_EXCERPT(text_of(name))),
                AS_TYPE("Read as a category", name, COLUMN_CATEGORY));
}

static void report_numbers(const Rule *rule, Traits traits, const Setting *setting,
                           Warnings *warnings)
{
    Text name = text_of(rule->name);
    bool comma = rule->notation.decimal == MARK_COMMA;
    if (traits & (PERCENT | CURRENCIES))
        suggest(warn(warnings, "unit_sign_dropped", "column \"%.*s\" was read without its %s",
                     TEXT_EXCERPT(name),
                     traits & PERCENT ? "percent signs, so 12% is 12" : "currency signs"),
                AS_TYPE("Read as a category", rule->name, COLUMN_CATEGORY));
    if (setting->given.decimal != MARK_UNKNOWN)
        return;
    Warning *warning = NULL;
    if (comma && traits & (SAYS_COMMA | MAYBE_COMMA | MAYBE_POINT))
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
    suggest(warning, comma ? DECIMAL_COMMA(setting->shown) : DECIMAL_POINT(setting->shown),
            AS_TYPE(label, rule->name, COLUMN_CATEGORY));
}

/* The numbers or the dates, whichever are more, against all else that is not a gap. */
typedef struct {
    bool dates;
    size_t values, strays;
} Mixture;

static Mixture mixture_of(const Census *census)
{
    return (Mixture){census->dates > census->numbers, MAX(census->dates, census->numbers),
                     census->words + MIN(census->dates, census->numbers)};
}

static bool is_mixed(const Census *census)
{
    Mixture mix = mixture_of(census);
    return !are_few(mix.strays, mix.values) && (mix.dates || mix.strays > census->infinities);
}

/* A month may be a point in time, or a label to predict or group by. */
static void question_months(const Rule *guess, const Census *census, Warnings *warnings)
{
    if (guess->unused || census->months < census->words || !(census->traits & NOT_SEASON))
        return;
    suggest(warn(warnings, "months_kept",
                 "column \"%.*s\" has months such as 2024-01, and was read as a category; add "
                 "types=%.*s:date to follow a trend into later months",
                 TEXT_EXCERPT(text_of(guess->name)), TEXT_EXCERPT(text_of(guess->name))),
            AS_TYPE("Keep as a category", guess->name, COLUMN_CATEGORY),
            AS_TYPE("Read as dates", guess->name, COLUMN_DATE));
}

/* The type that the cells suggest, strays aside. */
static ColumnType likely_type(const Rule *guess, const Census *census, Warnings *warnings)
{
    Mixture mix = mixture_of(census);
    if (mix.values == 0) {
        question_months(guess, census, warnings);
        return mix.strays == 0 && !census->markers ? COLUMN_NUMBER : COLUMN_CATEGORY;
    }
    if (is_mixed(census))
        return COLUMN_CATEGORY;
    if (mix.dates || census->traits & NOT_CODE || !(census->traits & (PADDED | INEXACT)))
        return mix.dates ? COLUMN_DATE : COLUMN_NUMBER;
    if (!guess->unused)
        suggest(warn(warnings, "codes_kept",
                     "column \"%.*s\" was read as a category, to keep its %s; add "
                     "types=%.*s:number if it holds amounts",
                     TEXT_EXCERPT(text_of(guess->name)),
                     census->traits & PADDED ? "leading zeros" : "long numbers exact",
                     TEXT_EXCERPT(text_of(guess->name))),
                AS_TYPE("Keep as a category", guess->name, COLUMN_CATEGORY),
                AS_TYPE("Read as numbers", guess->name, COLUMN_NUMBER));
    return COLUMN_CATEGORY;
}

bool question_mixture(const Column *column, const Census *census, Warnings *warnings, Error *err)
{
    Mixture mix = mixture_of(census);
    if (!is_mixed(census) || mix.values * 3 < mix.strays)
        return true;
    g_auto(Dictionary) strays = {0};
    const char *room[TABLE_MAX_MISSING_WORDS];
    for (uint32_t code = 0; code < column->levels->count && strays.count <= MAX_STRAYS; code++) {
        Text level = dictionary_text(column->levels, code);
        Census one = {0};
        census_count(&one, level, column->notation, 1);
        if (one.words + (mix.dates ? one.numbers : one.dates) > 0)
            TRY(dictionary_add(&strays, level, &(uint32_t){0}, err));
    }
    suggest(warn(warnings, "mixed_column",
                 "column \"%.*s\" has %zu %s and %zu other values, so it was read as a category; "
                 "if those stand for missing values, list them in the option missing",
                 TEXT_EXCERPT(text_of(column->name)), mix.values, mix.dates ? "dates" : "numbers",
                 mix.strays),
            AS_TYPE("Keep as a category", column->name, COLUMN_CATEGORY),
            strays_as_missing(&strays, NULL, room));
    return true;
}

Verdict judge_column(const Rule *guess, const Census *census, ColumnType forced,
                     const Setting *setting, Warnings *warnings)
{
    ColumnType type = forced != COLUMN_TYPES ? forced : likely_type(guess, census, warnings);
    Verdict verdict = {type, rule_for(guess->name, type, setting->given), false};
    if (type == COLUMN_NUMBER || type == COLUMN_DATE) {
        Verdict typed = type == COLUMN_DATE ? judge_dates(guess->name, census->traits, setting)
                                            : judge_numbers(guess->name, census->traits, setting);
        bool sound = census->words == 0 && !(census->traits & typed.rule.refused) &&
                     (type == COLUMN_DATE ? census->numbers : census->dates) == 0;
        typed.guess_stands &= sound;
        if (sound && !guess->unused && type == COLUMN_DATE)
            report_dates(guess->name, census->traits, setting, warnings);
        else if (sound && !guess->unused)
            report_numbers(&typed.rule, census->traits, setting, warnings);
        if (sound || !guess->unused)
            verdict = typed;
        else
            verdict = (Verdict){COLUMN_CATEGORY,
                                rule_for(guess->name, COLUMN_CATEGORY, setting->given), false};
    }
    verdict.rule.unused = guess->unused;
    return verdict;
}

bool judge_numeric_dates(const Slot *slot, size_t rows, bool declared, const Setting *setting,
                         Warnings *warnings, Verdict *out)
{
    const Rule *guess = slot->rule;
    const Census *census = slot->census;
    double *cells = slot->cells;
    TRY(guess->take == TAKE_GUESS && census->words + census->dates == 0 &&
        !(census->traits & (DRESSED | PADDED | MAYBE_POINT | MAYBE_COMMA)));
    NumericDate form = numeric_date_guess(guess->name, cells, rows, declared);
    TRY(form != NUMERIC_NONE);
    *out = judge_dates(guess->name, 0, setting);
    out->rule.notation.numeric = form;
    out->rule.unused = guess->unused;
    for (size_t r = 0; r < rows; r++)
        out->guess_stands &= isnan(cells[r]) || numeric_date_read(cells[r], form, &cells[r]);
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

TruthCase levels_truth_case(const Dictionary *levels, bool *mixed)
{
    TruthCase first = TRUTH_AS_TYPED;
    *mixed = false;
    for (uint32_t code = 0; code < levels->count; code++) {
        Text level = dictionary_text(levels, code);
        if (first == TRUTH_AS_TYPED)
            first = truth_case(level);
        *mixed |= !text_equal(level, truth_respell(level, first));
    }
    return first;
}

void question_numbers(const Column *column, size_t rows, Warnings *warnings)
{
    if (!strcasestr(column->name, "date") && g_ascii_strcasecmp(column->name, "day") != 0)
        return;
    size_t serials = 0;
    for (size_t r = 0; r < rows; r++) {
        if (column->numbers[r] < SERIAL_1970 || column->numbers[r] > SERIAL_2050)
            return;
        serials += column->numbers[r] > 0;
    }
    if (serials > 0)
        suggest(
            warn(warnings, "serial_dates",
                 "column \"%.*s\" was read as numbers, but they look like a spreadsheet's serial "
                 "dates; format them as dates before saving",
                 TEXT_EXCERPT(text_of(column->name))),
            AS_TYPE("Keep as numbers", column->name, COLUMN_NUMBER));
}

void question_markers(const Column *column, GapMarkers gaps, Warnings *warnings)
{
    for (uint32_t code = 0; gaps && code < column->levels->count; code++) {
        Text level = dictionary_text(column->levels, code);
        if (!(gap_marker(level) & gaps))
            continue;
        suggest(warn(warnings, "gap_marker_kept",
                     "\"%s\" was kept as a value in column \"%.*s\", though among the table's "
                     "numbers or dates it marks a gap; add missing=%s if it does so here too",
                     level.bytes, TEXT_EXCERPT(text_of(column->name)), level.bytes),
                REMEDY("Treat it as missing", list_option("missing", ((Names){&level.bytes, 1}))),
                AS_TYPE("Keep it as a value", column->name, COLUMN_CATEGORY));
    }
}

/* What follows the number that the text opens with; empty if it opens with none. */
static Text unit_of(Text text)
{
    size_t length = strspn(text.bytes, "0123456789.,-");
    double value;
    Traits traits;
    if (!numeral_read((Text){text.bytes, length}, MARK_UNKNOWN, &value, &traits))
        length = text.length;
    return text_trim((Text){text.bytes + length, text.length - length});
}

void question_units(const Column *column, Warnings *warnings)
{
    const Dictionary *levels = column->levels;
    if (levels->count <= 2)
        return;
    Text first = dictionary_text(levels, 0), unit = unit_of(first);
    for (uint32_t code = 1; code < levels->count; code++) {
        Text level = dictionary_text(levels, code);
        if (!text_equal(unit, unit_of(level)) && !gap_marker(level))
            return;
    }
    if (unit.length > 0)
        suggest(warn(warnings, "units_in_cells",
                     "column \"%.*s\" was read as a category, since each number has a unit, as in "
                     "\"%.*s\"; move the unit to the header to have numbers",
                     TEXT_EXCERPT(text_of(column->name)), TEXT_EXCERPT(first)),
                AS_TYPE("Keep as a category", column->name, COLUMN_CATEGORY));
}
