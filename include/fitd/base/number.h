/* Exact conversion between doubles and text, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { NUMBER_TEXT_SIZE = 32 };

/* True if all the bytes spell one finite decimal number, such as -1.5e3, +2 or .5.
 * A number too small for a double reads as zero. */
bool number_parse(const char *bytes, size_t length, double *out);

/* Writes the shortest terminated text that reads back as the same finite double, and returns its
 * length. Whole numbers up to 2^53 have no exponent. */
size_t number_format(double value, char text[NUMBER_TEXT_SIZE]);

#ifdef __cplusplus
}
#endif
