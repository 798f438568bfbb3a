#include "tree_writer.h"

#include "algo/trees/tree_features.h"

void tree_writer_clear(BoostedTreeWriter *writer)
{
    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++)
        buffer_clear(&writer->streams[stream]);
}

bool tree_writer_init(BoostedTreeWriter *writer, const BinnedTable *table, const Layout *layout,
                      Bundle *arrays, Error *err)
{
    *writer = (BoostedTreeWriter){.table = table, .layout = layout};
    return BUNDLE_ADD(arrays, "importances", writer->importances, layout->sources.count, err);
}

static bool put_u32(BoostedTreeWriter *writer, TreeStream stream, uint32_t value, Error *err)
{
    return buffer_append(&writer->streams[stream], &value, sizeof value, err);
}

static bool put_f64(BoostedTreeWriter *writer, TreeStream stream, double value, Error *err)
{
    return buffer_append(&writer->streams[stream], &value, sizeof value, err);
}

static bool put_split(BoostedTreeWriter *writer, const BoostedNode *node, Error *err)
{
    const BinnedColumn *column = &writer->table->columns[node->split.column];
    const Layout *layout = writer->layout;
    writer->importances[layout->source_of[tree_feature_column(layout, column->index)]] +=
        node->gain;
    TRY(put_u32(writer, STREAM_FEATURES, column->index, err));
    TRY(put_u32(writer, STREAM_FALLBACKS, node->fallback_right, err));
    if (!column->is_category)
        return put_f64(writer, STREAM_THRESHOLDS, column->thresholds[node->split.last_left_bin],
                       err);
    TRY(put_u32(writer, STREAM_ROUTES, (uint32_t)__builtin_popcountll(node->present_levels), err));
    for (uint32_t level = 0; level < column->n_bins; level++)
        if (node->present_levels >> level & 1)
            TRY(put_u32(writer, STREAM_ROUTES, level, err) &&
                put_u32(writer, STREAM_ROUTES, bin_goes_right(column, node->split, level), err));
    return true;
}

bool tree_writer_add(BoostedTreeWriter *writer, BoostedTree tree, double scale, Error *err)
{
    boosted_tree_average(tree);
    uint16_t queue[2 * MAX_BOOSTED_LEAVES];
    queue[0] = 0;
    for (size_t next = 0, end = 1; next < end; next++) {
        const BoostedNode *node = &tree.nodes[queue[next]];
        /* A small table's sample may be empty. */
        TRY(put_u32(writer, STREAM_WEIGHTS, (uint32_t)MAX(node->total[SUM_WEIGHT], 1), err));
        TRY(put_f64(writer, STREAM_MEANS, scale * node->value, err));
        if (node->left_child == 0) {
            TRY(put_u32(writer, STREAM_FEATURES, NO_FEATURE, err));
            continue;
        }
        TRY(put_split(writer, node, err));
        queue[end++] = (uint16_t)node->left_child;
        queue[end++] = (uint16_t)(node->left_child + 1);
    }
    writer->n_trees++;
    return true;
}

bool boosted_streams_store(Buffer streams[STREAM_COUNT], double *importances, size_t n_sources,
                           Bundle *arrays, Error *err)
{
    double total = 0;
    for (size_t source = 0; source < n_sources; source++)
        total += importances[source];
    for (size_t source = 0; total > 0 && source < n_sources; source++)
        importances[source] /= total;

    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++) {
        StreamFormat format = stream_formats[stream];
        Text bytes = buffer_text(&streams[stream]);
        size_t count =
            bytes.length / (format.type == ARRAY_F64 ? sizeof(double) : sizeof(uint32_t));
        if (count > MAX_STREAM_ITEMS)
            return fail(err, ERR_TOO_LARGE, NULL,
                        "the trees are too large to store; lower max_iter or max_leaf_nodes");
        TRY(bundle_copy(arrays, format.name, format.type, bytes.bytes, count, err));
        buffer_clear(&streams[stream]);
    }
    return bundle_add(arrays, "class.weights", ARRAY_F64, 0, err);
}

bool tree_writer_finish(BoostedTreeWriter *writer, Bundle *arrays, Error *err)
{
    return boosted_streams_store(writer->streams, writer->importances,
                                 writer->layout->sources.count, arrays, err) &&
           bundle_put_size(arrays, "trees", writer->n_trees, err) &&
           bundle_put_size(arrays, "rows", writer->table->training_rows, err);
}
