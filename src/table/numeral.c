/* Numbers as people write them. Nearly every cell is digits with at most one mark, and takes the
 * short path at the top; the rest are rewritten in plain form for number_parse. */
#include "notation.h"

#include "fitd/base/number.h"

#include <math.h>
#include <stdio.h>

enum {
    EXACT_DIGITS = 15,    /* any whole number this long is a double */
    LONGEST_NUMERAL = 400 /* room for the largest double written out in full */
};

static const double powers[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static DecimalMark mark_of(char separator)
{
    return separator == '.' ? MARK_POINT : MARK_COMMA;
}

static Traits certain(DecimalMark mark)
{
    return mark == MARK_POINT ? SAYS_POINT : SAYS_COMMA;
}

/* A lone separator can be one of thousands if 1 to 3 digits precede it and 3 follow. */
static Traits lone_mark_traits(const char *whole, size_t whole_digits, size_t fraction_digits)
{
    DecimalMark mark = mark_of(whole[whole_digits]);
    if (fraction_digits != 3 || whole_digits == 0 || whole_digits > 3 || whole[0] == '0')
        return certain(mark);
    return mark == MARK_POINT ? MAYBE_POINT : MAYBE_COMMA;
}

static bool means_thousands(Traits traits, DecimalMark decimal)
{
    return traits & (decimal == MARK_POINT ? MAYBE_COMMA : decimal == MARK_COMMA ? MAYBE_POINT : 0);
}

static const char *add_digits(const char *at, const char *end, uint64_t *number)
{
    for (; at < end && is_digit(*at); at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

/* Whether the text is all digits. Fractions vary in length, which a loop over their digits pays for
 * in mispredictions, so four to eight are padded with zeros and summed within one word. */
static bool add_fraction(const char *at, size_t count, uint64_t *number)
{
    if (count < 4 || count > 8)
        return count > 0 && add_digits(at, at + count, number) == at + count;
    const uint64_t ones = 0x0101010101010101;
    uint32_t head, tail;
    memcpy(&head, at, sizeof head);
    memcpy(&tail, at + count - sizeof tail, sizeof tail);
    uint64_t word = (uint64_t)(GUINT32_FROM_LE(head) ^ 0x30303030) << 8 * (8 - count) |
                    (uint64_t)(GUINT32_FROM_LE(tail) ^ 0x30303030) << 32;
    if ((word | (word + 0x76 * ones)) & 0x80 * ones)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    *number = *number * (uint32_t)powers[count] + (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

/* Both operands of the division are exact, so it rounds correctly (Clinger, 1990). */
static bool read_short(Text text, DecimalMark decimal, double *value, Traits *traits)
{
    static const double signs[] = {1, -1};
    const char *end = text.bytes + text.length;
    bool negative = text.bytes[0] == '-';
    const char *whole = text.bytes + negative;
    uint64_t digits = 0;
    const char *at = add_digits(whole, end, &digits);
    size_t whole_digits = (size_t)(at - whole), fraction_digits = 0;
    Traits found = negative ? NOT_CODE : 0;
    if (at == end) {
        found |= whole_digits > 1 && whole[0] == '0' ? PADDED : 0;
    } else {
        fraction_digits = (size_t)(end - at - 1);
        if ((*at != '.' && *at != ',') || !add_fraction(at + 1, fraction_digits, &digits))
            return false;
        found |= NOT_CODE | lone_mark_traits(whole, whole_digits, fraction_digits);
    }
    if (whole_digits == 0 || means_thousands(found, decimal))
        return false;
    if (whole_digits + fraction_digits <= EXACT_DIGITS)
        *value = signs[negative] * (double)(int64_t)digits / powers[fraction_digits];
    else if (!(found & SAYS_POINT) || !number_parse(text.bytes, text.length, value))
        return false;
    *traits = found | (*value != 0 ? BARE : 0);
    return true;
}

/* Turns full-width forms, the typographic minus and unusual spaces into ASCII. */
static bool narrow(Text text, char out[LONGEST_NUMERAL], size_t *length)
{
    if (text.length >= LONGEST_NUMERAL)
        return false;
    size_t count = 0;
    for (const char *at = text.bytes; at < text.bytes + text.length; at = g_utf8_next_char(at)) {
        gunichar c = (unsigned char)*at < 0x80 ? (gunichar)*at : g_utf8_get_char(at);
        if (c >= 0xFF01 && c <= 0xFF5E)
            c -= 0xFF01 - '!';
        else if (c == 0x2212 || c == 0x2013)
            c = '-';
        else if (c == 0xA0 || c == 0x202F || c == 0x2009)
            c = ' ';
        else if (c == 0x2019)
            c = '\'';
        else if (c == 0xFFE5)
            c = 0xA5;
        count += (size_t)g_unichar_to_utf8(c, out + count);
    }
    *length = count;
    return true;
}

static Traits take_unit(Text *text)
{
    static const char *const currencies[] = {"R$", "$", "€", "£", "¥", "₹", "₩", "₽"};
    Traits unit = take_suffix(text, "%") ? PERCENT : 0;
    for (size_t i = 0; !unit && i < G_N_ELEMENTS(currencies); i++) {
        if (take_prefix(text, currencies[i]) || take_suffix(text, currencies[i]))
            unit = (Traits)FIRST_CURRENCY << i;
    }
    *text = text_trim(*text);
    return unit;
}

/* The sign's value, or 0 if there is none. Accountants write (45) and 45-. */
static int take_sign(Text *text)
{
    Text inner = *text;
    if (take_prefix(&inner, "(") && take_suffix(&inner, ")")) {
        *text = inner;
        return -1;
    }
    if (take_prefix(text, "-") || take_suffix(text, "-"))
        return -1;
    return take_prefix(text, "+");
}

static size_t count_digits(const char *at, const char *end)
{
    size_t count = 0;
    while (at + count < end && is_digit(at[count]))
        count++;
    return count;
}

/* The end of a whole number with thousands separators, or NULL if the text opens with none.
 * Groups have three digits; in India all but the last have two. */
static const char *groups_end(const char *at, const char *end)
{
    size_t digits = count_digits(at, end);
    if (digits == 0 || digits > 3 || *at == '0' || at + digits == end ||
        !strchr(".,' ", at[digits]))
        return NULL;
    char separator = at[digits];
    for (at += digits; at < end && *at == separator; at += 1 + digits) {
        digits = count_digits(at + 1, end);
        if (digits != 3 && (digits != 2 || separator != ','))
            return NULL;
    }
    return digits == 3 ? at : NULL;
}

/* Reads digits, separators and an exponent. */
static bool read_magnitude(Text text, DecimalMark decimal, double *value, Traits *traits)
{
    const char *at = text.bytes, *end = at + text.length;
    size_t leading = count_digits(at, end), length = 0;
    const char *grouped = groups_end(at, end);
    if (grouped && (at[leading] == '.' || at[leading] == ',')) {
        if (grouped == end && text.length == leading + 4) {
            *traits |= lone_mark_traits(at, leading, 3);
            grouped = means_thousands(*traits, decimal) ? grouped : NULL;
        } else if (grouped == end || *grouped == '.' || *grouped == ',') {
            *traits |= GROUPED | (at[leading] == '.' ? SAYS_COMMA : SAYS_POINT);
        } else {
            grouped = NULL;
        }
    } else if (grouped) {
        *traits |= GROUPED;
    }
    char plain[LONGEST_NUMERAL];
    for (; grouped && at < grouped; at++) {
        if (is_digit(*at))
            plain[length++] = *at;
    }
    for (; at < end; at++) {
        bool mark = *at == '.' || *at == ',';
        if (mark && !(*traits & (MAYBE_POINT | MAYBE_COMMA)))
            *traits |= certain(mark_of(*at));
        plain[length++] = (char)(mark ? '.' : *at);
    }
    return length > 0 && (is_digit(plain[0]) || plain[0] == '.') &&
           number_parse(plain, length, value);
}

static Traits code_traits(Text text, double value)
{
    if (count_digits(text.bytes, text.bytes + text.length) < text.length)
        return NOT_CODE;
    if (text.bytes[0] == '0')
        return text.length > 1 ? PADDED : 0;
    char exact[LONGEST_NUMERAL];
    size_t length = (size_t)snprintf(exact, sizeof exact, "%.0f", value);
    return text_equal(text, (Text){exact, length}) ? 0 : INEXACT;
}

G_GNUC_NO_INLINE static bool read_dressed(Text text, DecimalMark decimal, double *value,
                                          Traits *traits)
{
    char narrowed[LONGEST_NUMERAL];
    Text all = {narrowed, 0};
    TRY(!g_ascii_isalpha(text.bytes[0]) || text.bytes[0] == 'R');
    TRY(narrow(text, narrowed, &all.length));
    Text rest = all;
    int sign = take_sign(&rest);
    Traits unit = take_unit(&rest), found = unit;
    if (unit && sign == 0)
        sign = take_sign(&rest);
    double magnitude;
    TRY(read_magnitude(rest, decimal, &magnitude, &found));
    *value = sign < 0 ? -magnitude : magnitude;
    *traits = found | code_traits(all, magnitude) | (!unit && magnitude != 0 ? BARE : 0);
    return true;
}

bool numeral_read(Text text, DecimalMark decimal, double *value, Traits *traits)
{
    return text.length > 0 &&
           (read_short(text, decimal, value, traits) || read_dressed(text, decimal, value, traits));
}
