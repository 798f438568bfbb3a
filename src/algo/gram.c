/* Each part of the rows sums its own lower triangle, with the dense columns (the numbers, the
 * ones and the target) before the sparse ones (the levels and words). The dense columns are
 * packed in blocks that fit the cache, and go through the rank-k kernel. The sparse ones are
 * added row by row. */
#include "fitd/algo/gram.h"

#include "fitd/base/pool.h"
#include "fitd/math/rank_k.h"

enum {
    BLOCK_DOUBLES = 14 << 10, /* two blocks and the sums fit a second-level cache */
    BAND_COLUMNS = 256,       /* a block with more columns is divided among threads */
};

typedef struct {
    double *block; /* the dense columns */
    double *dense, *values;
    uint32_t *columns;
    const double **upcoming; /* the next block of each number */
} GramScratch;

typedef struct {
    const DesignMatrix *design;
    size_t order, n_dense, block_rows, stride;
    Parts parts;
    double *sums;
    Progress progress;
    atomic_size_t rows_done;
} GramJob;

static GramJob plan_job(const Features *x, size_t order)
{
    GramJob job = {.order = order, .n_dense = order - x->layout->width + x->layout->n_numbers};
    job.block_rows = RANK_K_DEPTH * CLAMP(BLOCK_DOUBLES / RANK_K_DEPTH / job.n_dense, 1, 8);
    job.stride = rank_k_stride(MIN(job.block_rows, x->rows));
    job.parts = row_parts_of(x->rows, MAX(4096, 48 * order), order * order * sizeof(double));
    return job;
}

size_t gram_bytes(const Features *x)
{
    GramJob job = plan_job(x, x->layout->width + 2);
    size_t lanes = MIN(parallel_lanes(), job.parts.count);
    return sizeof(double) * (job.parts.count * job.order * job.order +
                             lanes * (job.n_dense * job.stride + 2 * job.order));
}

void design_weigh_block(const DesignMatrix *design, Rows rows, double *block, size_t columns,
                        size_t stride)
{
    for (size_t r = 0; design->row_weights && r < rows.count; r++) {
        double root = sqrt(design->row_weights[rows.first + r]);
        for (size_t j = 0; j < columns; j++)
            block[j * stride + r] *= root;
    }
}

static bool add_band(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                     Error *err G_GNUC_UNUSED)
{
    RankUpdate band = *(const RankUpdate *)context;
    /* The lowest band is the longest, so it starts first. */
    band.first = (chunks_of(band.last, BAND_COLUMNS) - 1 - index) * BAND_COLUMNS;
    band.last = MIN(band.last, band.first + BAND_COLUMNS);
    rank_kernels()->update(&band);
    return true;
}

static bool add_dense(const GramJob *job, Rows rows, const GramScratch *scratch, double *sums,
                      Error *err)
{
    double *block = scratch->block;
    const DesignMatrix *design = job->design;
    double *ones = block + design->x.layout->n_numbers * job->stride;
    features_pack_numbers(&design->x, rows, block, job->stride);
    for (size_t r = 0; r < rows.count; r++)
        ones[r] = 1;
    if (design->target)
        dense_kernels()->affine(design->target + rows.first, rows.count, design->target_map,
                                ones + job->stride);
    design_weigh_block(design, rows, block, job->n_dense, job->stride);

    RankUpdate update = {.a = block,
                         .b = block,
                         .length = rows.count,
                         .stride = job->stride,
                         .last = job->n_dense,
                         .c = sums,
                         .c_stride = job->order,
                         .upcoming = scratch->upcoming};
    size_t next = rows.first + rows.count;
    if (job->n_dense <= BAND_COLUMNS && next + rows.count <= design->x.rows)
        for (size_t j = 0; j < design->x.layout->n_numbers; j++)
            scratch->upcoming[update.n_upcoming++] = design->x.numbers[j] + next;
    return parallel_for(chunks_of(job->n_dense, BAND_COLUMNS), add_band, &update, err);
}

static void add_sparse(const GramJob *job, Rows rows, const GramScratch *scratch, double *sums)
{
    const Features *x = &job->design->x;
    const double *row_weights = job->design->row_weights;
    const RankKernels *kernels = rank_kernels();
    OuterRow row = {scratch->dense, job->n_dense, scratch->columns, scratch->values, 0};
    for (size_t r = 0; r < rows.count; r++) {
        for (size_t j = 0; j < job->n_dense; j++)
            scratch->dense[j] = scratch->block[j * job->stride + r];
        row.count = features_list_sparse(x, rows.first + r, job->order - x->layout->width,
                                         scratch->columns, scratch->values);
        for (size_t e = 0; row_weights && e < row.count; e++)
            scratch->values[e] *= sqrt(row_weights[rows.first + r]);
        kernels->update_sparse(&row, sums, job->order);
    }
}

static bool sum_part(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    GramJob *job = context;
    g_auto(Arena) arena = {0};
    GramScratch scratch;
    TRY(ARENA_NEW(&arena, scratch.block, job->n_dense * job->stride, err));
    TRY(ARENA_NEW(&arena, scratch.upcoming, job->n_dense, err));
    TRY(ARENA_NEW(&arena, scratch.dense, job->n_dense, err));
    TRY(ARENA_NEW(&arena, scratch.values, job->order, err));
    TRY(ARENA_NEW(&arena, scratch.columns, job->order, err));

    Rows part = part_rows(job->parts, index);
    double *sums = job->sums + index * job->order * job->order;
    for (size_t b = 0; b < chunks_of(part.count, job->block_rows); b++) {
        Rows rows = rows_within(part, job->block_rows, b);
        TRY(add_dense(job, rows, &scratch, sums, err));
        if (job->n_dense < job->order)
            add_sparse(job, rows, &scratch, sums);
        size_t done = atomic_fetch_add(&job->rows_done, rows.count);
        TRY(progress_step(job->progress, done, job->parts.rows, err));
    }
    return true;
}

/* Maps a column of the partial sums to its column in the design matrix. */
static size_t design_column(const GramJob *job, size_t j)
{
    const Layout *layout = job->design->x.layout;
    if (j < layout->n_numbers)
        return j;
    return j < job->n_dense ? layout->width + j - layout->n_numbers
                            : layout->n_numbers + j - job->n_dense;
}

static void gather_parts(const GramJob *job, double *out)
{
    size_t order = job->order;
    for (size_t i = 0; i < order; i++) {
        double *row = job->sums + i * order;
        for (size_t part = 1; part < job->parts.count; part++)
            dense_kernels()->axpy(1, row + part * order * order, row, i + 1);
        for (size_t j = 0, a = design_column(job, i); j <= i; j++) {
            size_t b = design_column(job, j);
            out[a * order + b] = out[b * order + a] = row[j];
        }
    }
}

bool gram_of(const DesignMatrix *design, Progress progress, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    GramJob job = plan_job(&design->x, design_order(design));
    job.design = design;
    job.progress = progress;
    TRY(ARENA_NEW(&arena, job.sums, job.parts.count * job.order * job.order, err));
    TRY(parallel_for(job.parts.count, sum_part, &job, err));
    gather_parts(&job, out);
    return true;
}
