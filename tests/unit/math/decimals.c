#include "fitd/math/decimals.h"

#include "fitd/math/rng.h"
#include "support/test.h"

#include <stdlib.h>

enum { ITEMS = 150 };

/* Reads the items, which follow a bracket. */
static size_t read_items(const char *items, size_t most, double *values, size_t *length)
{
    double *columns[ITEMS];
    for (size_t i = 0; i < ITEMS; i++)
        columns[i] = values + i;
    g_autofree char *text = g_strdup_printf("%*s[%s%80s", DECIMALS_LEAD, "1", items, "");
    const char *at = text + DECIMALS_LEAD;
    size_t count = decimal_kernels()->read(&at, text + strlen(text), columns, most, 0);
    *length = (size_t)(at - text) - DECIMALS_LEAD;
    return count;
}

TEST_EACH_ISA(short_numbers_are_those_of_strtod)
{
    Rng rng = rng_stream(1, 0);
    for (size_t count = 1; count <= ITEMS; count++) {
        g_autoptr(GString) items = g_string_new("");
        double expected[ITEMS] = {0}, values[ITEMS] = {0};
        for (size_t i = 0; i < count; i++) {
            size_t start = items->len;
            g_string_append_printf(items, "%s%.*f%s", count % 2 ? " " : "", (int)rng_below(&rng, 9),
                                   rng_normal(&rng) * pow(10, (double)rng_below(&rng, 7) - 2),
                                   i + 1 < count ? "," : "]5,6]");
            expected[i] = strtod(items->str + start, NULL);
        }
        size_t length;
        ck_assert_uint_eq(read_items(items->str, ITEMS, values, &length), count);
        ck_assert_uint_eq(length, items->len - strlen("5,6]"));
        ck_assert_mem_eq(values, expected, count * sizeof *values);
        ck_assert_uint_eq(read_items(items->str, count / 2, values, &length), count / 2);
    }
}

TEST_EACH_ISA(reading_stops_before_any_other_item)
{
    static const char *const others[] = {
        "",    "-",     "01",    "-01.5",  "1.",  ".5",   "1.2.3",   "1e5",      "1.5e3",
        "1 ",  "  1",   "- 1",   "--1",    "+1",  "null", "\"1\"",   "[1",       "1.123456789",
        "1-2", "1.5\n", "1\xb1", "1.\xb1", "1/2", "1:",   "1.2345x", "12345678", "1x234567.5"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        double values[ITEMS];
        size_t length;
        ck_assert_msg(read_items(test_format("7,%s,8]", others[i]), 3, values, &length) == 1 &&
                          length == 2,
                      "%s", others[i]);
    }
}
