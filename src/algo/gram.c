/* Each part of the rows sums its own lower triangle, with the dense columns (the numbers, the
 * ones and the target) before the sparse ones (the levels and words). The dense columns are
 * packed by rows in blocks that fit the cache. The sparse ones are added row by row. */
#include "fitd/algo/gram.h"

#include "fitd/base/pool.h"
#include "fitd/math/outer_products.h"
#include "fitd/math/rank_k.h"

enum {
    BLOCK_DOUBLES = 28 << 10, /* two blocks and the sums fit a second-level cache */
    BAND_COLUMNS = 256,       /* a block with more columns is divided among threads */
};

typedef struct {
    double *block;           /* the rows' dense columns */
    const double **sources;  /* of those columns, from the block's first row */
    const double **upcoming; /* the next block of each */
    double *values;
    uint32_t *columns;
} GramScratch;

typedef struct {
    const DesignMatrix *design;
    size_t order, n_dense, block_rows, stride;
    Affine *maps; /* of the dense columns */
    double *ones;
    Parts parts;
    double *sums;
    Progress progress;
    atomic_size_t rows_done;
} GramJob;

static GramJob plan_job(const Features *x, size_t order)
{
    GramJob job = {.order = order, .n_dense = order - x->layout->width + x->layout->n_numbers};
    job.stride = rank_k_stride(job.n_dense); /* whole cache lines, as the kernel needs */
    job.block_rows = CLAMP(BLOCK_DOUBLES / job.stride / 64 * 64, 128, 1024);
    job.block_rows = MIN(job.block_rows, MAX(x->rows, 1));
    job.parts = row_parts_of(x->rows, MAX(4096, 48 * order), order * order * sizeof(double));
    return job;
}

size_t gram_bytes(const Features *x)
{
    GramJob job = plan_job(x, x->layout->width + 2);
    size_t lanes = MIN(parallel_lanes(), job.parts.count);
    return sizeof(double) * (job.parts.count * job.order * job.order + job.block_rows +
                             3 * job.order + lanes * (job.block_rows * job.stride + 4 * job.order));
}

static bool add_band(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                     Error *err G_GNUC_UNUSED)
{
    OuterBlock band = *(const OuterBlock *)context;
    /* The lowest band is the longest, so it starts first. */
    band.first = (chunks_of(band.last, BAND_COLUMNS) - 1 - index) * BAND_COLUMNS;
    band.last = MIN(band.last, band.first + BAND_COLUMNS);
    outer_kernels()->add_block(&band);
    return true;
}

static void pack_block(const GramJob *job, Rows rows, const GramScratch *scratch)
{
    const DesignMatrix *design = job->design;
    size_t n_numbers = design->x.layout->n_numbers;
    for (size_t j = 0; j < n_numbers; j++)
        scratch->sources[j] = design->x.numbers[j] + rows.first;
    scratch->sources[n_numbers] = job->ones;
    if (design->target)
        scratch->sources[n_numbers + 1] = design->target + rows.first;
    dense_kernels()->pack_rows(&(ColumnPacking){scratch->sources, job->maps, job->n_dense, 0,
                                                rows.count, scratch->block, job->stride});
    for (size_t r = 0; design->row_weights && r < rows.count; r++) {
        double *row = scratch->block + r * job->stride;
        Affine weigh = {.factor = sqrt(design->row_weights[rows.first + r])};
        dense_kernels()->affine(row, job->n_dense, weigh, row);
    }
}

static bool add_dense(const GramJob *job, Rows rows, const GramScratch *scratch, double *sums,
                      Error *err)
{
    OuterBlock block = {.rows = scratch->block,
                        .count = rows.count,
                        .stride = job->stride,
                        .last = job->n_dense,
                        .c = sums,
                        .c_stride = job->order,
                        .upcoming = scratch->upcoming};
    if (job->n_dense <= BAND_COLUMNS && rows.first + 2 * rows.count <= job->design->x.rows)
        for (size_t j = 0; j < job->n_dense; j++)
            if (scratch->sources[j] != job->ones)
                scratch->upcoming[block.n_upcoming++] = scratch->sources[j] + rows.count;
    return parallel_for(chunks_of(job->n_dense, BAND_COLUMNS), add_band, &block, err);
}

static void add_sparse(const GramJob *job, Rows rows, const GramScratch *scratch, double *sums)
{
    const Features *x = &job->design->x;
    const double *row_weights = job->design->row_weights;
    const OuterKernels *kernels = outer_kernels();
    OuterRow row = {scratch->block, job->n_dense, scratch->columns, scratch->values, 0};
    for (size_t r = 0; r < rows.count; r++, row.dense += job->stride) {
        row.count = features_list_sparse(x, rows.first + r, job->order - x->layout->width,
                                         scratch->columns, scratch->values);
        for (size_t e = 0; row_weights && e < row.count; e++)
            scratch->values[e] *= sqrt(row_weights[rows.first + r]);
        kernels->add_sparse(&row, sums, job->order);
    }
}

static bool sum_part(void *context, size_t index, size_t lane G_GNUC_UNUSED, Error *err)
{
    GramJob *job = context;
    g_auto(Arena) arena = {0};
    GramScratch scratch;
    TRY(ARENA_NEW(&arena, scratch.block, job->block_rows * job->stride, err));
    TRY(ARENA_NEW(&arena, scratch.upcoming, job->n_dense, err));
    TRY(ARENA_NEW(&arena, scratch.sources, job->n_dense, err));
    TRY(ARENA_NEW(&arena, scratch.values, job->order, err));
    TRY(ARENA_NEW(&arena, scratch.columns, job->order, err));

    Rows part = part_rows(job->parts, index);
    double *sums = job->sums + index * job->order * job->order;
    for (size_t b = 0; b < chunks_of(part.count, job->block_rows); b++) {
        Rows rows = rows_within(part, job->block_rows, b);
        pack_block(job, rows, &scratch);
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

static bool list_dense_maps(GramJob *job, Arena *arena, Error *err)
{
    const DesignMatrix *design = job->design;
    size_t n_numbers = design->x.layout->n_numbers;
    TRY(ARENA_NEW(arena, job->maps, n_numbers + 2, err));
    TRY(ARENA_NEW(arena, job->ones, job->block_rows, err));
    for (size_t j = 0; j < n_numbers; j++)
        job->maps[j] = design->x.scales[j];
    job->maps[n_numbers] = (Affine){.factor = 1};
    job->maps[n_numbers + 1] = design->target_map;
    for (size_t r = 0; r < job->block_rows; r++)
        job->ones[r] = 1;
    return true;
}

bool gram_of(const DesignMatrix *design, Progress progress, double *out, Error *err)
{
    g_auto(Arena) arena = {0};
    GramJob job = plan_job(&design->x, design_order(design));
    job.design = design;
    job.progress = progress;
    TRY(list_dense_maps(&job, &arena, err));
    TRY(ARENA_NEW(&arena, job.sums, job.parts.count * job.order * job.order, err));
    TRY(parallel_for(job.parts.count, sum_part, &job, err));
    gather_parts(&job, out);
    return true;
}
