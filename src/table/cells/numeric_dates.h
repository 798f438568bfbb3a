/* Dates that are written as plain numbers: 20240131, or a count of seconds or their parts since
 * 1970, the Unix epoch. */
#pragma once

#include "notation.h"

/* The form in which the numbers are dates, or NUMERIC_NONE if that is in doubt. If they are
 * `declared` to be dates, only the form is in question. */
NumericDate numeric_date_guess(const char *name, const double *numbers, size_t rows, bool declared);

/* Reads a number in its column's form, or else in any form that makes it a date of our own era. */
bool numeric_date_read(double number, NumericDate form, double *seconds);

/* The number that stands for a cell in its column's form, or NaN where it is missing. */
double numeric_date_write(const Column *dates, size_t row);

/* Such as "YYYYMMDD", or "milliseconds since 1970". */
const char *numeric_date_name(NumericDate form);
