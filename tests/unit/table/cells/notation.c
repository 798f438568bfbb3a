#include "table/cells/notation.h"

#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *text;
    double value; /* NAN if it is no number */
} numerals[] = {
    {"+2", 2},
    {".5", 0.5},
    {"-1.5E+3", -1500},
    {"1,5e3", 1500},
    {"1,234.5", 1234.5},
    {"1.234,5", 1234.5},
    {"1\u202F234,5", 1234.5},
    {"1'234.5", 1234.5},
    {"1,234,567", 1234567},
    {"12,34,567", 1234567},
    {"($1,234.50)", -1234.5},
    {"$-3", -3},
    {"12,5 €", 12.5},
    {"１２．５", 12.5},
    {"0,125", 0.125},
    {"1234,567", 1234.567},
    {"1,2,3", NAN},
    {"1.2.3", NAN},
    {"1,23.4", NAN},
    {"10-20", NAN},
    {"5+", NAN},
    {"--5", NAN},
    {"-", NAN},
    {"$", NAN},
    {"$5%", NAN},
    {"0x10", NAN},
    {"nan", NAN},
    {"1 2", NAN},
    {"1.234:5", NAN},
    {"1./2345", NAN},
    {"1.23é5", NAN},
};

TEST_EACH(numerals_are_read_as_people_write_them, G_N_ELEMENTS(numerals))
{
    double value = NAN;
    SpellingFlags flags;
    bool read = numeral_read(text_of(numerals[_i].text), MARK_UNKNOWN, &value, &flags);
    ck_assert_int_eq(read, !isnan(numerals[_i].value));
    if (read)
        assert_near(value, numerals[_i].value, 0);
}

TEST(numerals_round_as_strtod_does_with_either_mark)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 30000; i++) {
        char text[64];
        double size = pow(10, g_rand_int_range(random, -8, 19)), value = NAN;
        snprintf(text, sizeof text, "%.*f", i % 20, g_rand_double_range(random, -size, size));
        double expected = strtod(text, NULL);
        if (i % 3 == 0)
            g_strdelimit(text, ".", ',');
        SpellingFlags flags;
        numeral_read(text_of(text), i % 3 == 0 ? MARK_COMMA : MARK_POINT, &value, &flags);
        assert_near(value, expected, 0);
    }
}

static const struct {
    const char *text, *iso; /* NULL if it is no date */
} dates[] = {
    {"2024/1/31", "2024-01-31"},
    {"2024年1月31日", "2024-01-31"},
    {"31-Jan-24", "2024-01-31"},
    {"Wednesday, January 31st, 2024", "2024-01-31"},
    {"1/31/69 12:05 AM", "1969-01-31T00:05:00Z"},
    {"31.01.2024 13:05:09", "2024-01-31T13:05:09Z"},
    {"2024-01-31T01:00:00.25+02:00", "2024-01-30T23:00:00.25Z"},
    {"Wed, 31 Jan 2024 23:30:00 -0100", "2024-02-01T00:30:00Z"},
    {"2024-01", "2024-01-01"},
    {"2024-1", NULL},
    {"0001-01-01", "0001-01-01"},
    {"0001-01-01 00:00+01", NULL},
    {"2023-02-29", NULL},
    {"2024-01-31 25:00", NULL},
    {"2024-01/31", NULL},
    {"13/13/2024", NULL},
    {"1.2.10", NULL},
    {"Marching 3 2024", NULL},
};

TEST_EACH(dates_come_back_as_iso_8601, G_N_ELEMENTS(dates))
{
    double seconds;
    SpellingFlags flags;
    bool read = date_read(text_of(dates[_i].text), &(Notation){0}, &seconds, &(int32_t){0}, &flags);
    ck_assert_int_eq(read, dates[_i].iso != NULL);
    char text[DATE_TEXT_SIZE];
    if (read) {
        date_format(seconds, text);
        ck_assert_str_eq(text, dates[_i].iso);
    }
}
