#include "table/cells/short_numeral.h"

#include "support/test.h"
#include "table/cells/cell.h"

static char any_of(GRand *random, const char *choices)
{
    return choices[g_rand_int_range(random, 0, (int)strlen(choices))];
}

TEST_EACH(a_padded_numeral_has_the_value_and_flags_of_any_other, MARKS)
{
    enum { CELLS = 30000, MAX_LENGTH = 18 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t accepted = 0, wrong = 0;
    for (int i = 0; i < CELLS; i++) {
        char line[CELL_PADDING + MAX_LENGTH + 1] = "9.9,-9.9,9.9,-9.", *cell = line + CELL_PADDING;
        int length = g_rand_int_range(random, 1, (i % 2 ? 7 : MAX_LENGTH) + 1);
        for (int at = 0; at < length; at++)
            cell[at] = any_of(random, "000123456789");
        for (int marks = g_rand_int_range(random, 0, 3); marks > 0; marks--)
            cell[g_rand_int_range(random, 0, length)] = any_of(random, "......-/:e\xB0");
        if (i % 3 == 0)
            cell[0] = '-';

        double value, expected;
        SpellingFlags flags, expected_flags;
        if (!padded_numeral_read(text_of(cell), (DecimalMark)_i, &value, &flags))
            continue;
        accepted++;
        wrong += !short_numeral_read(text_of(cell), (DecimalMark)_i, &expected, &expected_flags) ||
                 flags != expected_flags || value != g_ascii_strtod(cell, NULL) ||
                 !signbit(value) != !signbit(expected);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_gt(accepted, CELLS / 3);
}
