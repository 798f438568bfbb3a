/* Block Lanczos with full reorthogonalisation and thick restarts (Wu and Simon, 2000). An
 * orthonormal basis V grows by the residuals A x - theta x of the leading Ritz pairs, the
 * eigenpairs of H = V'A V; they span the next block of the Krylov space. A full basis shrinks to
 * its best Ritz vectors. The block is as wide as the count, so repeated eigenvalues all appear. */
#include "fitd/math/eigen.h"

#include "fitd/base/arena.h"
#include "fitd/math/blas.h"

#include <math.h>

enum { MAX_STEPS = 1000, TYPICAL_STEPS = 20 };

/* A pair has converged when its residual is small relative to its own eigenvalue, or is within
 * the rounding error of the largest. */
static const double RELATIVE_TOLERANCE = 1e-10, ROUNDING_TOLERANCE = 1e-13;

typedef struct {
    LinearOperator matrix;
    size_t order, size, capacity;
    double *basis, *images; /* the rows v and A v */
    double *projected;      /* H, with rows of `capacity` */
    Eigenpairs ritz;        /* of H */
    double *spare;          /* room for half the basis */
    double *scratch;        /* room for H */
    Rng rng;
} Krylov;

bool stored_matrix_apply(void *context, const double *vectors, size_t count, double *products,
                         Error *err G_GNUC_UNUSED)
{
    const StoredMatrix *matrix = context;
    int order = (int)matrix->order;
    cblas_dsymm(CblasRowMajor, CblasRight, CblasLower, (int)count, order, 1, matrix->entries, order,
                vectors, order, 0, products, order);
    return true;
}

static size_t capacity_for(size_t order, size_t count)
{
    return MIN(order, 6 * count + 40);
}

size_t eigen_lanczos_bytes(size_t order, size_t count)
{
    size_t capacity = capacity_for(order, count);
    size_t doubles = (2 * capacity + capacity / 2 + count) * order + 3 * capacity * capacity;
    return doubles * sizeof(double) + eigen_bytes(capacity);
}

static bool krylov_allocate(Krylov *space, size_t count, Arena *arena, Error *err)
{
    size_t order = space->order, capacity = space->capacity = capacity_for(order, count);
    return ARENA_NEW(arena, space->basis, saturating_mul(capacity, order), err) &&
           ARENA_NEW(arena, space->images, saturating_mul(capacity, order), err) &&
           ARENA_NEW(arena, space->spare, saturating_mul(capacity / 2, order), err) &&
           ARENA_NEW(arena, space->projected, capacity * capacity, err) &&
           ARENA_NEW(arena, space->scratch, capacity * capacity, err) &&
           ARENA_NEW(arena, space->ritz.values, capacity, err) &&
           ARENA_NEW(arena, space->ritz.vectors, capacity * capacity, err);
}

/* Adds to the basis the `count` rows that follow it, and finds the new Ritz pairs. */
static bool extend(Krylov *space, size_t count, Progress progress, Error *err)
{
    size_t order = space->order, old = space->size, size = old + count, stride = space->capacity;
    for (size_t k = old; k < size; k++) {
        TRY(progress_check(progress, err));
        orthonormalise(space->basis, order, k, &space->rng, space->scratch);
    }
    double *images = space->images + old * order;
    TRY(space->matrix.apply(space->matrix.context, space->basis + old * order, count, images, err));
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)size, (int)order, 1,
                images, (int)order, space->basis, (int)order, 0, space->projected + old * stride,
                (int)stride);

    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            space->scratch[i * size + j] = space->scratch[j * size + i] =
                space->projected[i * stride + j];
    space->size = space->ritz.count = space->ritz.order = size;
    return eigen_symmetric(space->scratch, space->ritz, err);
}

/* Multiplies `rows` by the first `count` eigenvectors of H. */
static void combine(const Krylov *space, const double *rows, size_t count, double *out)
{
    int size = (int)space->size, order = (int)space->order;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)count, order, size, 1,
                space->ritz.vectors, size, rows, order, 0, out, order);
}

/* Sets `out` to the leading Ritz pairs. Lists the residuals of those that have not converged,
 * and returns their count. */
static size_t find_residuals(const Krylov *space, Eigenpairs out, double *residuals)
{
    size_t order = space->order, unconverged = 0;
    const double *values = space->ritz.values;
    double largest = fmax(fabs(values[0]), fabs(values[space->size - 1]));
    combine(space, space->basis, out.count, out.vectors);
    combine(space, space->images, out.count, residuals);
    for (size_t k = 0; k < out.count; k++) {
        double *residual = residuals + k * order;
        out.values[k] = values[k];
        cblas_daxpy((int)order, -values[k], out.vectors + k * order, 1, residual, 1);
        if (cblas_dnrm2((int)order, residual, 1) >
            RELATIVE_TOLERANCE * fabs(values[k]) + ROUNDING_TOLERANCE * largest)
            memmove(residuals + unconverged++ * order, residual, order * sizeof *residual);
    }
    return unconverged;
}

static void restart(Krylov *space)
{
    size_t kept = space->capacity / 2, bytes = kept * space->order * sizeof(double);
    combine(space, space->basis, kept, space->spare);
    memcpy(space->basis, space->spare, bytes);
    combine(space, space->images, kept, space->spare);
    memcpy(space->images, space->spare, bytes);
    for (size_t i = 0; i < kept; i++)
        for (size_t j = 0; j <= i; j++)
            space->projected[i * space->capacity + j] = i == j ? space->ritz.values[i] : 0;
    space->size = kept;
}

bool eigen_lanczos(LinearOperator matrix, uint64_t seed, Progress progress, Eigenpairs out,
                   bool *converged, Error *err)
{
    g_auto(Arena) arena = {0};
    Krylov space = {.matrix = matrix, .order = out.order, .rng = rng_stream(seed, 0)};
    double *residuals;
    TRY(krylov_allocate(&space, out.count, &arena, err));
    TRY(ARENA_NEW(&arena, residuals, out.count * out.order, err));

    /* The first block is zeros, which `extend` replaces with random directions. */
    size_t pending = out.count;
    for (size_t step = 0; step < MAX_STEPS && pending > 0; step++) {
        TRY(progress_step(progress, step, step + TYPICAL_STEPS, err));
        TRY(extend(&space, pending, progress, err));
        size_t unconverged = find_residuals(&space, out, residuals);
        pending = MIN(unconverged, out.order - space.size);
        if (space.size + pending > space.capacity)
            restart(&space);
        memcpy(space.basis + space.size * out.order, residuals,
               pending * out.order * sizeof *residuals);
    }
    *converged = pending == 0;
    return true;
}
