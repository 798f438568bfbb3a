/* Parses digits with at most one decimal mark, which covers nearly every number. This part of
 * numeral_read is inline, because it runs in the loop over a row's cells. */
#pragma once

#include "fitd/base/number.h"
#include "notation.h"

enum { EXACT_DIGITS = 15 }; /* any whole number this long is a double */

static const double exact_powers[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static inline DecimalMark mark_of(char separator)
{
    return separator == '.' ? MARK_POINT : MARK_COMMA;
}

static inline SpellingFlags certain_flag(DecimalMark mark)
{
    return mark == MARK_POINT ? CERTAIN_POINT : CERTAIN_COMMA;
}

/* A single mark may separate thousands if 1 to 3 digits precede it and 3 follow. */
static inline SpellingFlags single_mark_flags(const char *whole, size_t whole_digits,
                                              size_t fraction_digits)
{
    DecimalMark mark = mark_of(whole[whole_digits]);
    if (fraction_digits != 3 || whole_digits == 0 || whole_digits > 3 || whole[0] == '0')
        return certain_flag(mark);
    return mark == MARK_POINT ? MAYBE_POINT : MAYBE_COMMA;
}

static inline bool means_thousands(SpellingFlags flags, DecimalMark decimal)
{
    return flags & (decimal == MARK_POINT ? MAYBE_COMMA : decimal == MARK_COMMA ? MAYBE_POINT : 0);
}

static inline const char *add_digits(const char *at, const char *end, uint64_t *number)
{
    for (; at < end && is_digit(*at); at++)
        *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

/* Appends a fraction's digits to `number`, and returns whether they were all digits. Fractions vary
 * in length, so a loop over their digits would be mispredicted. Four to eight digits are instead
 * padded with zeros and converted within one 64-bit word. */
G_ALWAYS_INLINE static inline bool add_fraction(const char *at, size_t count, uint64_t *number)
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
    *number = *number * (uint32_t)exact_powers[count] + (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

/* The text is not empty. Both operands of the division are exact, so it rounds correctly
 * (Clinger, 1990). */
G_ALWAYS_INLINE static inline bool short_numeral_read(Text text, DecimalMark decimal, double *value,
                                                      SpellingFlags *flags)
{
    static const double signs[] = {1, -1};
    const char *end = text.bytes + text.length;
    bool negative = text.bytes[0] == '-';
    const char *whole = text.bytes + negative;
    uint64_t digits = 0;
    const char *at = add_digits(whole, end, &digits);
    size_t whole_digits = (size_t)(at - whole), fraction_digits = 0;
    SpellingFlags found = negative ? NOT_ONLY_DIGITS : 0;
    if (at == end) {
        found |= whole_digits > 1 && whole[0] == '0' ? ZERO_PADDED : 0;
    } else {
        fraction_digits = (size_t)(end - at - 1);
        if ((*at != '.' && *at != ',') || !add_fraction(at + 1, fraction_digits, &digits))
            return false;
        found |= NOT_ONLY_DIGITS | single_mark_flags(whole, whole_digits, fraction_digits);
    }
    if (whole_digits == 0 || means_thousands(found, decimal))
        return false;
    if (whole_digits + fraction_digits <= EXACT_DIGITS)
        *value = signs[negative] * (double)(int64_t)digits / exact_powers[fraction_digits];
    else if (!(found & CERTAIN_POINT) || !number_parse(text.bytes, text.length, value))
        return false;
    *flags = found | (*value != 0 ? UNITLESS : 0);
    return true;
}
