/* Collects boosted trees into the stored arrays that trees/ensemble.h describes. They are stored as
 * regression trees, round by round, with one tree for each output in a round. */
#pragma once

#include "algo/trees/ensemble.h"
#include "learner.h"

typedef struct {
    const BinnedTable *table;
    const Layout *layout;
    size_t n_trees;
    Buffer streams[STREAM_COUNT];
    double *importances; /* the total gain of each of the table's columns */
} BoostedTreeWriter;

void tree_writer_clear(BoostedTreeWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BoostedTreeWriter, tree_writer_clear)

bool tree_writer_init(BoostedTreeWriter *writer, const BinnedTable *table, const Layout *layout,
                      Bundle *arrays, Error *err);

/* Stores the values times `scale`. An inner node gets the weighted mean of its leaves, as TreeSHAP
 * needs. */
bool tree_writer_add(BoostedTreeWriter *writer, BoostedTree tree, double scale, Error *err);

bool tree_writer_finish(BoostedTreeWriter *writer, Bundle *arrays, Error *err);

/* Moves the streams into the bundle, and scales the importances to add up to 1. */
bool boosted_streams_store(Buffer streams[STREAM_COUNT], double *importances, size_t n_sources,
                           Bundle *arrays, Error *err);
