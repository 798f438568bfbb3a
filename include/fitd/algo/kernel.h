/* What the kernel methods share: their parameters, and the conversion of rows to the points that
 * a kernel function takes. */
#pragma once

#include "fitd/algo/algorithm.h"
#include "fitd/math/similarity.h"

typedef struct {
    KernelKind kernel;
    NumberOrWord gamma;
    int64_t degree;
    double coef0;
} KernelParams;

enum { GAMMA_SCALE, GAMMA_AUTO };

/* The Param rows for a struct of parameters that begins with a KernelParams. */
#define PARAM_KERNEL(initial_gamma, initial_coef0)                                                 \
    PARAM_CHOICE(KernelParams, kernel, .initial = "rbf",                                           \
                 .words = PARAM_WORDS("linear", "poly", "rbf", "sigmoid"),                         \
                 .help = "How alike two rows are: x.z, (gamma x.z + coef0)^degree, "               \
                         "exp(-gamma |x - z|^2) or tanh(gamma x.z + coef0)."),                     \
        PARAM_MIXED(KernelParams, gamma, .initial = (initial_gamma), .nullable = true,             \
                    .words = PARAM_WORDS("scale", "auto"),                                         \
                    .help =                                                                        \
                        "Larger values follow the data more closely. \"auto\" or null is 1 / "     \
                        "features, and \"scale\" divides that by the variance of all values."),    \
        PARAM_INT(KernelParams, degree, .initial = "3", .max = 1000,                               \
                  .help = "The power of the poly kernel."),                                        \
        PARAM_REAL(KernelParams, coef0, .initial = (initial_coef0), .min = -INFINITY,              \
                   .help = "The constant in the poly and sigmoid kernels.")

#define fail_kernel_overflow(err)                                                                  \
    fail(err, ERR_INVALID, NULL,                                                                   \
         "the numbers are too large for the kernel's arithmetic; rescale the largest columns, or " \
         "train with scale=true and a lower C, gamma or degree")

/* The training rows as points, and the kernel with its gamma resolved to a number. */
typedef struct {
    Kernel kernel;
    Points points;
    /* Bounds on |K(x, z)|: for all the points, and for points of the mean norm. */
    double bound, typical;
} KernelSpace;

bool kernel_space_of(const Features *x, const double *row_weights, const KernelParams *params,
                     Arena *arena, KernelSpace *out, Error *err);

static inline Kernel kernel_with_gamma(const KernelParams *params, double gamma)
{
    return (Kernel){params->kernel, gamma, params->coef0, (unsigned)params->degree};
}

/* Gives the maps from number columns to points. A linear or RBF model does not depend on the
 * origin, so for those kernels each number is centred, which keeps a large offset from
 * cancelling. */
bool kernel_scales(KernelKind kind, const Layout *layout, Arena *arena, const Affine **out,
                   Error *err);

/* Converts rows to points. Numbers are stored densely, and levels and words stay sparse. */
bool points_of(const Features *x, const Affine *scales, Rows rows, Arena *arena, Points *out,
               Error *err);
size_t points_bytes(const Features *x);
bool points_add_norms(Points *points, Arena *arena, Error *err);

/* The mean count of entries that a point stores, rounded up. */
size_t points_entries(const Points *points);

/* `weights` has `width` entries. point_dot returns weights . point, and point_add does weights
 * += factor * point. */
double point_dot(const Points *points, size_t point, const double *weights);
void point_add(const Points *points, size_t point, double factor, double *weights);

/* panel_fill copies at most PANEL_POINTS points into a panel whose sparse columns are all 0.
 * panel_clear, given the same points, sets those columns back to 0. */
void panel_fill(const Points *points, Subset members, double *panel);
void panel_clear(const Points *points, Subset members, double *panel);

/* The index-th run of at most `chunk` items. */
static inline Subset subset_chunk(Subset subset, size_t chunk, size_t index)
{
    Rows run = rows_chunk(subset.count, chunk, index);
    return (Subset){subset.items + run.first, run.count};
}

/* Makes the subset 0, 1, ..., count - 1. */
bool subset_of_all(size_t count, Arena *arena, Subset *out, Error *err);

/* Rounds a count of points up to a multiple of PANEL_POINTS. */
static inline size_t round_up_to_panels(size_t points)
{
    return chunks_of(points, PANEL_POINTS) * PANEL_POINTS;
}
