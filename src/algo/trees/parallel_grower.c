/* Near the top of the tree, the threads search different features of the same node. Below that,
 * each thread grows whole subtrees. The boundary depends only on the data, so the tree is the
 * same on any number of threads. */
#include "parallel_grower.h"

#include "fitd/base/pool.h"
#include "grower.h"

enum { MIN_TOP_ROWS = 512, FIRST_SUBTREES = 8, SUBTREES = 64 };

/* The fraction of the progress bar that the top of the tree takes. */
#define TOP_PROGRESS 0.4

typedef struct {
    size_t root; /* in the whole tree */
    Tree tree;
} Subtree;

typedef struct {
    TrainingSet *data;
    Progress progress;
    Tree *tree;
    Grower *growers;
    Split *splits; /* the current node's best split on each feature, in order of name */
    /* This is SKIP_MARGIN below the best score so far, so a thread that reads a stale value only
     * does more work. */
    _Atomic double score_to_beat;
    bool needs_all_scores; /* no feature may be skipped, because all the scores are reported */
    Subtree *subtrees;
    size_t n_subtrees;
} GrowTreeJob;

static bool search_feature(void *context, size_t position, size_t lane, Error *err)
{
    GrowTreeJob *job = context;
    TRY(progress_check(job->progress, err));
    const NodeStats *stats = &job->growers[0].stats;
    Split split = split_find(&job->growers[lane].splitter, stats,
                             job->data->features_by_name[position], job->score_to_beat);
    double score_to_beat = split.score - SKIP_MARGIN * stats->weighted_impurity;
    if (!job->needs_all_scores && score_to_beat > job->score_to_beat)
        job->score_to_beat = score_to_beat;
    job->splits[position] = split;
    return true;
}

static bool grow_top_node(GrowTreeJob *job, size_t index, double *scores, Error *err)
{
    Grower *grower = &job->growers[0];
    bool may_split;
    TRY(grower_visit(grower, job->tree, index, job->data->samples, &may_split, err));
    if (!may_split)
        return true;
    job->score_to_beat = NO_SPLIT;
    job->needs_all_scores = scores != NULL;
    TRY(parallel_for(job->data->n_features, search_feature, job, err));
    const Split *best = job->splits;
    for (const Split *split = best; split < job->splits + job->data->n_features; split++) {
        if (split->score > split_score_to_beat(best, &grower->stats))
            best = split;
        if (scores)
            scores[split->feature] = fmax(split->score, 0) / grower->stats.weight;
    }
    return best->score == NO_SPLIT || grower_apply_split(grower, job->tree, index, best, err);
}

/* Grows the top until about `wanted` subtrees hang from it. Their roots are not yet visited, so
 * their copies is 0. */
static bool extend_top(GrowTreeJob *job, size_t wanted, Error *err)
{
    size_t min_rows = MAX(MIN_TOP_ROWS, job->data->n_samples / wanted);
    Progress progress = progress_part(job->progress, 0, TOP_PROGRESS);
    job->n_subtrees = 0;
    for (size_t index = 1; index < tree_size(job->tree); index++) {
        const TreeNode *node = &tree_nodes(job->tree)[index];
        size_t size = tree_size(job->tree);
        if (node->copies > 0)
            continue;
        TRY(progress_step(progress, size, size + SUBTREES, err));
        if (node->count >= min_rows || node->depth == job->data->settings.max_depth)
            TRY(grow_top_node(job, index, NULL, err));
        else
            job->n_subtrees++;
    }
    return job->n_subtrees == 0 || training_set_renumber(job->data, err);
}

/* Grows the top in two stages. Each renumbers the rows, so that a node's rows stay close in
 * memory. */
static bool grow_top(GrowTreeJob *job, double *root_scores, Error *err)
{
    return tree_start(job->tree, (TreeNode){.count = (uint32_t)job->data->n_samples}, err) &&
           grow_top_node(job, 0, root_scores, err) && extend_top(job, FIRST_SUBTREES, err) &&
           extend_top(job, SUBTREES, err);
}

static bool grow_subtree(void *context, size_t index, size_t lane, Error *err)
{
    GrowTreeJob *job = context;
    Subtree *subtree = &job->subtrees[index];
    TRY(progress_step(progress_part(job->progress, TOP_PROGRESS, 1), index, job->n_subtrees, err));
    return tree_start(&subtree->tree, tree_nodes(job->tree)[subtree->root], err) &&
           grower_grow(&job->growers[lane], &subtree->tree, job->data->samples, NULL, err);
}

/* The subtree's root takes its place in the tree, and its other nodes go at the end. */
static bool attach_subtree(const TrainingSet *data, Tree *tree, Subtree *subtree, Error *err)
{
    TreeNode *nodes = tree_nodes(&subtree->tree);
    size_t count = tree_size(&subtree->tree),
           list_shift = tree->pair_lists.length / sizeof(uint32_t);
    for (TreeNode *node = nodes; node < nodes + count; node++) {
        node->first_child += (uint32_t)tree_size(tree) - 1;
        node->class_counts_at += list_shift;
        if (node->n_children > 0 && data->binned[node->feature].is_category)
            node->level_branches_at += list_shift;
    }
    tree_nodes(tree)[subtree->root] = nodes[0];
    TRY(buffer_append(&tree->nodes, nodes + 1, (count - 1) * sizeof *nodes, err));
    TRY(buffer_append(&tree->pair_lists, subtree->tree.pair_lists.bytes,
                      subtree->tree.pair_lists.length, err));
    tree_clear(&subtree->tree);
    return true;
}

bool grow_in_parallel(TrainingSet *data, Progress progress, Tree *tree, double *root_scores,
                      Error *err)
{
    g_auto(Arena) arena = {0};
    GrowTreeJob job = {.data = data, .progress = progress, .tree = tree};
    TRY(growers_new(data, parallel_lanes(), &arena, &job.growers, err));
    TRY(ARENA_NEW(&arena, job.splits, data->n_features, err));
    TRY(grow_top(&job, root_scores, err));

    TRY(ARENA_NEW(&arena, job.subtrees, job.n_subtrees, err));
    for (size_t index = 0, next = 0; next < job.n_subtrees; index++) {
        if (tree_nodes(tree)[index].copies == 0) {
            job.subtrees[next].root = index;
            arena_adopt(&arena, &job.subtrees[next++].tree, (GDestroyNotify)tree_clear);
        }
    }
    TRY(parallel_for(job.n_subtrees, grow_subtree, &job, err));
    for (size_t i = 0; i < job.n_subtrees; i++)
        TRY(attach_subtree(data, tree, &job.subtrees[i], err));
    return true;
}
