#include "fitd/math/sets.h"
#include "support/test.h"

TEST_EACH_ISA(sorts_lists_of_every_length)
{
    enum { LONGEST = 150, STEP = UINT32_MAX / LONGEST };
    Rng rng = rng_stream(1, 0);
    for (size_t count = 0; count < LONGEST; count++) {
        uint32_t members[LONGEST];
        for (uint32_t i = 0; i < LONGEST; i++)
            members[i] = i * (uint32_t)STEP;
        rng_shuffle(&rng, members, count);
        set_kernels()->sort(members, count);
        for (uint32_t i = 0; i < LONGEST; i++)
            assert_near(members[i], i * (uint32_t)STEP, 0);
    }
}

TEST_EACH_ISA(concatenates_lists_of_every_length)
{
    enum { LISTS = 50, TOTAL = LISTS * (LISTS + 1) / 2 };
    uint32_t lists[TOTAL + LIST_PADDING] = {0}, starts[LISTS], out[TOTAL + LIST_PADDING];
    for (uint32_t length = 0, at = 0; length < LISTS; length++, at++) {
        starts[LISTS - 1 - length] = at;
        for (uint32_t i = 0; i < length; i++)
            lists[at++] = (i + 1) << 16;
    }
    ck_assert_uint_eq(set_kernels()->concatenate(lists, starts, LISTS, out), TOTAL);
    for (size_t i = 0, at = 0; i < LISTS; at += LISTS - i++)
        ck_assert_mem_eq(out + at, lists + starts[i], (LISTS - i) * sizeof *out);
}

TEST_EACH_ISA(intersects_masks_of_every_length)
{
    enum { LONGEST = 35 };
    Rng rng = rng_stream(2, 0);
    for (size_t words = 0; words < LONGEST; words++) {
        uint64_t a[LONGEST], b[LONGEST], both[LONGEST] = {0};
        for (size_t w = 0; w < LONGEST; w++) {
            a[w] = w % 3 ? rng_next(&rng) : UINT64_MAX;
            b[w] = w % 2 ? rng_next(&rng) : UINT64_MAX;
        }
        size_t expected = 0;
        for (size_t bit = 0; bit < 64 * words; bit++)
            expected += (a[bit / 64] & b[bit / 64]) >> bit % 64 & 1;
        ck_assert_uint_eq(set_kernels()->intersect(a, b, words, both), expected);
        for (size_t w = 0; w < LONGEST; w++)
            ck_assert_uint_eq(both[w], w < words ? a[w] & b[w] : 0);
    }
}
