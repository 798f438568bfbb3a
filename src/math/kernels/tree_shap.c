/* The kernels of fitd/math/tree_shap.h, with a point in each lane. A row's ratio goes from 0 to 0,
 * from u to 0, or from u to v. So the divisions are done once, and each row looks up its case. */
#include "fitd/math/tree_shap.h"

#include "simd.h"

static inline Vec factor(Vec t, double ratio)
{
    return vec_fma(t, vec_splat(ratio), 1 - t);
}

static void descend(const ShapGrid *grid, const ShapBranch *branch, double scale,
                    const double *above, double *below)
{
    size_t points = grid->points, end = grid->rows * points;
    for (size_t point = 0; point < points; point += LANES) {
        Vec t = vec_load(grid->t + point), divided = scale / factor(t, branch->u.value);
        Vec cases[] = {vec_splat(scale), divided * (1 - t), divided * factor(t, branch->v.value)};
        uint64_t u_rows = branch->u.rows, v_rows = branch->v.rows;
        for (size_t at = point; at < end; at += points, u_rows >>= 1, v_rows >>= 1)
            vec_store(below + at, vec_load(above + at) * cases[(u_rows & 1) + (v_rows & 1)]);
    }
}

static void ascend(const ShapGrid *grid, const ShapBranch *branch, double *below, double *above,
                   double *credits)
{
    size_t points = grid->points, end = grid->rows * points;
    double u = branch->u.value, v = branch->v.value;
    for (size_t point = 0; point < points; point += LANES) {
        Vec t = vec_load(grid->t + point), of_u = factor(t, u);
        Vec cases[] = {vec_splat(0), -u / (of_u * (1 - t)), (v - u) / (of_u * factor(t, v))};
        uint64_t u_rows = branch->u.rows, v_rows = branch->v.rows;
        for (size_t at = point; at < end; at += points, u_rows >>= 1, v_rows >>= 1) {
            Vec sum = vec_load(below + at), rate = cases[(u_rows & 1) + (v_rows & 1)];
            vec_store(credits + at, vec_fma(sum, rate, vec_load(credits + at)));
            vec_store(above + at, vec_load(above + at) + sum);
            vec_store(below + at, vec_splat(0));
        }
    }
}

const TreeShapKernels KERNELS(tree_shap_kernels) = {
    .lanes = LANES, .descend = descend, .ascend = ascend};
