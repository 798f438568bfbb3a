#include "fitd/math/tree_shap.h"

#include "support/test.h"

static double factor_of(ShapRatio ratio, size_t row, double t)
{
    return 1 - t + t * (ratio.rows >> row & 1 ? ratio.value : 0);
}

TEST_EACH_ISA(a_branch_matches_a_plain_loop)
{
    enum { ROWS = 64, POINTS = 16, CELLS = ROWS * POINTS };
    const ShapBranch branch = {{3, 0xf0f0f0f0f0f0f0f3}, {7.5, 0x9090909090909091}};
    double t[POINTS], above[CELLS], below[CELLS], sums[CELLS], credits[CELLS];
    for (size_t point = 0; point < POINTS; point++)
        t[point] = ((double)point + 0.5) / POINTS;
    for (size_t i = 0; i < CELLS; i++)
        above[i] = sums[i] = credits[i] = sin((double)i);

    const ShapGrid grid = {ROWS, POINTS, t};
    tree_shap_kernels()->descend(&grid, &branch, -2, above, below);
    tree_shap_kernels()->ascend(&grid, &branch, below, sums, credits);
    for (size_t i = 0; i < CELLS; i++) {
        double at = t[i % POINTS], of_u = factor_of(branch.u, i / POINTS, at);
        double of_v = factor_of(branch.v, i / POINTS, at), sum = -2 * above[i] * of_v / of_u;
        assert_near(sums[i], above[i] + sum, 1e-13);
        assert_near(credits[i], above[i] + sum * (of_v - of_u) / at / (of_u * of_v), 1e-13);
        assert_near(below[i], 0, 0);
    }
}
