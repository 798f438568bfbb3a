#include "fitd/math/hashing.h"
#include "fitd/math/sort.h"
#include "support/test.h"

TEST_EACH_ISA(hashes_numbers_as_one_at_a_time)
{
    const double numbers[] = {0,  -0.0, NAN,   -NAN, INFINITY, -INFINITY, 1,     -1,  5e-324, 1e308,
                              .1, -2.5, 1e-30, 7,    -0.0,     NAN,       -1e99, 0.5, 3};
    enum { LONGEST = G_N_ELEMENTS(numbers) };
    for (size_t count = 0; count <= LONGEST; count++) {
        uint64_t hashes[LONGEST];
        for (size_t i = 0; i < LONGEST; i++)
            hashes[i] = hash_combine(count, i);
        hash_kernels()->add_numbers(hashes, numbers, count);
        for (size_t i = 0; i < LONGEST; i++) {
            uint64_t before = hash_combine(count, i);
            ck_assert(hashes[i] == (i < count ? hash_cell(before, sort_key(numbers[i])) : before));
        }
    }
}
