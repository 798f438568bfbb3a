/* What the kernel methods share: their parameters, and the rows as points for a kernel function. */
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

/* The rows for a struct of parameters that begins with a KernelParams. */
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

/* The training rows, and the kernel with its gamma settled. */
typedef struct {
    Kernel kernel;
    Points points;
    double bound, typical; /* the size of the kernel's values: at most, and at the mean norm */
} KernelSpace;

bool kernel_space_of(const Features *x, const KernelParams *params, Arena *arena, KernelSpace *out,
                     Error *err);

static inline Kernel kernel_with_gamma(const KernelParams *params, double gamma)
{
    return (Kernel){params->kernel, gamma, params->coef0, (unsigned)params->degree};
}

/* The maps from number columns to points. Where moving the origin changes no model, which is for
 * the linear and RBF kernels, they centre each number so that a large offset cannot cancel. */
bool kernel_scales(KernelKind kind, const Layout *layout, Arena *arena, const Affine **out,
                   Error *err);

/* Numbers are dense, and levels and words stay sparse. */
bool points_of(const Features *x, const Affine *scales, Rows rows, Arena *arena, Points *out,
               Error *err);
size_t points_bytes(const Features *x);
bool points_add_norms(Points *points, Arena *arena, Error *err);

/* The mean count of entries that a point stores, rounded up. */
size_t points_entries(const Points *points);

/* For a vector of `width` weights: its product with a point, and weights += factor point. */
double point_dot(const Points *points, size_t point, const double *weights);
void point_add(const Points *points, size_t point, double factor, double *weights);

/* Puts at most PANEL_POINTS in a panel whose sparse columns are 0. Wiping makes them 0 again. */
void panel_fill(const Points *points, Subset members, double *panel);
void panel_wipe(const Points *points, Subset members, double *panel);

/* The index-th run of at most `chunk` items. */
static inline Subset subset_chunk(Subset subset, size_t chunk, size_t index)
{
    Rows run = rows_chunk(subset.count, chunk, index);
    return (Subset){subset.items + run.first, run.count};
}

/* 0, 1, 2... */
bool subset_of_all(size_t count, Arena *arena, Subset *out, Error *err);

static inline size_t whole_panels(size_t points)
{
    return chunks_of(points, PANEL_POINTS) * PANEL_POINTS;
}
