#include "fitd/math/fraction.h"
#include "support/test.h"

TEST(every_thousandth_of_a_thousand_is_whole)
{
    for (size_t count = 1; count <= 1000; count++) {
        double fraction = g_ascii_strtod(test_format("%zue-3", count), NULL);
        assert_near(fraction_ceil(fraction, 1000), count, 0);
        assert_near(fraction_floor(fraction, 1000), count, 0);
        ck_assert_uint_eq(fraction_ceil(fraction, 100), (count + 9) / 10);
        ck_assert_uint_eq(fraction_floor(fraction, 100), count / 10);
    }
}
