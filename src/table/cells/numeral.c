/* Parses numbers as people write them. Those that short_numeral.h cannot read are rewritten in
 * plain form for number_parse. */
#include "short_numeral.h"

#include <stdio.h>

enum { MAX_NUMERAL_BYTES = 400 }; /* room for the largest double written out in full */

/* Converting to ASCII never lengthens the text, but g_unichar_to_utf8 needs six bytes of room. */
enum { ASCII_SIZE = MAX_NUMERAL_BYTES + 6 };

/* Turns full-width forms, the typographic minus and unusual spaces into ASCII. */
static bool to_ascii(Text text, char out[ASCII_SIZE], size_t *length)
{
    if (text.length >= MAX_NUMERAL_BYTES)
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

static SpellingFlags take_unit(Text *text)
{
    static const char *const currencies[] = {"R$", "$", "€", "£", "¥", "₹", "₩", "₽"};
    SpellingFlags unit = take_suffix(text, "%") ? PERCENT : 0;
    for (size_t i = 0; !unit && i < G_N_ELEMENTS(currencies); i++) {
        if (take_prefix(text, currencies[i]) || take_suffix(text, currencies[i]))
            unit = (SpellingFlags)FIRST_CURRENCY << i;
    }
    *text = text_trim(*text);
    return unit;
}

/* Removes a sign, and returns 1 or -1, or 0 if there is none. Accountants write (45) and 45-. */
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
static bool read_magnitude(Text text, DecimalMark decimal, double *value, SpellingFlags *flags)
{
    const char *at = text.bytes, *end = at + text.length;
    size_t leading = count_digits(at, end), length = 0;
    const char *grouped = groups_end(at, end);
    if (grouped && (at[leading] == '.' || at[leading] == ',')) {
        if (grouped == end && text.length == leading + 4) {
            *flags |= single_mark_flags(at, leading, 3);
            grouped = means_thousands(*flags, decimal) ? grouped : NULL;
        } else if (grouped == end || *grouped == '.' || *grouped == ',') {
            *flags |= HAS_THOUSANDS | (at[leading] == '.' ? CERTAIN_COMMA : CERTAIN_POINT);
        } else {
            grouped = NULL;
        }
    } else if (grouped) {
        *flags |= HAS_THOUSANDS;
    }
    char plain[MAX_NUMERAL_BYTES];
    for (; grouped && at < grouped; at++) {
        if (is_digit(*at))
            plain[length++] = *at;
    }
    for (; at < end; at++) {
        bool mark = *at == '.' || *at == ',';
        if (mark && !(*flags & (MAYBE_POINT | MAYBE_COMMA)))
            *flags |= certain_flag(mark_of(*at));
        plain[length++] = (char)(mark ? '.' : *at);
    }
    return length > 0 && (is_digit(plain[0]) || plain[0] == '.') &&
           number_parse(plain, length, value);
}

static SpellingFlags digit_flags(Text text, double value)
{
    if (count_digits(text.bytes, text.bytes + text.length) < text.length)
        return NOT_ONLY_DIGITS;
    if (text.bytes[0] == '0')
        return text.length > 1 ? ZERO_PADDED : 0;
    char exact[MAX_NUMERAL_BYTES];
    size_t length = (size_t)snprintf(exact, sizeof exact, "%.0f", value);
    return text_equal(text, (Text){exact, length}) ? 0 : INEXACT;
}

G_GNUC_NO_INLINE static bool read_formatted(Text text, DecimalMark decimal, double *value,
                                            SpellingFlags *flags)
{
    char ascii[ASCII_SIZE];
    Text all = {ascii, 0};
    if (g_ascii_isalpha(text.bytes[0]) && text.bytes[0] != 'R')
        return false;
    if (!to_ascii(text, ascii, &all.length))
        return false;
    Text rest = all;
    int sign = take_sign(&rest);
    SpellingFlags unit = take_unit(&rest), found = unit;
    if (unit && sign == 0)
        sign = take_sign(&rest);
    double magnitude;
    if (!read_magnitude(rest, decimal, &magnitude, &found))
        return false;
    *value = sign < 0 ? -magnitude : magnitude;
    *flags = found | digit_flags(all, magnitude) | (!unit && magnitude != 0 ? UNITLESS : 0);
    return true;
}

bool numeral_read(Text text, DecimalMark decimal, double *value, SpellingFlags *flags)
{
    return text.length > 0 && (short_numeral_read(text, decimal, value, flags) ||
                               read_formatted(text, decimal, value, flags));
}

static bool may_start_unit(char c)
{
    return g_ascii_isalpha(c) || (unsigned char)c >= 0x80;
}

/* The length of the digits, marks and exponent that the text opens with. */
static size_t magnitude_length(Text text)
{
    const char *at = text.bytes, *end = at + text.length;
    while (at < end && (is_digit(*at) || strchr(".,' ", *at)))
        at++;
    if (end - at > 1 && g_ascii_tolower(*at) == 'e') {
        const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');
        size_t digits = count_digits(exponent, end);
        at = digits > 0 ? exponent + digits : at;
    }
    return (size_t)(at - text.bytes);
}

/* Removes the word from the start of the text, or else from after its number. */
static Text take_unit_word(Text *text, SpellingFlags *flags)
{
    bool first = text->length > 0 && may_start_unit(text->bytes[0]);
    size_t cut = first ? 0 : magnitude_length(*text);
    while (first && cut < text->length && !strchr("0123456789+-(", text->bytes[cut]))
        cut++;
    Text head = {text->bytes, cut}, tail = {text->bytes + cut, text->length - cut};
    *flags |= (first ? UNIT_FIRST : 0) | (take_suffix(&head, " ") ? 0 : UNIT_ATTACHED);
    *text = text_trim(first ? tail : head);
    return text_trim(first ? head : tail);
}

bool quantity_read(Text text, DecimalMark decimal, double *value, char unit[UNIT_SIZE],
                   SpellingFlags *flags)
{
    char ascii[ASCII_SIZE];
    Text rest = {ascii, 0};
    if (!to_ascii(text, ascii, &rest.length))
        return false;
    /* CHF 12.- is a round price, and not a negative one. */
    (void)(take_suffix(&rest, ".-") || take_suffix(&rest, ",-"));
    int sign = take_sign(&rest);
    SpellingFlags found = 0;
    Text word = take_unit_word(&rest, &found);
    if (sign == 0)
        sign = take_sign(&rest);
    double magnitude;
    if (word.length == 0 || word.length >= UNIT_SIZE || !may_start_unit(word.bytes[0]) ||
        !read_magnitude(rest, decimal, &magnitude, &found))
        return false;
    memset(unit, 0, UNIT_SIZE);
    memcpy(unit, word.bytes, word.length);
    *value = sign < 0 ? -magnitude : magnitude;
    *flags = found | digit_flags(rest, magnitude);
    return true;
}

/* The stem must have two letters, since ms is no plural of m. */
static Text singular_of(const char *unit)
{
    Text text = text_of(unit);
    if (text.length > 2)
        take_suffix(&text, "s");
    return text;
}

bool units_agree(const char *one, const char *another)
{
    return text_equal(singular_of(one), singular_of(another));
}
