#include "cell.h"

#include "fitd/table/limits.h"
#include "numeric_dates.h"
#include "remedies.h"
#include "short_numeral.h"

#include <math.h>

/* A message that opens by quoting the cell. */
#define refuse_cell(err, kind, rule, text, format, ...)                                            \
    fail_at(err, kind, 0, (rule)->name, "\"%.*s\" in column \"%.*s\" " format, TEXT_EXCERPT(text), \
            TEXT_EXCERPT(text_of((rule)->name)), ##__VA_ARGS__)

bool blame_line(Error *err, size_t line)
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

Rule rule_for(const char *name, ColumnType type, Notation notation)
{
    Rule rule = {.name = name, .take = TAKE_LEVELS, .notation = notation};
    if (type == COLUMN_NUMBER) {
        rule.take = TAKE_NUMBERS;
        if (!notation.grouped)
            rule.refused = notation.decimal == MARK_COMMA ? MAYBE_POINT : MAYBE_COMMA;
        rule.refused |= notation.percent ? CURRENCIES : PERCENT;
        if (notation.currency)
            rule.refused |= CURRENCIES & ~((Traits)FIRST_CURRENCY << (notation.currency - 1));
    } else if (type == COLUMN_DATE) {
        rule.take = TAKE_DATES;
        rule.refused = notation.order == ORDER_UNKNOWN ? MAYBE_DMY
                       : notation.order == ORDER_DMY   ? SAYS_MDY
                                                       : SAYS_DMY;
    }
    return rule;
}

static bool refuse_word(const Rule *rule, Text text, Error *err)
{
    const char *wanted = rule->take == TAKE_DATES ? "a date" : "a finite number";
    if (is_total_label(text))
        return refuse_cell(err, ERR_INVALID, rule, text,
                           "is not %s; if it labels a last row of totals, add skip_footer=1",
                           wanted);
    /* In a query, these would be taken for a list. */
    bool needs_json = memchr(text.bytes, '[', text.length) || memchr(text.bytes, ',', text.length);
    return refuse_cell(err, ERR_INVALID, rule, text,
                       "is not %s; correct it, or add missing=%s%.*s%s if it stands for a missing "
                       "value, or train with types=%.*s:category",
                       wanted, needs_json ? "[\"" : "", TEXT_EXCERPT(text), needs_json ? "\"]" : "",
                       TEXT_EXCERPT(text_of(rule->name)));
}

static bool refuse_traits(const Rule *rule, Text text, Traits traits, Error *err)
{
    if (traits & (MAYBE_POINT | MAYBE_COMMA))
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "could have a decimal mark or a thousands separator; name the decimal "
                           "mark with decimal=. or decimal=,");
    if (traits & (SAYS_POINT | SAYS_COMMA))
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "does not fit the column's decimal %s; use one mark throughout, and "
                           "name it with decimal=. or decimal=,",
                           traits & SAYS_POINT ? "comma" : "point");
    if (traits & MAYBE_DMY)
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "could have the day or the month first; add date_order=dmy or "
                           "date_order=mdy");
    if (traits & (SAYS_DMY | SAYS_MDY))
        return refuse_cell(err, ERR_AMBIGUOUS, rule, text,
                           "has the %s first, unlike the column's other dates; use one order "
                           "throughout, and name it with date_order=dmy or date_order=mdy",
                           traits & SAYS_DMY ? "day" : "month");
    return refuse_cell(err, ERR_INVALID, rule, text,
                       "differs from the column's other numbers in its currency or percent sign; "
                       "give them all in one unit");
}

static bool is_blank(const Notation *notation, Text text)
{
    return text.length == 0 || (notation->missing && missing_has_word(notation->missing, text));
}

static double unless_missing(const Notation *notation, double value)
{
    return notation->missing && missing_has_number(notation->missing, value) ? NAN : value;
}

static bool put_stray(Slot *slot, Text text, Error *err)
{
    if (!slot->strays || slot->strays->count > MAX_STRAYS)
        return refuse_word(slot->rule, text, err);
    return dictionary_add(slot->strays, text, &(uint32_t){0}, err);
}

static bool number_cell_read(const Notation *notation, Text text, double *value, Traits *traits)
{
    bool truth;
    if (numeral_read(text, notation->decimal, value, traits)) {
        *value = unless_missing(notation, *value);
        return true;
    }
    TRY(notation->indicator && truth_read(text, &truth));
    *value = truth;
    return true;
}

static bool date_cell_read(const Notation *notation, Text text, double *seconds, int32_t *offset,
                           Traits *traits)
{
    if (date_read(text, notation->order, seconds, offset, traits))
        return true;
    Traits spelling;
    TRY(number_cell_read(notation, text, seconds, &spelling) && !(spelling & DRESSED));
    return isnan(*seconds) || numeric_date_read(*seconds, notation->numeric, seconds);
}

static bool put_value(Slot *slot, size_t row, Text text, Error *err)
{
    const Rule *rule = slot->rule;
    const Notation *notation = &rule->notation;
    double *value = (double *)slot->cells + row;
    int32_t offset = 0;
    Traits traits = 0;
    if (is_blank(notation, text)) {
        *value = NAN;
    } else if (rule->take == TAKE_NUMBERS
                   ? !number_cell_read(notation, text, value, &traits)
                   : !date_cell_read(notation, text, value, &offset, &traits)) {
        *value = NAN;
        TRY(gap_marker(text) || put_stray(slot, text, err));
    }
    if (slot->offsets)
        slot->offsets[row] = offset;
    slot->traits |= traits;
    return !(traits & rule->refused) || refuse_traits(rule, text, traits & rule->refused, err);
}

static bool level_add_verbatim(Dictionary *levels, Text text, const char *column, uint32_t *code,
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

static bool put_level(Slot *slot, size_t row, Text text, Error *err)
{
    const Rule *rule = slot->rule;
    uint32_t *code = (uint32_t *)slot->cells + row;
    if (is_blank(&rule->notation, text)) {
        *code = NO_CODE;
        return true;
    }
    if (rule->take == TAKE_VERBATIM)
        return level_add_verbatim(slot->levels, text, rule->name, code, err);
    bool truth;
    if (rule->notation.indicator && truth_read(text, &truth))
        text = text_of(truth ? "true" : "false");
    if (rule->notation.truth != TRUTH_AS_TYPED)
        text = truth_respell(text, rule->notation.truth);
    return level_add(slot->levels, text, rule->name, code, err);
}

double census_count(Census *census, Text text, const Notation *notation, size_t cells)
{
    double value;
    Traits traits;
    if (is_blank(notation, text))
        return NAN;
    if (numeral_read(text, notation->decimal, &value, &traits)) {
        census->numbers += cells;
        census->traits |= traits;
        return unless_missing(notation, value);
    }
    if (date_read(text, notation->order, &value, &(int32_t){0}, &traits)) {
        size_t months = traits & MONTH_ONLY ? cells : 0;
        census->dates += cells - months;
        census->words += months;
        census->months += months;
        census->traits |= traits;
        return value;
    }
    GapMarkers marker = gap_marker(text);
    census->markers |= marker;
    if (!marker) {
        census->words += cells;
        census->infinities += is_infinity(text) ? cells : 0;
    }
    return NAN;
}

void census_add(Census *census, const Census *more)
{
    census->numbers += more->numbers;
    census->dates += more->dates;
    census->markers |= more->markers;
    census->words += more->words;
    census->infinities += more->infinities;
    census->months += more->months;
    census->traits |= more->traits;
}

bool slot_put(Slot *slot, size_t row, Text text, Error *err)
{
    const Rule *rule = slot->rule;
    switch (rule->take) {
    case TAKE_NOTHING:
        return true;
    case TAKE_GUESS:
        ((double *)slot->cells)[row] =
            census_count(slot->census, trim_cell(text), &rule->notation, 1);
        return true;
    case TAKE_NUMBERS:
    case TAKE_DATES:
        return put_value(slot, row, trim_cell(text), err);
    default:
        return put_level(slot, row, trim_cell(text), err);
    }
}

/* What slot_put does with the commonest cell, without a call. False leaves the slot as it was. */
static bool guess_short_numeral(Slot *slot, size_t row, Text text)
{
    const Rule *rule = slot->rule;
    double value;
    Traits traits;
    if (rule->take != TAKE_GUESS || rule->notation.missing || text.length == 0 ||
        !short_numeral_read(text, rule->notation.decimal, &value, &traits))
        return false;
    slot->census->numbers++;
    slot->census->traits |= traits;
    ((double *)slot->cells)[row] = value;
    return true;
}

bool slots_put(Slot *slots, const uint32_t *routes, size_t row, const Text *cells, size_t count,
               Error *err)
{
    for (size_t c = 0; c < count; c++) {
        if (routes[c] != NO_CODE && !guess_short_numeral(&slots[routes[c]], row, cells[c]))
            TRY(slot_put(&slots[routes[c]], row, cells[c], err));
    }
    return true;
}

/* It can be too long to be exact, but nothing else about it is in doubt. */
static void count_number(Census *census, Text spelling, double value)
{
    Traits traits = value == trunc(value) ? 0 : NOT_CODE;
    if (fabs(value) >= 0x1p53)
        numeral_read(spelling, MARK_POINT, &value, &traits);
    census->numbers++;
    census->traits |= (traits & (NOT_CODE | INEXACT)) | (value != 0 ? BARE : 0);
}

static bool put_numeric_date(Slot *slot, size_t row, Text spelling, double value, Error *err)
{
    const Notation *notation = &slot->rule->notation;
    double *seconds = (double *)slot->cells + row;
    *seconds = unless_missing(notation, value);
    if (slot->offsets)
        slot->offsets[row] = 0;
    return isnan(*seconds) || numeric_date_read(value, notation->numeric, seconds) ||
           put_stray(slot, spelling, err);
}

bool slot_put_number(Slot *slot, size_t row, Text spelling, double value, Error *err)
{
    const Rule *rule = slot->rule;
    if (slot->literals)
        slot->literals[row] = true;
    if (rule->take == TAKE_GUESS)
        count_number(slot->census, spelling, value);
    else if (rule->take == TAKE_DATES)
        return put_numeric_date(slot, row, spelling, value, err);
    else if (rule->take != TAKE_NUMBERS)
        return slot_put(slot, row, spelling, err);
    ((double *)slot->cells)[row] = unless_missing(&rule->notation, value);
    return !(rule->refused & BARE) || value == 0 || refuse_traits(rule, spelling, BARE, err);
}

bool slots_plain_cells(const Slot *slots, const uint32_t *routes, size_t count, Arena *arena,
                       double ***out, Error *err)
{
    double **plain;
    TRY(ARENA_NEW(arena, plain, count + 1, err));
    for (size_t c = 0; c < count; c++) {
        const Slot *slot = routes[c] == NO_CODE ? NULL : &slots[routes[c]];
        if (slot && slot->rule->take == TAKE_NUMBERS && !slot->rule->notation.missing &&
            !(slot->rule->refused & BARE))
            plain[c] = slot->cells;
    }
    *out = plain;
    return true;
}
