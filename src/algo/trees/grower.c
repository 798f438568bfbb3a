#include "grower.h"

#include <float.h>

bool growers_new(const TrainingSet *data, size_t count, Arena *arena, Grower **out, Error *err)
{
    Grower *growers;
    TRY(ARENA_NEW(arena, growers, count, err));
    for (Grower *grower = growers; grower < growers + count; grower++) {
        grower->data = data;
        arena_adopt(arena, &grower->pending, (GDestroyNotify)buffer_clear);
        TRY(splitter_init(&grower->splitter, data, arena, err));
        TRY(node_stats_init(&grower->stats, data, arena, err));
        TRY(ARENA_NEW(arena, grower->spare, data->n_samples, err));
        TRY(ARENA_NEW(arena, grower->branch_of, data->max_levels, err));
        TRY(ARENA_NEW(arena, grower->order, data->n_features, err));
    }
    *out = growers;
    return true;
}

double grower_bytes(const Problem *problem)
{
    size_t n_integers = problem->shape.layout->width + 2 * problem->shape.classes.count;
    return splitter_bytes(problem) + (double)problem->x.rows * sizeof(TreeSample) +
           (double)n_integers * sizeof(uint32_t);
}

bool tree_start(Tree *tree, TreeNode root, Error *err)
{
    tree->nodes.length = tree->pair_lists.length = 0;
    return buffer_append(&tree->nodes, &root, sizeof root, err);
}

/* Appends a list of (class, count) or (level, branch) pairs, and sets `at` to its offset. Returns
 * the pairs for the caller to fill, or NULL on failure. */
static uint32_t *add_pair_list(Tree *tree, size_t pairs, size_t *at, Error *err)
{
    size_t bytes = (1 + 2 * pairs) * sizeof(uint32_t);
    if (!buffer_reserve(&tree->pair_lists, bytes, err))
        return NULL;
    uint32_t *list = (uint32_t *)(tree->pair_lists.bytes + tree->pair_lists.length);
    *at = tree->pair_lists.length / sizeof *list;
    tree->pair_lists.length += bytes;
    list[0] = (uint32_t)pairs;
    return list + 1;
}

bool grower_visit(Grower *grower, Tree *tree, size_t index, TreeSample *samples, bool *may_split,
                  Error *err)
{
    const TreeSettings *settings = &grower->data->settings;
    NodeStats *stats = &grower->stats;
    TreeNode *node = &tree_nodes(tree)[index];
    node_stats_compute(stats, grower->data, samples + node->first, node->count);
    node->copies = stats->copies;
    node->weighted_impurity = stats->weighted_impurity;
    node->mean = stats->mean;
    if (grower->data->n_classes > 0) {
        uint32_t *pairs = add_pair_list(tree, stats->n_present, &node->class_counts_at, err);
        TRY(pairs);
        for (size_t i = 0; i < stats->n_present; i++) {
            *pairs++ = stats->present[i];
            *pairs++ = stats->class_counts[stats->present[i]];
        }
    }
    *may_split = !stats->pure && stats->rows >= settings->min_samples_split &&
                 node->depth < settings->max_depth;
    return true;
}

/* Returns the new children, or NULL on failure. Earlier pointers to nodes become invalid. */
static TreeNode *add_children(Tree *tree, size_t index, size_t count, Error *err)
{
    if (!buffer_reserve(&tree->nodes, count * sizeof(TreeNode), err))
        return NULL;
    TreeNode *parent = &tree_nodes(tree)[index], *children = &tree_nodes(tree)[tree_size(tree)];
    parent->first_child = (uint32_t)tree_size(tree);
    parent->n_children = (uint32_t)count;
    tree->nodes.length += count * sizeof(TreeNode);
    for (size_t i = 0; i < count; i++)
        children[i] = (TreeNode){.depth = parent->depth + 1};
    return children;
}

/* Sets where each child's samples start, given their counts. The largest child becomes the
 * fallback: the branch for a missing value or an unseen level. */
static void place_children(TreeNode *parent, TreeNode *children)
{
    for (uint32_t i = 0, first = parent->first; i < parent->n_children; i++) {
        children[i].first = first;
        first += children[i].count;
        if (children[i].count >= children[parent->fallback].count)
            parent->fallback = i;
    }
}

/* With row weights, the fallback is the child with the most copies. The samples must have been
 * partitioned. */
static void fall_back_by_copies(const Grower *grower, TreeNode *parent, const TreeNode *children)
{
    const TreeSample *sample = grower->stats.samples;
    for (uint32_t i = 0, max_copies = 0;
         grower->data->settings.row_copies && i < parent->n_children; i++) {
        uint32_t copies = 0;
        for (const TreeSample *end = sample + children[i].count; sample < end; sample++)
            copies += sample->copies;
        if (copies >= max_copies) {
            max_copies = copies;
            parent->fallback = i;
        }
    }
}

static BinRange bin_range(const Grower *grower, const BinnedFeature *binned, uint32_t bin)
{
    if (binned->ranges)
        return binned->ranges[bin];
    const TreeSample *sample = grower->stats.samples;
    while (bin_at(binned, sample->row) != bin)
        sample++;
    double value = binned->numbers[grower->data->table_rows[sample->row]];
    return (BinRange){value, value};
}

/* The threshold is midway between the values on the two sides, or the lower value if no double
 * lies between them. DBL_MAX separates the present values from the missing ones. */
static double threshold_of(const Grower *grower, const BinnedFeature *binned, const Split *split)
{
    if (split->right_bin == binned->missing_bin)
        return DBL_MAX;
    double below = bin_range(grower, binned, split->left_bin).high;
    double above = bin_range(grower, binned, split->right_bin).low;
    double middle = below / 2 + above / 2;
    return middle >= below && middle < above ? middle : below;
}

/* Partitions the current node's samples, and returns how many went left. The partition is
 * stable, so that rows are always read in ascending order. */
static uint32_t partition_by_number(Grower *grower, BinnedFeature binned, const Split *split)
{
    TreeSample *samples = grower->stats.samples, *left = samples, *right = grower->spare;
    uint32_t left_bin = split->left_bin,
             also_left = split->missing_left ? binned.missing_bin : NO_CODE;
    for (size_t i = 0, count = grower->stats.count; i < count; i++) {
        TreeSample sample = samples[i];
        uint32_t bin = bin_at(&binned, sample.row);
        bool goes_left = (bin <= left_bin) | (bin == also_left);
        *left = *right = sample;
        left += goes_left;
        right += !goes_left;
    }
    memcpy(left, grower->spare, (size_t)(right - grower->spare) * sizeof *left);
    return (uint32_t)(left - samples);
}

static bool apply_number_split(Grower *grower, Tree *tree, size_t index, const Split *split,
                               Error *err)
{
    const BinnedFeature *binned = &grower->data->binned[split->feature];
    TreeNode *children = add_children(tree, index, 2, err), *node = &tree_nodes(tree)[index];
    TRY(children);
    node->threshold = threshold_of(grower, binned, split);
    children[0].count = partition_by_number(grower, *binned, split);
    children[1].count = node->count - children[0].count;
    place_children(node, children);
    fall_back_by_copies(grower, node, children);
    if (split->has_missing)
        node->fallback = !split->missing_left;
    return true;
}

static void partition_by_level(Grower *grower, BinnedFeature binned, const TreeNode *node,
                               TreeNode *children)
{
    TreeSample *samples = grower->stats.samples;
    for (size_t i = 0; i < node->n_children; i++)
        children[i].count = 0;
    for (size_t i = 0, count = node->count; i < count; i++) {
        TreeNode *child = &children[grower->branch_of[bin_at(&binned, samples[i].row)]];
        grower->spare[child->first - node->first + child->count++] = samples[i];
    }
    memcpy(samples, grower->spare, node->count * sizeof *samples);
}

static bool apply_category_split(Grower *grower, Tree *tree, size_t index, const Split *split,
                                 Error *err)
{
    NodeLevels levels = split_levels(&grower->splitter, &grower->stats, split);
    const BinnedFeature *binned = &grower->data->binned[split->feature];
    bool weighted = grower->data->settings.row_copies;
    size_t branches = 0;
    for (size_t i = 0; i < levels.count; i++)
        branches = MAX(branches, levels.items[i].branch + (size_t)1);
    TreeNode *children = add_children(tree, index, branches, err), *node = &tree_nodes(tree)[index];
    TRY(children);
    uint32_t *pairs = add_pair_list(tree, levels.count, &node->level_branches_at, err);
    TRY(pairs);
    for (const NodeLevel *level = levels.items; level < levels.items + levels.count; level++) {
        *pairs++ = level->bin;
        *pairs++ = grower->branch_of[level->bin] = level->branch;
        children[level->branch].count += weighted ? 0 : level->rows;
    }
    /* With row weights, a level's rows are its copies, so the samples have yet to be counted. */
    for (size_t i = 0; weighted && i < node->count; i++)
        children[grower->branch_of[bin_at(binned, grower->stats.samples[i].row)]].count++;
    place_children(node, children);
    partition_by_level(grower, *binned, node, children);
    fall_back_by_copies(grower, node, children);
    return true;
}

bool grower_apply_split(Grower *grower, Tree *tree, size_t index, const Split *split, Error *err)
{
    tree_nodes(tree)[index].feature = split->feature;
    return grower->data->binned[split->feature].is_category
               ? apply_category_split(grower, tree, index, split, err)
               : apply_number_split(grower, tree, index, split, err);
}

/* One step of a Fisher-Yates shuffle. */
static void draw_feature(Grower *grower, size_t place, Rng *rng)
{
    size_t pick = place + rng_below(rng, grower->data->n_features - place);
    uint32_t picked = grower->order[pick];
    grower->order[pick] = grower->order[place];
    grower->order[place] = picked;
}

/* Tries max_features features, and then more until one can split the node, as scikit-learn does.
 * It stops early at a split whose children are all pure. */
static bool choose_split(Grower *grower, Rng *rng, Split *out, Error *err)
{
    enum { MIN_ROWS_TO_CHECK_PROGRESS = 1024 };
    const TrainingSet *data = grower->data;
    const NodeStats *stats = &grower->stats;
    size_t max_features = data->settings.max_features;
    double max_score =
        data->settings.criterion == CRITERION_GAIN_RATIO ? INFINITY : stats->weighted_impurity;
    double score_to_beat = NO_SPLIT;
    Split best = {.score = NO_SPLIT};
    for (size_t i = 0; i < data->n_features && score_to_beat < max_score; i++) {
        if (max_features > 0 && i >= max_features && best.score != NO_SPLIT)
            break;
        if (max_features > 0)
            draw_feature(grower, i, rng);
        if (i == 0 || stats->count >= MIN_ROWS_TO_CHECK_PROGRESS)
            TRY(progress_check(data->problem->progress, err));
        Split split = split_find(&grower->splitter, stats, grower->order[i], score_to_beat);
        if (split.score > score_to_beat) {
            best = split;
            score_to_beat = split_score_to_beat(&best, stats);
        }
    }
    *out = best;
    return true;
}

static bool grow_node(Grower *grower, Tree *tree, size_t index, TreeSample *samples, Rng *rng,
                      Error *err)
{
    bool may_split;
    Split split = {.score = NO_SPLIT};
    TRY(grower_visit(grower, tree, index, samples, &may_split, err));
    if (may_split)
        TRY(choose_split(grower, rng, &split, err));
    return split.score == NO_SPLIT || grower_apply_split(grower, tree, index, &split, err);
}

bool grower_grow(Grower *grower, Tree *tree, TreeSample *samples, Rng *rng, Error *err)
{
    const TrainingSet *data = grower->data;
    Buffer *pending = &grower->pending;
    uint32_t index = 0;
    memcpy(grower->order, data->features_by_name, data->n_features * sizeof *grower->order);
    TRY(buffer_append(pending, &index, sizeof index, err));
    while (pending->length > 0) {
        pending->length -= sizeof index;
        memcpy(&index, pending->bytes + pending->length, sizeof index);
        TRY(grow_node(grower, tree, index, samples, rng, err));
        const TreeNode *node = &tree_nodes(tree)[index];
        for (uint32_t child = node->first_child + node->n_children; child-- > node->first_child;)
            TRY(buffer_append(pending, &child, sizeof child, err));
    }
    return true;
}
