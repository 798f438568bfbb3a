/* The Nystrom method (Williams and Seeger, 2001), at a reduced rank. The leading axes of the
 * landmarks (the sampled rows), with OVERSAMPLING more than were asked for, are an orthonormal
 * basis in feature space. Every row is projected on it, and plain PCA of those projections rotates
 * the basis to suit all the rows. So the results are exactly centred and uncorrelated, and each
 * eigenvalue is a little below the true one. */
#include "spectrum.h"

#include "fitd/algo/expansion.h"
#include "fitd/algo/sample.h"
#include "fitd/base/pool.h"
#include "fitd/math/blas.h"
#include "fitd/math/eigen.h"

enum { OVERSAMPLING = 64, CHUNK_ROWS = 256 };

bool nystrom_landmarks(const Problem *problem, Arena *arena, Subset *out, Error *err)
{
    Sample sample;
    TRY(sample_at_random(problem->x.rows, LANDMARKS, rng_stream(problem->seed, 1), arena, &sample,
                         err));
    *out = (Subset){sample.rows, sample.count};
    return true;
}

size_t nystrom_bytes(const Features *x, size_t count)
{
    size_t rank = count + OVERSAMPLING;
    return spectrum_bytes(rank, LANDMARKS, x->layout->width) + eigen_bytes(rank) +
           expansion_bytes(x, LANDMARKS) +
           (x->rows * (rank + 1) + 2 * rank * rank) * sizeof(double);
}

typedef struct {
    const Features *x;
    Progress progress;
    KernelExpansion basis;
    double *projections; /* [row * rank + axis] */
} NystromProjectionJob;

static bool project_chunk(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const NystromProjectionJob *job = context;
    Rows rows = rows_chunk(job->x->rows, CHUNK_ROWS, index);
    return progress_step(job->progress, rows.first, job->x->rows, err) &&
           expansion_sums(&job->basis, job->x, rows,
                          job->projections + rows.first * job->basis.outputs, err);
}

static bool project_all(const Problem *problem, const KernelSpace *space, Subset landmarks,
                        const Spectrum *basis, double *projections, Error *err)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Bundle) arrays = bundle_new();
    const uint64_t starts[] = {0, landmarks.count};
    NystromProjectionJob job = {.x = &problem->x,
                                .progress = progress_part(problem->progress, 0.5, 1),
                                .projections = projections};
    BUNDLE_BORROW(arrays, "group_starts", starts, 2);
    BUNDLE_BORROW(arrays, "coefficients", basis->coefficients, basis->count * landmarks.count);
    TRY(expansion_store(space, landmarks, arrays, err));
    TRY(expansion_open(&problem->shape, arrays, 1, basis->count, &arena, &job.basis, err));
    return parallel_for(chunks_of(problem->x.rows, CHUNK_ROWS), project_chunk, &job, err);
}

/* Centres the projections, and finds their means and the lower triangle of their scatter. */
static bool centre_and_scatter(const Problem *problem, double *projections, size_t rank,
                               double *means, double *scatter, Error *err)
{
    size_t rows = problem->x.rows;
    for (size_t row = 0; row < rows; row++)
        dense_kernels()->axpy(1 / (double)rows, projections + row * rank, means, rank);
    for (size_t index = 0; index < chunks_of(rows, CHUNK_ROWS); index++) {
        Rows chunk = rows_chunk(rows, CHUNK_ROWS, index);
        double *block = projections + chunk.first * rank;
        for (size_t row = 0; row < chunk.count; row++)
            dense_kernels()->axpy(-1, means, block + row * rank, rank);
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)rank, (int)chunk.count, 1, block,
                    (int)rank, 1, scatter, (int)rank);
        TRY(progress_check(problem->progress, err));
    }
    return true;
}

bool nystrom_find(const Problem *problem, const KernelSpace *space, Subset landmarks, Spectrum *out,
                  Error *err)
{
    g_auto(Arena) arena = {0};
    const DenseKernels *dense = dense_kernels();
    size_t rows = problem->x.rows, rank = out->count + OVERSAMPLING, members = landmarks.count;
    Spectrum basis;
    TRY(spectrum_new(rank, members, &arena, &basis, err));
    TRY(spectrum_find(space, landmarks, problem->seed, progress_part(problem->progress, 0, 0.5),
                      &basis, err));

    double *projections, *means, *scatter, *scores;
    Eigenpairs rotation = {.count = out->count, .order = rank, .values = out->eigenvalues};
    TRY(ARENA_NEW(&arena, projections, rows * rank, err) && ARENA_NEW(&arena, scores, rows, err));
    TRY(ARENA_NEW(&arena, means, rank, err) && ARENA_NEW(&arena, scatter, rank * rank, err));
    TRY(ARENA_NEW(&arena, rotation.vectors, rotation.count * rank, err));
    TRY(project_all(problem, space, landmarks, &basis, projections, err));
    TRY(centre_and_scatter(problem, projections, rank, means, scatter, err));
    TRY(eigen_symmetric(scatter, rotation, err));
    eigen_drop_noise(rotation);

    for (size_t k = 0; k < out->count && out->eigenvalues[k] > 0; k++) {
        const double *direction = rotation.vectors + k * rank;
        for (size_t row = 0; row < rows; row++)
            scores[row] = dense->dot(direction, projections + row * rank, rank);
        double sign = sign_of_largest(scores, rows, TIED_PROJECTIONS);
        for (size_t axis = 0; axis < rank; axis++)
            dense->axpy(sign * direction[axis], basis.coefficients + axis * members,
                        out->coefficients + k * members, members);
        out->intercepts[k] = -sign * dense->dot(direction, means, rank);
        TRY(progress_check(problem->progress, err));
    }
    out->converged = basis.converged;
    return true;
}
