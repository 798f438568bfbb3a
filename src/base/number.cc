// The only C++ in the project: Debian has no C library that converts both exactly and fast.
#include "fitd/base/number.h"

#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <glib.h>

bool number_parse(const char *bytes, size_t length, double *out)
{
    const char *end = bytes + length;
    if (length > 1 && bytes[0] == '+' && bytes[1] != '-')
        bytes++;
    double value = 0;
    auto [stop, error] = std::from_chars(bytes, end, value);
    if (stop != end || error == std::errc::invalid_argument)
        return false;
    if (error == std::errc::result_out_of_range) { // strtod tells underflow from overflow
        g_autofree char *terminated = g_strndup(bytes, end - bytes);
        value = g_ascii_strtod(terminated, nullptr);
    }
    if (!std::isfinite(value))
        return false;
    *out = value;
    return true;
}

namespace
{

using Wide = unsigned __int128;

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1075, MAX_PLACES = 19 };

// Spreads a number below 10^8 into one digit a byte, the first in the lowest byte. Each step
// divides all the groups of the word at once, by multiplying with a reciprocal.
inline uint64_t spread_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
    return tens | (pairs - tens * 10) << 8;
}

// The shortest decimal that reads back as m 2^-e, in units of 10^-places. Those are chosen to make
// the gap between doubles 1 to 10 units wide. So the numbers that round to this double include at
// most one multiple of 10 units, which is then the shortest, and always the nearest whole unit
// (Giulietti, 2020). The arithmetic is exact, and an odd `gap` puts no whole unit on the bounds.
inline uint64_t shortest_units(uint64_t m, unsigned e, unsigned places)
{
    static const uint64_t powers_of_five[MAX_PLACES + 1] = {1,
                                                            5,
                                                            25,
                                                            125,
                                                            625,
                                                            3125,
                                                            15625,
                                                            78125,
                                                            390625,
                                                            1953125,
                                                            9765625,
                                                            48828125,
                                                            244140625,
                                                            1220703125,
                                                            6103515625,
                                                            30517578125,
                                                            152587890625,
                                                            762939453125,
                                                            3814697265625,
                                                            19073486328125};
    uint64_t gap = powers_of_five[places];
    unsigned shift = e - places;
    Wide scaled = (Wide)m * gap;
    auto units = (uint64_t)(scaled >> shift);
    auto rest = (int64_t)((uint64_t)scaled & ((UINT64_C(1) << shift) - 1));
    uint64_t below = units + ((2 * rest - (int64_t)gap) >> (shift + 1));
    uint64_t highest = units + ((2 * rest + (int64_t)gap) >> (shift + 1));
    uint64_t nearest = units + ((rest + (INT64_C(1) << (shift - 1)) - 1 + (units & 1)) >> shift);
    uint64_t round = highest / 10 * 10;
    return nearest + ((round - nearest) & -(uint64_t)(round > below));
}

// Writes what std::to_chars would, in a third of its time. The magnitude is from 0.001 to 2^51, and
// is neither whole nor a power of two, below which the gap between doubles halves.
inline char *format_fraction(double magnitude, uint64_t bits, char *at)
{
    const uint64_t zeros = 0x3030303030303030, implied = UINT64_C(1) << FRACTION_BITS;
    unsigned e = EXPONENT_BIAS - (unsigned)(bits << 1 >> (FRACTION_BITS + 1));
    unsigned places = (e * 1233 >> 12) + 1; // 1233 / 4096 is log10(2)
    uint64_t units = shortest_units((bits & (implied - 1)) | implied, e, places);
    uint64_t high = units / 100000000;
    uint64_t middle = spread_digits(high % 100000000), last = spread_digits(units % 100000000);
    const uint64_t digits[] = {GUINT64_TO_LE(high / 100000000 << 56 | zeros),
                               GUINT64_TO_LE(middle | zeros), GUINT64_TO_LE(last | zeros)};
    unsigned trailing_zeros = last     ? __builtin_clzll(last) / 8
                              : middle ? 8 + __builtin_clzll(middle) / 8
                                       : 16;
    if (magnitude < 10)
        *at++ = (char)('0' + (int)magnitude);
    else
        at = std::to_chars(at, at + 16, (uint64_t)magnitude).ptr;
    *at++ = '.';
    std::memcpy(at, (const char *)digits + sizeof digits - places, places);
    return at + places - trailing_zeros;
}

} // namespace

size_t number_format(double value, char text[NUMBER_TEXT_SIZE])
{
    char *limit = text + NUMBER_TEXT_SIZE - 1, *end;
    double magnitude = std::fabs(value);
    uint64_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    bool negative = std::signbit(value);
    text[0] = '-';
    if (magnitude <= 0x1p53 && magnitude == (double)(long long)magnitude)
        end = std::to_chars(text + negative, limit, (uint64_t)(long long)magnitude).ptr;
    else if (magnitude >= 0.001 && magnitude < 0x1p51 && bits << (64 - FRACTION_BITS) != 0)
        end = format_fraction(magnitude, bits, text + negative);
    else
        end = std::to_chars(text, limit, value).ptr;
    *end = '\0';
    return end - text;
}
