/* The kernels of fitd/math/wide.h. */
#include "fitd/math/wide.h"

#include "simd.h"

/* Returns the rounding error of `product` = a b. The portable vec_fma is not fused, so it cannot
 * be used for this. */
static inline Vec product_error(Vec a, Vec b, Vec product)
{
#if defined(KERNEL_ISA_avx512) || defined(KERNEL_ISA_avx2)
    return vec_fma(a, b, -product);
#else
    return (Vec){fma(a[0], b[0], -product[0]), fma(a[1], b[1], -product[1])};
#endif
}

/* a b + c */
static inline WideVec multiply_add(WideVec a, WideVec b, WideVec c)
{
    Vec product = a.high * b.high;
    Vec error = product_error(a.high, b.high, product) + (a.high * b.low + a.low * b.high);
    WideVec sum = vec_exact_sum(c.high, product);
    return vec_exact_sum(sum.high, sum.low + (c.low + error));
}

static inline WideVec load_mapped(const double *x, size_t count, Affine map)
{
    Vec values = vec_load_first(x, count);
    values = vec_select(vec_present(values), values, vec_splat(map.fill));
    WideVec shifted = vec_exact_sum(values, vec_splat(-map.shift));
    return (WideVec){shifted.high * map.factor, shifted.low * map.factor};
}

static inline WideVec load_wide(WideVector y, size_t at, size_t count)
{
    return (WideVec){vec_load_first(y.high + at, count), vec_load_first(y.low + at, count)};
}

static void axpy(Wide a, const double *x, Affine map, WideVector y)
{
    WideVec weight = {vec_splat(a.high), vec_splat(a.low)};
    for (size_t at = 0; at < y.count; at += LANES) {
        size_t count = lanes_left(at, y.count);
        WideVec sum =
            multiply_add(weight, load_mapped(x + at, count, map), load_wide(y, at, count));
        vec_store_first(y.high + at, sum.high, count);
        vec_store_first(y.low + at, sum.low, count);
    }
}

static Wide dot(const double *x, Affine map, WideVector y)
{
    WideVec sums = {0};
    for (size_t at = 0; at < y.count; at += LANES) {
        size_t count = lanes_left(at, y.count);
        sums = multiply_add(load_mapped(x + at, count, map), load_wide(y, at, count), sums);
    }
    Wide total = {0};
    for (int lane = 0; lane < LANES; lane++)
        total = wide_add(total, (Wide){sums.high[lane], sums.low[lane]});
    return total;
}

const WideKernels KERNELS(wide_kernels) = {.axpy = axpy, .dot = dot};
