/* A number is cut at each threshold, with its missing rows tried on both sides. For a split in two,
 * a category's levels are put in order of mean target or of one class's share: with two classes or
 * a regression, the best subset is then one side of a cut (Fisher, 1958; Breiman et al., 1984). */
#include "split.h"

/* With more than two classes, this many of the heaviest each give an order to try. */
enum { MAX_ORDERINGS = 8 };

bool splitter_init(Splitter *splitter, const TrainingSet *data, Arena *arena, Error *err)
{
    splitter->data = data;
    return entry_sorter_init(&splitter->sorter, data, arena, err) &&
           ARENA_NEW(arena, splitter->reordered, data->n_samples, err) &&
           ARENA_NEW(arena, splitter->sides, data->n_classes, err) &&
           ARENA_NEW(arena, splitter->levels, data->most_levels, err);
}

double splitter_bytes(const Problem *problem)
{
    const Layout *layout = problem->shape.layout;
    return entry_sorter_bytes(problem->x.rows) + (double)problem->x.rows * sizeof(Entry) +
           (double)problem->shape.classes.count * sizeof(ClassSides) +
           (double)(layout_first_word(layout) - layout->n_numbers) * sizeof(Level);
}

static bool scores_by_ratio(const Splitter *splitter)
{
    return splitter->data->settings.criterion == CRITERION_GAIN_RATIO;
}

static double ratio_score(const NodeStats *stats, double gain, double split_bits)
{
    return split_bits > 0 ? gain / split_bits * stats->weight : 0;
}

/* As in C4.5, an attribute's cut is chosen by gain even where attributes compete by ratio. */
static bool improve(Splitter *splitter, const NodeStats *stats, Entries entries, double *bar,
                    Split *split)
{
    Cut cut;
    if (!best_cut(splitter->data, stats, entries, splitter->sides, bar, &cut))
        return false;
    split->lower = entries.items[cut.at - 1].code;
    split->upper = entries.items[cut.at].code;
    split->score = cut.gain;
    if (scores_by_ratio(splitter))
        split->score = ratio_score(stats, cut.gain,
                                   part_bits(cut.left_weight, stats->weight) +
                                       part_bits(stats->weight - cut.left_weight, stats->weight));
    return true;
}

static void split_number(Splitter *splitter, const NodeStats *stats, Entries entries, double bar,
                         Split *split)
{
    uint32_t missing = splitter->data->ranks[split->attribute].missing;
    improve(splitter, stats, entries, &bar, split);

    size_t present = entries.count;
    while (entries.items[present - 1].code == missing)
        present--;
    size_t gaps = entries.count - present;
    split->has_missing = gaps > 0;
    if (gaps == 0)
        return;
    Entries gaps_first = {splitter->reordered, entries.count};
    memcpy(gaps_first.items, entries.items + present, gaps * sizeof(Entry));
    memcpy(gaps_first.items + gaps, entries.items, present * sizeof(Entry));
    for (size_t i = 0; i < gaps; i++)
        gaps_first.items[i].code = entries.items[0].code;
    split->missing_left = improve(splitter, stats, gaps_first, &bar, split);
}

/* The key is the mean of the sums, or the share of the class. */
static Levels list_levels(Splitter *splitter, Entries entries, uint32_t label)
{
    Levels levels = {splitter->levels, 0};
    bool one_sum = splitter->data->one_sum;
    for (uint32_t first = 0, end = 0; first < entries.count; first = end) {
        uint32_t code = entries.items[first].code, rows = 0;
        double weight = 0, sum = 0;
        for (; end < entries.count && entries.items[end].code == code; end++) {
            const Entry *entry = &entries.items[end];
            rows += entry->rows;
            weight += entry->weight;
            sum += one_sum ? entry->sum : entry->weight * (entry->label == label);
        }
        levels.items[levels.count++] = (Level){code, 0, first, end - first, rows, sum / weight};
    }
    return levels;
}

static inline int compare_keys(const void *a, const void *b)
{
    const Level *first = a, *second = b;
    if (first->key != second->key)
        return first->key < second->key ? -1 : 1;
    return (first->code > second->code) - (first->code < second->code);
}

/* Nearly all lists are short, and qsort's overhead would be most of a node's cost. */
static void sort_levels(Levels levels)
{
    enum { SHORT = 48 };
    if (levels.count > SHORT) {
        qsort(levels.items, levels.count, sizeof(Level), compare_keys);
        return;
    }
    for (size_t i = 1; i < levels.count; i++) {
        Level level = levels.items[i];
        size_t place = i;
        for (; place > 0 && compare_keys(&level, &levels.items[place - 1]) < 0; place--)
            levels.items[place] = levels.items[place - 1];
        levels.items[place] = level;
    }
}

/* Each level is a branch of its own, in order of key. */
static Levels order_levels(Splitter *splitter, Entries entries, uint32_t label)
{
    Levels levels = list_levels(splitter, entries, label);
    sort_levels(levels);
    for (uint32_t i = 0; i < levels.count; i++)
        levels.items[i].branch = i;
    return levels;
}

/* From the largest level down, each has a branch while it has min_leaf rows. The rest share one,
 * which joins the one before if it is still too small. */
static Levels fan_levels(Splitter *splitter, Entries entries)
{
    size_t least = splitter->data->settings.min_leaf, pooled_rows = 0;
    Levels levels = list_levels(splitter, entries, 0);
    for (size_t i = 0; i < levels.count; i++) {
        levels.items[i].key = -(double)levels.items[i].rows;
        pooled_rows += levels.items[i].rows < least ? levels.items[i].rows : 0;
    }
    sort_levels(levels);
    uint32_t large = 0;
    for (size_t i = 0; i < levels.count; i++) {
        Level *level = &levels.items[i];
        level->branch = level->rows >= least ? large++ : large - (pooled_rows < least);
    }
    return levels;
}

/* The entries in the order of the levels, with branches for codes. */
static Entries entries_by_branch(Splitter *splitter, Entries entries, Levels levels)
{
    Entry *next = splitter->reordered;
    for (const Level *level = levels.items; level < levels.items + levels.count; level++) {
        for (size_t i = 0; i < level->count; i++, next++) {
            *next = entries.items[level->first + i];
            next->code = level->branch;
        }
    }
    return (Entries){splitter->reordered, entries.count};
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

static void split_in_two_sets(Splitter *splitter, const NodeStats *stats, Entries entries,
                              double bar, Split *split)
{
    uint32_t labels[MAX_ORDERINGS + 1] = {0};
    size_t count = heaviest_classes(splitter->data, stats, labels);
    if (count <= 2) /* a regression has one order, and those of two classes mirror each other */
        count = 1;
    for (size_t i = 0; i < count; i++) {
        Levels levels = order_levels(splitter, entries, labels[i]);
        if (improve(splitter, stats, entries_by_branch(splitter, entries, levels), &bar, split))
            split->ordering_class = labels[i];
    }
}

static void split_many_ways(Splitter *splitter, const NodeStats *stats, Entries entries,
                            Split *split)
{
    Levels levels = fan_levels(splitter, entries);
    if (levels.items[levels.count - 1].branch == 0)
        return;
    double split_bits;
    double gain =
        gain_of_all_cuts(splitter->data, stats, entries_by_branch(splitter, entries, levels),
                         splitter->sides, &split_bits);
    split->score = scores_by_ratio(splitter) ? ratio_score(stats, gain, split_bits) : gain;
}

Split split_find(Splitter *splitter, const NodeStats *stats, uint32_t attribute, double bar)
{
    const TrainingSet *data = splitter->data;
    const Ranks *ranks = &data->ranks[attribute];
    Split split = {.attribute = attribute, .score = NO_SPLIT};
    Histogram histogram;
    Verdict verdict = histogram_screen(&histogram, data, stats, ranks, bar);
    if (verdict == SEARCH_NOTHING)
        return split;
    Entries entries = verdict == SEARCH_CONTENDERS
                          ? sorted_contenders(&splitter->sorter, data, stats, ranks, &histogram)
                          : sorted_entries(&splitter->sorter, data, stats, ranks);
    if (entries.items[0].code == entries.items[entries.count - 1].code)
        return split;
    if (scores_by_ratio(splitter))
        bar = NO_SPLIT;

    if (!ranks->is_category)
        split_number(splitter, stats, entries, bar, &split);
    else if (data->settings.multiway)
        split_many_ways(splitter, stats, entries, &split);
    else
        split_in_two_sets(splitter, stats, entries, bar, &split);
    return split;
}

Levels split_levels(Splitter *splitter, const NodeStats *stats, const Split *split)
{
    const TrainingSet *data = splitter->data;
    Entries entries =
        sorted_entries(&splitter->sorter, data, stats, &data->ranks[split->attribute]);
    bool multiway = data->settings.multiway;
    Levels levels = multiway ? fan_levels(splitter, entries)
                             : order_levels(splitter, entries, split->ordering_class);
    for (Level *level = levels.items; level < levels.items + levels.count; level++) {
        level->branch = multiway ? level->branch : level->branch > split->lower;
        level->key = 0;
    }
    sort_levels(levels);
    return levels;
}
