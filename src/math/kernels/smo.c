/* The kernels of fitd/math/smo.h. */
#include "fitd/math/smo.h"

#include "simd.h"

#include <math.h>

/* Independent searches, to cover the latency of a comparison. */
enum { CHAINS = 2, STEP = CHAINS * LANES };

/* For each lane, the best score so far and the start of the vector that held it. */
typedef struct {
    Vec score, start;
} LaneArgmax;

static inline void argmax_update(LaneArgmax *best, Vec score, Vec start)
{
    best->start = vec_select(score >= best->score, start, best->start);
    best->score = vec_max(score, best->score);
}

static inline double largest_lane(Vec v)
{
    double largest = v[0];
    UNROLLED
    for (int lane = 1; lane < LANES; lane++)
        largest = v[lane] > largest ? v[lane] : largest;
    return largest;
}

static inline size_t argmax_result(const LaneArgmax *chains)
{
    double best = largest_lane(vec_max(chains[0].score, chains[1].score));
    Vec lanes, last = {0};
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = lane;
    UNROLLED
    for (size_t c = 0; c < CHAINS; c++) {
        Vec index = chains[c].start + lanes + (double)(c * LANES);
        last = vec_select(chains[c].score == best, vec_max(index, last), last);
    }
    return (size_t)largest_lane(last);
}

static size_t update_residuals(const SmoVariables *variables, double step, const double *raised,
                               const double *lowered)
{
    SmoVariables v = *variables;
    LaneArgmax none = {.score = vec_splat(-INFINITY)}, chains[CHAINS] = {none, none};
    Vec start = {0};
    for (size_t first = 0; first < v.count; first += STEP, start += (double)STEP) {
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++) {
            size_t i = first + c * LANES;
            Vec residual = vec_fma(vec_splat(step), vec_load(lowered + i) - vec_load(raised + i),
                                   vec_load(v.residuals + i));
            vec_store(v.residuals + i, residual);
            argmax_update(&chains[c], -(residual + vec_load(v.fall + i)), start);
        }
    }
    return argmax_result(chains);
}

static size_t select_partner(const SmoVariables *variables, size_t down, const double *row,
                             double *gap)
{
    SmoVariables v = *variables;
    double cost = v.residuals[down] + v.fall[down], own = v.diagonal[down];
    LaneArgmax none = {.score = vec_splat(-INFINITY)}, chains[CHAINS] = {none, none};
    Vec start = {0}, max_gap = {0};
    for (size_t first = 0; first < v.count; first += STEP, start += (double)STEP) {
        UNROLLED
        for (size_t c = 0; c < CHAINS; c++) {
            size_t i = first + c * LANES;
            Vec gain = vec_load(v.residuals + i) + vec_load(v.rise + i);
            Vec slope = vec_max(gain - cost, vec_splat(0));
            Vec curvature =
                vec_fma(vec_splat(-2), vec_load(row + i), vec_load(v.diagonal + i) + own);
            argmax_update(&chains[c],
                          slope * slope / vec_max(curvature, vec_splat(SMO_MIN_CURVATURE)), start);
            max_gap = vec_max(slope, max_gap);
        }
    }
    *gap = largest_lane(max_gap);
    return argmax_result(chains);
}

const SmoKernels KERNELS(smo_kernels) = {
    .update_residuals = update_residuals,
    .select_partner = select_partner,
};
