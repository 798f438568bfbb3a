#include "row_partition.h"

#include "fitd/base/pool.h"

enum {
    MIN_SHARD_ROWS = 4096,

    /* In additions to a histogram. Below it, waking a thread and merging its sums cost more than
     * they save. */
    MIN_PARALLEL_WORK = 1 << 16,
};

typedef struct {
    uint32_t first, count;
} RowRange;

/* A node's rows in one shard. Each range is in ascending order, which keeps reads close. */
typedef struct {
    RowRange sampled, others;
} NodeRows;

typedef struct {
    Rows training, held_out;
    uint32_t *rows, *spare;
    NodeRows *nodes;
    GradientSums *histogram; /* its part of a sum; the first shard needs none */
} RowShard;

struct RowPartition {
    const BinnedTable *table;
    const GradientSums *of_rows;
    RowShard *shards;
    size_t n_shards;
};

bool row_partition_new(const BinnedTable *table, size_t max_nodes, Arena *arena, RowPartition **out,
                       Error *err)
{
    RowPartition *partition;
    size_t n_shards = CLAMP(table->training_rows / MIN_SHARD_ROWS, 1, parallel_lanes());
    TRY(ARENA_NEW(arena, partition, 1, err) && ARENA_NEW(arena, partition->shards, n_shards, err));
    partition->table = table;
    partition->n_shards = n_shards;
    for (size_t s = 0; s < n_shards; s++) {
        RowShard *shard = &partition->shards[s];
        shard->training = part_rows((Parts){table->training_rows, n_shards}, s);
        shard->held_out = part_rows((Parts){table->rows - table->training_rows, n_shards}, s);
        shard->held_out.first += table->training_rows;
        size_t rows = shard->training.count + shard->held_out.count;
        TRY(ARENA_NEW(arena, shard->rows, rows, err) && ARENA_NEW(arena, shard->spare, rows, err));
        TRY(ARENA_NEW(arena, shard->nodes, max_nodes, err));
        TRY(ARENA_NEW(arena, shard->histogram, s > 0 ? table->histogram_size : 0, err));
    }
    *out = partition;
    return true;
}

static void reset_shard(RowShard *shard, const GradientSums *of_rows)
{
    uint32_t *rows = shard->rows, *spare = shard->spare, sampled = 0, others = 0;
    uint32_t end = (uint32_t)(shard->training.first + shard->training.count);
    for (uint32_t row = (uint32_t)shard->training.first; row < end; row++) {
        bool is_sampled = of_rows[row][SUM_WEIGHT] > 0;
        rows[sampled] = spare[others] = row;
        sampled += is_sampled;
        others += !is_sampled;
    }
    for (size_t i = 0; i < shard->held_out.count; i++)
        spare[others++] = (uint32_t)(shard->held_out.first + i);
    memcpy(rows + sampled, spare, others * sizeof *rows);
    shard->nodes[0] = (NodeRows){{0, sampled}, {sampled, others}};
}

/* Writes each row to both sides and advances one, since a branch would be mispredicted half the
 * time. */
static void split_range(RowShard *shard, RowRange range, const RowSplit *split, RowRange *left,
                        RowRange *right)
{
    uint32_t *rows = shard->rows + range.first, *spare = shard->spare;
    const uint8_t *bins = split->bins, *goes_right = split->goes_right;
    size_t n_right = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < range.count; i++) {
        uint32_t row = rows[i];
        rows[i - n_right] = spare[n_right] = row;
        n_right += goes_right[bins[row]];
    }
    *left = (RowRange){range.first, range.count - (uint32_t)n_right};
    *right = (RowRange){range.first + left->count, (uint32_t)n_right};
    memcpy(rows + left->count, spare, n_right * sizeof *rows);
}

typedef struct {
    const RowPartition *partition;
    const RowSplit *split; /* NULL to start a tree */
    size_t summed_node;
    GradientSums *histogram;
    bool is_parallel; /* else every shard adds straight to the histogram */
} ShardJob;

static bool run_shard(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                      Error *err G_GNUC_UNUSED)
{
    const ShardJob *job = context;
    const BinnedTable *table = job->partition->table;
    RowShard *shard = &job->partition->shards[index];
    if (job->split) {
        NodeRows node = shard->nodes[job->split->node],
                 *children = &shard->nodes[job->split->left_child];
        split_range(shard, node.sampled, job->split, &children[0].sampled, &children[1].sampled);
        split_range(shard, node.others, job->split, &children[0].others, &children[1].others);
    } else {
        reset_shard(shard, job->partition->of_rows);
    }
    if (!job->histogram)
        return true;

    GradientSums *histogram = job->is_parallel && index > 0 ? shard->histogram : job->histogram;
    if (job->is_parallel || index == 0)
        memset(histogram, 0, table->histogram_size * sizeof *histogram);
    RowRange range = shard->nodes[job->summed_node].sampled;
    histogram_kernels()->accumulate(&table->matrix, job->partition->of_rows,
                                    shard->rows + range.first, range.count, histogram);
    return true;
}

static bool run_shards(ShardJob job, size_t rows, Error *err)
{
    const RowPartition *partition = job.partition;
    const BinnedTable *table = partition->table;
    size_t work = rows * (job.histogram ? table->matrix.stride / 2 + 4 : 8);
    job.is_parallel = work >= MIN_PARALLEL_WORK + table->histogram_size;
    if (!job.is_parallel) {
        for (size_t s = 0; s < partition->n_shards; s++)
            TRY(run_shard(&job, s, 0, err));
        return true;
    }
    TRY(parallel_for(partition->n_shards, run_shard, &job, err));
    for (size_t s = 1; job.histogram && s < partition->n_shards; s++)
        histogram_kernels()->add(job.histogram, partition->shards[s].histogram,
                                 table->histogram_size);
    return true;
}

bool row_partition_reset(RowPartition *partition, const GradientSums *of_rows,
                         GradientSums *histogram, Error *err)
{
    partition->of_rows = of_rows;
    return run_shards((ShardJob){partition, .histogram = histogram}, partition->table->rows, err);
}

bool row_partition_split(RowPartition *partition, const RowSplit *split, Error *err)
{
    size_t rows = 0;
    for (size_t s = 0; s < partition->n_shards; s++)
        rows += partition->shards[s].nodes[split->node].sampled.count;
    return run_shards(
        (ShardJob){partition, split, split->summed_child, .histogram = split->histogram}, rows,
        err);
}

size_t row_partition_list(const RowPartition *partition, size_t node, uint32_t *rows)
{
    size_t count = 0;
    for (size_t s = 0; s < partition->n_shards; s++) {
        RowRange range = partition->shards[s].nodes[node].sampled;
        memcpy(rows + count, partition->shards[s].rows + range.first, range.count * sizeof *rows);
        count += range.count;
    }
    return count;
}

typedef struct {
    const RowPartition *partition;
    const uint32_t *leaves;
    size_t count;
    uint16_t *leaf_of_row;
} LeafLabelJob;

static void label_range(const uint32_t *rows, RowRange range, uint16_t leaf, uint16_t *leaf_of_row)
{
    for (size_t i = range.first; i < range.first + range.count; i++)
        leaf_of_row[rows[i]] = leaf;
}

static bool label_shard(void *context, size_t index, size_t lane G_GNUC_UNUSED,
                        Error *err G_GNUC_UNUSED)
{
    const LeafLabelJob *job = context;
    const RowShard *shard = &job->partition->shards[index];
    for (const uint32_t *leaf = job->leaves; leaf < job->leaves + job->count; leaf++) {
        label_range(shard->rows, shard->nodes[*leaf].sampled, (uint16_t)*leaf, job->leaf_of_row);
        label_range(shard->rows, shard->nodes[*leaf].others, (uint16_t)*leaf, job->leaf_of_row);
    }
    return true;
}

bool row_partition_label(const RowPartition *partition, const uint32_t *leaves, size_t count,
                         uint16_t *leaf_of_row, Error *err)
{
    LeafLabelJob job = {partition, leaves, count, leaf_of_row};
    return parallel_for(partition->n_shards, label_shard, &job, err);
}
