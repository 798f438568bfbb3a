/* Tall-skinny QR (Demmel, Grigori, Hoemmen and Langou, 2012). Each part of the rows is reduced to a
 * triangle R, one block at a time, by
 *
 *     R = the triangle of the QR factorisation of [R; block].
 *
 * The parts' triangles are then merged in order in the same way. */
#include "least_squares.h"

#include "fitd/base/pool.h"
#include "fitd/math/blas.h"

enum { BLOCK_ROWS = 256, PANEL_COLUMNS = 8 };

typedef struct {
    const LeastSquares *problem;
    Parts parts;
    double *triangles;
} QrJob;

static Parts parts_for(size_t rows, size_t order)
{
    return row_parts_of(rows, MAX(4096, 16 * order), order * order * sizeof(double));
}

static size_t work_doubles(size_t order)
{
    return order * 2 * PANEL_COLUMNS;
}

size_t chunked_qr_bytes(const Features *x)
{
    size_t order = x->layout->width + 1, parts = parts_for(x->rows, order).count;
    return sizeof(double) *
           (parts * order * order +
            MIN(parallel_lanes(), parts) * (order * BLOCK_ROWS + work_doubles(order)));
}

/* Updates the triangle with `rows` rows of a column-major block, which it overwrites. dtpqrt fails
 * only on bad arguments. `work` holds both its T and its workspace, each of panel x order. */
static void qr_update(double *triangle, size_t order, double *block, size_t rows, size_t stride,
                      double *work)
{
    lapack_int n = (lapack_int)order, panel = MIN(n, PANEL_COLUMNS);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (lapack_int)rows, n, 0, panel, triangle, n, block,
                        (lapack_int)stride, work, panel, work + order * PANEL_COLUMNS);
}

/* Multiplies each row of a block by the root of its weight. */
static void weigh_block(const double *weights, Rows rows, size_t columns, double *block)
{
    for (size_t r = 0; weights && r < rows.count; r++) {
        double root = sqrt(weights[rows.first + r]);
        for (size_t j = 0; j < columns; j++)
            block[j * BLOCK_ROWS + r] *= root;
    }
}

static bool factor_part(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    const QrJob *job = context;
    const LeastSquares *problem = job->problem;
    g_auto(Arena) arena = {0};
    size_t order = problem->unknowns;
    double *block, *work;
    TRY(ARENA_NEW(&arena, block, order * BLOCK_ROWS, err));
    TRY(ARENA_NEW(&arena, work, work_doubles(order), err));

    Rows part = part_rows(job->parts, index);
    for (size_t b = 0; b < chunks_of(part.count, BLOCK_ROWS); b++) {
        TRY(progress_check(problem->progress, err));
        Rows rows = rows_within(part, BLOCK_ROWS, b);
        features_pack_columns(&problem->design.x, rows, block, BLOCK_ROWS);
        for (size_t r = 0; r < rows.count; r++)
            block[design_ones(&problem->design) * BLOCK_ROWS + r] = 1;
        weigh_block(problem->design.row_weights, rows, order, block);
        qr_update(job->triangles + index * order * order, order, block, rows.count, BLOCK_ROWS,
                  work);
    }
    return true;
}

bool chunked_qr(const LeastSquares *problem, double *triangle, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t order = problem->unknowns, area = order * order;
    QrJob job = {problem, parts_for(problem->design.x.rows, order), NULL};
    double *work;
    TRY(ARENA_NEW(&arena, job.triangles, job.parts.count * area, err));
    TRY(ARENA_NEW(&arena, work, work_doubles(order), err));
    for (size_t j = 0; j < order; j++)
        job.triangles[j * order + j] = sqrt_penalty(problem, j);
    TRY(parallel_for(job.parts.count, factor_part, &job, err));

    memcpy(triangle, job.triangles, area * sizeof *triangle);
    for (size_t part = 1; part < job.parts.count; part++) {
        TRY(progress_check(problem->progress, err));
        qr_update(triangle, order, job.triangles + part * area, order, order, work);
    }
    return true;
}
