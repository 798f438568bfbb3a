#include "cell.h"

#include "fitd/table/limits.h"
#include "short_numeral.h"

#include <math.h>

/* Fails with a message that starts by quoting the cell and its column. */
#define refuse_cell(err, kind, rule, text, format, ...)                                            \
    fail_at(err, kind, 0, (rule)->name, "\"%.*s\" in column \"%.*s\" " format, TEXT_EXCERPT(text), \
            TEXT_EXCERPT(text_of((rule)->name)), ##__VA_ARGS__)

bool error_at_line(Error *err, size_t line)
{
    if (err->line > 0 || err->kind == ERR_MEMORY)
        return false;
    err->line = line;
    error_reword(err, "line %zu: %s", line, err->message);
    return false;
}

bool refuse_long_cell(Error *err)
{
    return fail(err, ERR_TOO_LARGE, NULL,
                "a cell is longer than the limit of %d bytes; shorten it, or look for a quote "
                "that is never closed",
                TABLE_MAX_CELL_BYTES);
}

CellRule rule_for(const char *name, ColumnType type, Notation notation)
{
    CellRule rule = {.name = name, .mode = CELLS_AS_LEVELS, .notation = notation};
    if (type == COLUMN_NUMBER) {
        rule.mode = CELLS_AS_NUMBERS;
        if (!notation.grouped)
            rule.refused = notation.decimal == MARK_COMMA ? MAYBE_POINT : MAYBE_COMMA;
        rule.refused |= notation.percent ? CURRENCIES : PERCENT;
        if (notation.currency)
            rule.refused |=
                CURRENCIES & ~((SpellingFlags)FIRST_CURRENCY << (notation.currency - 1));
        if (has_unit(&notation))
            rule.refused |= CURRENCIES | OTHER_UNIT;
    } else if (type == COLUMN_DATE) {
        rule.mode = CELLS_AS_DATES;
        rule.refused = notation.order == ORDER_UNKNOWN ? MAYBE_DMY
                       : notation.order == ORDER_DMY   ? CERTAIN_MDY
                                                       : CERTAIN_DMY;
    }
    return rule;
}

static bool refuse_word(const CellRule *rule, Text text, Error *err)
{
    const char *wanted = rule->mode == CELLS_AS_DATES ? "a date"
                         : rule->notation.time_of_day ? "a time of day"
                                                      : "a finite number";
    if (is_total_label(text))
        return refuse_cell(err, ERR_INVALID, rule, text,
                           "is not %s; if it labels a last row of totals, add skip_footer=1",
                           wanted);
    /* In a query, these would be taken for a list. */
    bool needs_json = strpbrk(rule->name, "[,") || memchr(text.bytes, ',', text.length);
    return refuse_cell(
        err, ERR_INVALID, rule, text,
        "is not %s; correct it, or add missing=%s%.*s:%.*s%s if it stands for a missing "
        "value, or train with types=%.*s:category",
        wanted, needs_json ? "[\"" : "", TEXT_EXCERPT(text_of(rule->name)), TEXT_EXCERPT(text),
        needs_json ? "\"]" : "", TEXT_EXCERPT(text_of(rule->name)));
}

static bool refuse_flags(const CellRule *rule, Text text, SpellingFlags flags, Error *err)
{
    if (rule->notation.time_of_day && flags & ~NOTATION_FLAGS)
        return refuse_cell(err, ERR_INVALID, rule, text,
                           "is not a time of day; write it as 13:30, or as hours from 0 to 24");
    if (rule->notation.unit[0] && flags & ~NOTATION_FLAGS)
        return refuse_cell(err, ERR_INVALID, rule, text,
                           "is not in the column's unit; convert it to %s", rule->notation.unit);
    if (flags & (MAYBE_POINT | MAYBE_COMMA))
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "could have a decimal mark or a thousands separator; name the decimal "
                           "mark with decimal=. or decimal=,");
    if (flags & (CERTAIN_POINT | CERTAIN_COMMA))
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "does not fit the column's decimal %s; use one mark throughout, and "
                           "name it with decimal=. or decimal=,",
                           flags & CERTAIN_POINT ? "comma" : "point");
    if (flags & MAYBE_DMY)
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "could have the day or the month first; add date_order=dmy or "
                           "date_order=mdy");
    if (flags & (CERTAIN_DMY | CERTAIN_MDY))
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "has the %s first, unlike the column's other dates; use one order "
                           "throughout, and name it with date_order=dmy or date_order=mdy",
                           flags & CERTAIN_DMY ? "day" : "month");
    return refuse_cell(err, ERR_INVALID, rule, text,
                       "differs from the column's other numbers in its currency or percent sign; "
                       "give them all in one unit");
}

static bool is_blank(const Notation *notation, Text text)
{
    return text.length == 0 ||
           (notation->missing && names_find_text(notation->missing->words, text) != NOT_FOUND);
}

static double unless_missing(const Notation *notation, double value)
{
    return notation->missing && missing_has_number(notation->missing, value) ? NAN : value;
}

static bool put_stray(ColumnSink *sink, Text text, Error *err)
{
    if (!sink->strays || sink->strays->count > MAX_STRAYS)
        return refuse_word(sink->rule, text, err);
    return dictionary_add(sink->strays, text, &(uint32_t){0}, err);
}

/* Reads a cell that is not a bare numeral, in a column that has a unit. */
static bool unit_cell_read(const Notation *notation, Text text, double *value, SpellingFlags *flags)
{
    char unit[UNIT_SIZE];
    if (notation->time_of_day) {
        TRY(time_of_day_read(text, value));
        *flags = HAS_UNIT;
        return true;
    }
    TRY(notation->unit[0] && quantity_read(text, notation->decimal, value, unit, flags));
    *flags |= units_agree(unit, notation->unit) ? HAS_UNIT : OTHER_UNIT;
    return true;
}

/* Among times of day, a bare number is in hours. So 1353 must be in some other unit. */
static SpellingFlags range_flags(const Notation *notation, double value)
{
    return notation->time_of_day && !isnan(value) && !is_time_of_day(value) ? OTHER_UNIT : 0;
}

static bool number_cell_read(const Notation *notation, Text text, double *value,
                             SpellingFlags *flags)
{
    bool truth;
    if (numeral_read(text, notation->decimal, value, flags) ||
        unit_cell_read(notation, text, value, flags)) {
        *value = unless_missing(notation, *value);
        *flags |= range_flags(notation, *value);
        return true;
    }
    if (!notation->indicator || !boolean_read(text, &truth))
        return false;
    *value = truth;
    return true;
}

static bool date_cell_read(const Notation *notation, Text text, double *seconds, int32_t *offset,
                           SpellingFlags *flags)
{
    if (date_read(text, notation, seconds, offset, flags))
        return true;
    SpellingFlags spelling;
    if (!number_cell_read(notation, text, seconds, &spelling) || (spelling & AMOUNT_FLAGS))
        return false;
    return isnan(*seconds) || numeric_date_read(*seconds, notation->numeric, seconds);
}

static bool put_value(ColumnSink *sink, size_t row, Text text, Error *err)
{
    const CellRule *rule = sink->rule;
    const Notation *notation = &rule->notation;
    double *value = (double *)sink->cells + row;
    int32_t offset = 0;
    SpellingFlags flags = 0;
    if (is_blank(notation, text)) {
        *value = NAN;
    } else if (rule->mode == CELLS_AS_NUMBERS
                   ? !number_cell_read(notation, text, value, &flags)
                   : !date_cell_read(notation, text, value, &offset, &flags)) {
        *value = NAN;
        TRY(missing_marker(text) || put_stray(sink, text, err));
    }
    if (sink->offsets)
        sink->offsets[row] = offset;
    sink->flags |= flags;
    return !(flags & rule->refused) || refuse_flags(rule, text, flags & rule->refused, err);
}

bool level_add_verbatim(Dictionary *levels, Text text, const char *column, uint32_t *code,
                        Error *err)
{
    if (text.length > TABLE_MAX_CELL_BYTES)
        return refuse_long_cell(err);
    TRY(dictionary_add(levels, text, code, err));
    return levels->count <= TABLE_MAX_LEVELS ||
           fail_at(err, ERR_TOO_LARGE, 0, column,
                   "column \"%.*s\" has more than the limit of %d distinct values; remove it",
                   TEXT_EXCERPT(text_of(column)), TABLE_MAX_LEVELS);
}

bool levels_merge(Dictionary *levels, const Column *column, size_t count, uint32_t *codes,
                  Error *err)
{
    g_auto(Arena) arena = {0};
    uint32_t *merged;
    TRY(ARENA_NEW(&arena, merged, column->levels->count, err));
    for (uint32_t code = 0; code < column->levels->count; code++)
        TRY(level_add_verbatim(levels, dictionary_text(column->levels, code), column->name,
                               &merged[code], err));
    for (size_t i = 0; i < count; i++)
        codes[i] = column->codes[i] == NO_CODE ? NO_CODE : merged[column->codes[i]];
    return true;
}

static bool is_ascii(Text text)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < text.length; i++)
        bits |= (unsigned char)text.bytes[i];
    return bits < 0x80;
}

/* Composes accents, and makes no-break and full-width spaces plain. Free the result with g_free. */
static char *canonical(Text text)
{
    char *composed = text_normalize(text, TEXT_NFC), *to = composed;
    for (Text rest = text_of(composed); rest.length > 0;) {
        if (take_wide_space(&rest)) {
            *to++ = ' ';
        } else {
            *to++ = *rest.bytes++;
            rest.length--;
        }
    }
    *to = '\0';
    return composed;
}

bool level_add(Dictionary *levels, Text text, const char *column, uint32_t *code, Error *err)
{
    *code = dictionary_find(levels, text);
    if (*code != NO_CODE)
        return true;
    if (is_ascii(text) || text.length > TABLE_MAX_CELL_BYTES)
        return level_add_verbatim(levels, text, column, code, err);
    g_autofree char *spelling = canonical(text);
    return level_add_verbatim(levels, text_of(spelling), column, code, err);
}

static bool put_level(ColumnSink *sink, size_t row, Text text, Error *err)
{
    const CellRule *rule = sink->rule;
    uint32_t *code = (uint32_t *)sink->cells + row;
    if (is_blank(&rule->notation, text)) {
        *code = NO_CODE;
        return true;
    }
    if (rule->mode == CELLS_VERBATIM)
        return level_add_verbatim(sink->levels, text, rule->name, code, err);
    bool truth;
    if (rule->notation.indicator && boolean_read(text, &truth))
        text = text_of(truth ? "true" : "false");
    if (rule->notation.boolean_case != CASE_AS_TYPED)
        text = boolean_in_case(text, rule->notation.boolean_case);
    return level_add(sink->levels, text, rule->name, code, err);
}

double classify_cell(TypeCounts *type_counts, Text text, const Notation *notation, size_t cells)
{
    double value;
    SpellingFlags flags;
    if (is_blank(notation, text))
        return NAN;
    if (numeral_read(text, notation->decimal, &value, &flags)) {
        type_counts->numbers += cells;
        type_counts->flags |= flags;
        return unless_missing(notation, value);
    }
    if (unit_cell_read(notation, text, &value, &flags)) {
        *(flags & HAS_UNIT ? &type_counts->numbers : &type_counts->words) += cells;
        type_counts->flags |= flags;
        return flags & HAS_UNIT ? unless_missing(notation, value) : NAN;
    }
    if (date_read(text, notation, &value, &(int32_t){0}, &flags)) {
        size_t months = flags & MONTH_ONLY ? cells : 0;
        type_counts->dates += cells - months;
        type_counts->words += months;
        type_counts->months += months;
        type_counts->flags |= flags;
        return value;
    }
    MissingMarkers marker = missing_marker(text);
    type_counts->markers |= marker;
    if (!marker) {
        type_counts->words += cells;
        type_counts->infinities += is_infinity(text) ? cells : 0;
    }
    return NAN;
}

void type_counts_add(TypeCounts *type_counts, const TypeCounts *more)
{
    type_counts->numbers += more->numbers;
    type_counts->dates += more->dates;
    type_counts->markers |= more->markers;
    type_counts->words += more->words;
    type_counts->infinities += more->infinities;
    type_counts->months += more->months;
    type_counts->flags |= more->flags;
}

bool sink_put(ColumnSink *sink, size_t row, Text text, Error *err)
{
    const CellRule *rule = sink->rule;
    switch (rule->mode) {
    case CELLS_SKIP:
        return true;
    case CELLS_INFER:
        ((double *)sink->cells)[row] =
            classify_cell(sink->type_counts, trim_cell(text), &rule->notation, 1);
        return true;
    case CELLS_AS_NUMBERS:
    case CELLS_AS_DATES:
        return put_value(sink, row, trim_cell(text), err);
    default:
        return put_level(sink, row, trim_cell(text), err);
    }
}

/* A fast path for the commonest cell, a short number. If it returns false, the sink is
 * unchanged. */
static bool put_short_numeral(ColumnSink *sink, size_t row, Text text)
{
    const CellRule *rule = sink->rule;
    double value;
    SpellingFlags flags;
    if (rule->mode != CELLS_INFER || rule->notation.missing || text.length == 0 ||
        !short_numeral_read(text, rule->notation.decimal, &value, &flags))
        return false;
    sink->type_counts->numbers++;
    sink->type_counts->flags |= flags;
    ((double *)sink->cells)[row] = value;
    return true;
}

bool sinks_put_row(ColumnSink *sinks, const uint32_t *sink_indices, size_t row, const Text *cells,
                   size_t count, Error *err)
{
    for (size_t c = 0; c < count; c++) {
        if (sink_indices[c] != NO_CODE &&
            !put_short_numeral(&sinks[sink_indices[c]], row, cells[c]))
            TRY(sink_put(&sinks[sink_indices[c]], row, cells[c], err));
    }
    return true;
}

/* Counts a JSON number. Its notation is certain, but it may be too long for a double. */
static void count_number(TypeCounts *type_counts, Text spelling, double value)
{
    SpellingFlags flags = value == trunc(value) ? 0 : NOT_ONLY_DIGITS;
    if (fabs(value) >= 0x1p53)
        numeral_read(spelling, MARK_POINT, &value, &flags);
    type_counts->numbers++;
    type_counts->flags |= (flags & (NOT_ONLY_DIGITS | INEXACT)) | (value != 0 ? UNITLESS : 0);
}

static bool put_numeric_date(ColumnSink *sink, size_t row, Text spelling, double value, Error *err)
{
    const Notation *notation = &sink->rule->notation;
    double *seconds = (double *)sink->cells + row;
    *seconds = unless_missing(notation, value);
    if (sink->offsets)
        sink->offsets[row] = 0;
    return isnan(*seconds) || numeric_date_read(value, notation->numeric, seconds) ||
           put_stray(sink, spelling, err);
}

bool sink_put_number(ColumnSink *sink, size_t row, Text spelling, double value, Error *err)
{
    const CellRule *rule = sink->rule;
    if (sink->literals)
        sink->literals[row] = true;
    if (rule->mode == CELLS_INFER)
        count_number(sink->type_counts, spelling, value);
    else if (rule->mode == CELLS_AS_DATES)
        return put_numeric_date(sink, row, spelling, value, err);
    else if (rule->mode != CELLS_AS_NUMBERS)
        return sink_put(sink, row, spelling, err);
    double kept = unless_missing(&rule->notation, value);
    ((double *)sink->cells)[row] = kept;
    SpellingFlags refused =
        rule->refused & ((value != 0 ? UNITLESS : 0) | range_flags(&rule->notation, kept));
    return !refused || refuse_flags(rule, spelling, refused, err);
}

bool sinks_plain_cells(const ColumnSink *sinks, const uint32_t *sink_indices, size_t count,
                       Arena *arena, double ***out, Error *err)
{
    double **plain;
    TRY(ARENA_NEW(arena, plain, count + 1, err));
    for (size_t c = 0; c < count; c++) {
        const ColumnSink *sink = sink_indices[c] == NO_CODE ? NULL : &sinks[sink_indices[c]];
        if (sink && sink_is_plain(sink))
            plain[c] = sink->cells;
    }
    *out = plain;
    return true;
}
