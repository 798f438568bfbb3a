/* A number is tried at every threshold, with its missing values on the right and then on the
 * left. For a binary split of a category, the levels are sorted by their mean target or by their
 * fraction of one class, and then scanned like a number. With two classes or a regression, this
 * finds the best of all subsets (Fisher, 1958; Breiman et al., 1984). */
#include "split.h"

/* With more than two classes, the levels are sorted once for each of this many heaviest classes. */
enum { MAX_ORDERINGS = 8 };

bool splitter_init(NodeSplitter *splitter, const TrainingSet *data, Arena *arena, Error *err)
{
    splitter->data = data;
    return entry_sorter_init(&splitter->sorter, data, arena, err) &&
           ARENA_NEW(arena, splitter->reordered, data->n_samples, err) &&
           ARENA_NEW(arena, splitter->sides, data->n_classes, err) &&
           ARENA_NEW(arena, splitter->levels, data->max_levels, err);
}

double splitter_bytes(const Problem *problem)
{
    const Layout *layout = problem->shape.layout;
    return entry_sorter_bytes(problem->x.rows) + (double)problem->x.rows * sizeof(BinEntry) +
           (double)problem->shape.classes.count * sizeof(ClassSides) +
           (double)(layout_first_word(layout) - layout->n_numbers) * sizeof(NodeLevel);
}

static bool uses_gain_ratio(const NodeSplitter *splitter)
{
    return splitter->data->settings.criterion == CRITERION_GAIN_RATIO;
}

/* The gain ratio, multiplied by the node's weight so that it has the scale of a gain. */
static double gain_ratio_score(const NodeStats *stats, double gain, double split_info)
{
    return split_info > 0 ? gain / split_info * stats->weight : 0;
}

/* Updates `split` and returns true if the entries have a split point that exceeds
 * `*score_to_beat`. As in C4.5, a feature's split point is chosen by gain, even when features
 * are compared by gain ratio. */
static bool try_improve_split(NodeSplitter *splitter, const NodeStats *stats, BinEntries entries,
                              double *score_to_beat, Split *split)
{
    SplitPoint point;
    if (!find_split_point(splitter->data, stats, entries, splitter->sides, score_to_beat, &point))
        return false;
    split->left_bin = entries.items[point.at - 1].bin;
    split->right_bin = entries.items[point.at].bin;
    split->score = point.gain;
    if (uses_gain_ratio(splitter))
        split->score =
            gain_ratio_score(stats, point.gain,
                             split_info_term(point.left_weight, stats->weight) +
                                 split_info_term(stats->weight - point.left_weight, stats->weight));
    return true;
}

static void split_number(NodeSplitter *splitter, const NodeStats *stats, BinEntries entries,
                         double score_to_beat, Split *split)
{
    uint32_t missing_bin = splitter->data->binned[split->feature].missing_bin;
    try_improve_split(splitter, stats, entries, &score_to_beat, split);

    size_t present = entries.count;
    while (entries.items[present - 1].bin == missing_bin)
        present--;
    size_t n_missing = entries.count - present;
    split->has_missing = n_missing > 0;
    if (n_missing == 0)
        return;
    BinEntries missing_first = {splitter->reordered, entries.count};
    memcpy(missing_first.items, entries.items + present, n_missing * sizeof(BinEntry));
    memcpy(missing_first.items + n_missing, entries.items, present * sizeof(BinEntry));
    for (size_t i = 0; i < n_missing; i++)
        missing_first.items[i].bin = entries.items[0].bin;
    split->missing_left = try_improve_split(splitter, stats, missing_first, &score_to_beat, split);
}

/* Lists the node's levels. The sort key is a level's mean target, or its fraction of the class
 * `label`. */
static NodeLevels list_levels(NodeSplitter *splitter, BinEntries entries, uint32_t label)
{
    NodeLevels levels = {splitter->levels, 0};
    bool single_sum = splitter->data->single_sum;
    for (uint32_t first = 0, end = 0; first < entries.count; first = end) {
        uint32_t bin = entries.items[first].bin, rows = 0;
        double weight = 0, sum = 0;
        for (; end < entries.count && entries.items[end].bin == bin; end++) {
            const BinEntry *entry = &entries.items[end];
            rows += entry->rows;
            weight += entry->weight;
            sum += single_sum ? entry->sum : entry->weight * (entry->label == label);
        }
        levels.items[levels.count++] = (NodeLevel){bin, 0, first, end - first, rows, sum / weight};
    }
    return levels;
}

static inline int compare_keys(const void *a, const void *b)
{
    const NodeLevel *first = a, *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return (first->bin > second->bin) - (first->bin < second->bin);
}

/* Nearly all lists are short, and qsort's overhead would be most of a node's cost. */
static void sort_levels(NodeLevels levels)
{
    enum { SHORT = 48 };
    if (levels.count > SHORT) {
        qsort(levels.items, levels.count, sizeof(NodeLevel), compare_keys);
        return;
    }
    for (size_t i = 1; i < levels.count; i++) {
        NodeLevel level = levels.items[i];
        size_t place = i;
        for (; place > 0 && compare_keys(&level, &levels.items[place - 1]) < 0; place--)
            levels.items[place] = levels.items[place - 1];
        levels.items[place] = level;
    }
}

/* Sorts the levels by key, and gives each its position as its branch. */
static NodeLevels order_levels(NodeSplitter *splitter, BinEntries entries, uint32_t label)
{
    NodeLevels levels = list_levels(splitter, entries, label);
    sort_levels(levels);
    for (uint32_t i = 0; i < levels.count; i++)
        levels.items[i].branch = i;
    return levels;
}

/* Assigns the branches of a multiway split. Each level with min_samples_leaf rows has its own,
 * largest first. The other levels share one branch, or join the last if together they are still
 * too few. */
static NodeLevels assign_multiway_branches(NodeSplitter *splitter, BinEntries entries)
{
    size_t min_samples_leaf = splitter->data->settings.min_samples_leaf, pooled_rows = 0;
    NodeLevels levels = list_levels(splitter, entries, 0);
    for (size_t i = 0; i < levels.count; i++) {
        levels.items[i].key = -(double)levels.items[i].rows;
        pooled_rows += levels.items[i].rows < min_samples_leaf ? levels.items[i].rows : 0;
    }
    sort_levels(levels);
    uint32_t large = 0;
    for (size_t i = 0; i < levels.count; i++) {
        NodeLevel *level = &levels.items[i];
        level->branch =
            level->rows >= min_samples_leaf ? large++ : large - (pooled_rows < min_samples_leaf);
    }
    return levels;
}

/* Copies the entries in the order of the levels, and replaces each bin by its level's branch. */
static BinEntries entries_by_branch(NodeSplitter *splitter, BinEntries entries, NodeLevels levels)
{
    BinEntry *next = splitter->reordered;
    for (const NodeLevel *level = levels.items; level < levels.items + levels.count; level++) {
        for (size_t i = 0; i < level->count; i++, next++) {
            *next = entries.items[level->first + i];
            next->bin = level->branch;
        }
    }
    return (BinEntries){splitter->reordered, entries.count};
}

static size_t heaviest_classes(const TrainingSet *data, const NodeStats *stats, uint32_t *labels)
{
    size_t count = 0;
    for (size_t i = 0; i < stats->n_present; i++) {
        double weight = node_class_weight(stats, data, stats->present[i]);
        size_t place = count;
        for (; place > 0 && node_class_weight(stats, data, labels[place - 1]) < weight; place--)
            labels[place] = labels[place - 1];
        labels[place] = stats->present[i];
        count = MIN(count + 1, MAX_ORDERINGS);
    }
    return count;
}

static void split_category_binary(NodeSplitter *splitter, const NodeStats *stats,
                                  BinEntries entries, double score_to_beat, Split *split)
{
    uint32_t labels[MAX_ORDERINGS + 1] = {0};
    size_t count = heaviest_classes(splitter->data, stats, labels);
    if (count <= 2) /* regression has one order, and two classes give mirror images */
        count = 1;
    for (size_t i = 0; i < count; i++) {
        NodeLevels levels = order_levels(splitter, entries, labels[i]);
        if (try_improve_split(splitter, stats, entries_by_branch(splitter, entries, levels),
                              &score_to_beat, split))
            split->ordering_class = labels[i];
    }
}

static void split_category_multiway(NodeSplitter *splitter, const NodeStats *stats,
                                    BinEntries entries, Split *split)
{
    NodeLevels levels = assign_multiway_branches(splitter, entries);
    if (levels.items[levels.count - 1].branch == 0)
        return;
    double split_info;
    double gain = multiway_gain(splitter->data, stats, entries_by_branch(splitter, entries, levels),
                                splitter->sides, &split_info);
    split->score = uses_gain_ratio(splitter) ? gain_ratio_score(stats, gain, split_info) : gain;
}

Split split_find(NodeSplitter *splitter, const NodeStats *stats, uint32_t feature,
                 double score_to_beat)
{
    const TrainingSet *data = splitter->data;
    const BinnedFeature *binned = &data->binned[feature];
    Split split = {.feature = feature, .score = NO_SPLIT};
    CoarseHistogram histogram;
    SearchScope scope = coarse_histogram_screen(&histogram, data, stats, binned, score_to_beat);
    if (scope == SEARCH_NOTHING)
        return split;
    BinEntries entries =
        scope == SEARCH_CANDIDATES
            ? sorted_candidate_entries(&splitter->sorter, data, stats, binned, &histogram)
            : sorted_entries(&splitter->sorter, data, stats, binned);
    if (entries.items[0].bin == entries.items[entries.count - 1].bin)
        return split;
    if (uses_gain_ratio(splitter))
        score_to_beat = NO_SPLIT;

    if (!binned->is_category)
        split_number(splitter, stats, entries, score_to_beat, &split);
    else if (data->settings.multiway)
        split_category_multiway(splitter, stats, entries, &split);
    else
        split_category_binary(splitter, stats, entries, score_to_beat, &split);
    return split;
}

NodeLevels split_levels(NodeSplitter *splitter, const NodeStats *stats, const Split *split)
{
    const TrainingSet *data = splitter->data;
    BinEntries entries =
        sorted_entries(&splitter->sorter, data, stats, &data->binned[split->feature]);
    bool multiway = data->settings.multiway;
    NodeLevels levels = multiway ? assign_multiway_branches(splitter, entries)
                                 : order_levels(splitter, entries, split->ordering_class);
    for (NodeLevel *level = levels.items; level < levels.items + levels.count; level++) {
        level->branch = multiway ? level->branch : level->branch > split->left_bin;
        level->key = 0;
    }
    sort_levels(levels);
    return levels;
}
