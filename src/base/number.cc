// The only C++ in the project: Debian has no C library that converts both exactly and fast.
#include "fitd/base/number.h"

#include <charconv>
#include <cmath>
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

size_t number_format(double value, char text[NUMBER_TEXT_SIZE])
{
    char *limit = text + NUMBER_TEXT_SIZE - 1;
    bool whole = value != 0 && std::fabs(value) <= 0x1p53 && value == (double)(long long)value;
    char *end = whole ? std::to_chars(text, limit, (long long)value).ptr
                      : std::to_chars(text, limit, value).ptr;
    *end = '\0';
    return end - text;
}
