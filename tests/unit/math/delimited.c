#include "fitd/math/delimited.h"
#include "support/test.h"

static char any_of(GRand *random, const char *choices)
{
    return choices[g_rand_int_range(random, 0, (int)strlen(choices))];
}

TEST_EACH_ISA(splits_slices_of_every_length)
{
    enum { LONGEST = 200 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t wrong = 0;
    for (size_t length = 0; length <= LONGEST; length++) {
        char text[LONGEST];
        for (size_t i = 0; i < LONGEST; i++)
            text[i] = any_of(random, length % 3 ? ",abc-\xAC" : ",,,,,,,a");
        Text cells[LONGEST + SPLIT_SPARE_CELLS];
        const char *rest = text, *cell = text;
        size_t count =
            delimited_kernels()->split((Text){text, length}, text + LONGEST, ',', &rest, cells);
        size_t expected = 0;
        for (const char *cut; (cut = memchr(cell, ',', (size_t)(text + length - cell)));
             cell = cut + 1, expected++)
            wrong += cells[expected].bytes != cell || cell + cells[expected].length != cut;
        wrong += count != expected || rest != cell;
    }
    ck_assert_uint_eq(wrong, 0);
}

TEST_EACH_ISA(counts_each_kind_of_line_end_once)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GRegex) line_end = g_regex_new("\\r\\r\\n|\\r\\n|\\r|\\n", 0, 0, NULL);
    for (size_t length = 1; length <= 300; length++) {
        g_autofree char *text = g_malloc0(length + 1);
        for (size_t i = 0; i < length; i++)
            text[i] = any_of(random, length % 2 ? "\r\r\na" : "\naaaaaaa");
        g_auto(GStrv) lines = g_regex_split(line_end, text, 0);
        ck_assert_uint_eq(delimited_kernels()->count_line_ends(text_of(text)),
                          g_strv_length(lines) - 1);
    }
}

TEST_EACH_ISA(ascii_ends_before_a_nul_or_a_high_byte)
{
    char text[200];
    for (size_t i = 0; i < 3 * sizeof text; i++) {
        size_t bad = i / 3;
        memset(text, i % 2 ? 1 : 127, sizeof text);
        text[bad] = "\0\x80\xFF"[i % 3];
        size_t length = delimited_kernels()->ascii_length((Text){text, sizeof text});
        ck_assert(length <= bad && length + 63 >= bad);
    }
}

enum { MAX_LENGTH = 18 };

static void make_cell(GRand *random, char *cell)
{
    int length = g_rand_int_range(random, 0, g_rand_boolean(random) ? 9 : MAX_LENGTH + 1);
    for (int at = 0; at < MAX_LENGTH; at++)
        cell[at] = any_of(random, at < length ? "000123456789" : "9.-");
    for (int marks = g_rand_int_range(random, 0, 3); length > 0 && marks > 0; marks--)
        cell[g_rand_int_range(random, 0, MIN(length, 9))] = any_of(random, "........-/:e\xB0");
    if (g_rand_int_range(random, 0, 3) == 0)
        cell[0] = '-';
    cell[MAX_LENGTH] = (char)length;
}

/* Returns NaN for a cell that the kernel must refuse. */
static double read_slowly(Text cell, DecimalsRead *read)
{
    g_autofree char *text = g_strndup(cell.bytes, cell.length);
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, "0123456789");
    size_t fraction = digits[whole] == '.' ? strspn(digits + whole + 1, "0123456789") : 0;
    if (cell.length > 15 || whole == 0 || whole > (fraction > 0 ? 6 : 7) ||
        strlen(digits) != whole + (fraction > 0) + fraction)
        return NAN;
    double value = g_ascii_strtod(text, NULL);
    read->count++;
    read->traits |= (digits > text ? DECIMALS_NEGATIVE : 0) | (value != 0 ? DECIMALS_NONZERO : 0);
    if (fraction == 0)
        read->traits |= whole > 1 && *digits == '0' ? DECIMALS_ZERO_PADDED : 0;
    else if (fraction == 3 && whole <= 3 && *digits != '0')
        read->traits |= DECIMALS_AMBIGUOUS;
    else
        read->traits |= DECIMALS_FRACTION;
    return value;
}

/* Most rounds have one cell that is not empty, so that the traits are its own. */
TEST_EACH_ISA(reads_decimals_as_strtod_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t wrong = 0, taken = 0;
    for (size_t round = 0; round < 4000; round++) {
        char bytes[DECIMALS_AT_ONCE][MAX_LENGTH + 1] = {0};
        Text cells[DECIMALS_AT_ONCE][2];
        double values[DECIMALS_AT_ONCE];
        for (size_t i = 0; i < DECIMALS_AT_ONCE; i++) {
            if (round % 15 == 0 || i == round % DECIMALS_AT_ONCE)
                make_cell(random, bytes[i]);
            cells[i][0] = (Text){bytes[i], (size_t)bytes[i][MAX_LENGTH]};
        }
        DecimalsRead read = delimited_kernels()->read_decimals(cells[0], 2, values);
        DecimalsRead expected = {0};
        for (size_t i = 0; i < DECIMALS_AT_ONCE; i++) {
            double value = cells[i][0].length > 0 ? read_slowly(cells[i][0], &expected) : NAN;
            wrong += isnan(value) ? !isnan(values[i])
                                  : value != values[i] || !signbit(value) != !signbit(values[i]);
        }
        wrong += read.count != expected.count || read.traits != expected.traits;
        taken += read.count;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_gt(taken, 3000);
}
