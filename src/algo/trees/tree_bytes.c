#include "tree_bytes.h"

#include "algo/subproblem.h"
#include "ensemble.h"
#include "flatten.h"
#include "grower.h"
#include "tree_features.h"

enum {
    WORD = sizeof(uint32_t),
    MIN_BUFFERS = 512 * STREAM_COUNT,
    MIN_MEASURED_BYTES = 4 << 20, /* smaller fits just use the upper bound */
    MIN_SAMPLE_ROWS = 512,
    MAX_SAMPLE_ROWS = 16384,
    MAX_SAMPLE_CELLS = 1 << 20,
    SAMPLE_RATIO = 4,
    WORK_RATIO = 32, /* the fit is this many times the work of the larger sample's tree */
};

#define SAFETY_FACTOR 1.15

/* Counts the numbers that look continuous: in the first rows, they seldom repeat from one row to
 * the next. */
static size_t count_continuous_numbers(const Features *x)
{
    enum { ROWS_SEEN = 256, ROWS_PER_REPEAT = 32 };
    size_t rows = MIN(x->rows, ROWS_SEEN), count = 0;
    for (size_t j = 0; j < x->layout->n_numbers; j++) {
        size_t repeats = 0;
        for (size_t row = 1; row < rows; row++)
            repeats += !islessgreater(x->numbers[j][row], x->numbers[j][row - 1]);
        count += repeats * ROWS_PER_REPEAT < rows;
    }
    return count;
}

/* Estimates the leaves per row if the target is pure noise. A regression has a leaf for each
 * row. A classifier has a leaf for each run of one class along a number, and the Gini impurity
 * is the chance that a row ends a run. A choice among several continuous numbers finds longer
 * runs, unless most neighbours differ in class anyway. */
static bool leaves_per_row(const Problem *problem, const TreeSettings *settings, double *out,
                           Error *err)
{
    g_auto(Arena) arena = {0};
    const Layout *layout = problem->shape.layout;
    size_t n_classes = problem->shape.classes.count;
    double *counts, gini = 1;
    TRY(ARENA_NEW(&arena, counts, n_classes, err));
    for (size_t row = 0; n_classes > 0 && row < problem->x.rows; row++)
        counts[problem->classes[row]]++;
    for (size_t label = 0; label < n_classes; label++)
        gini -= pow(counts[label] / (double)problem->x.rows, 2);
    double choices = (double)count_continuous_numbers(&problem->x);
    if (settings->max_features > 0)
        choices *= (double)settings->max_features / (double)tree_feature_count(layout);
    *out = gini * (gini + (1 - gini) / sqrt(fmax(choices, 1)));
    return true;
}

/* The bytes that a split stores, averaged over the features. Most splits have few rows, and so
 * list few of a category's levels. */
static double split_bytes(const Layout *layout)
{
    size_t features = tree_feature_count(layout);
    double bytes = (double)(features - layout->n_categories) * sizeof(double);
    for (size_t c = 0; c < layout->n_categories; c++)
        bytes += sizeof(uint32_t) * (1 + 2 * log2((double)layout_levels(layout, c) + 2));
    return bytes / (double)MAX(features, 1);
}

/* The copies that each of a tree's `rows` distinct rows stands for in min_samples_leaf. */
static double copies_per_row(const TreeSettings *settings, double rows)
{
    return settings->row_copies ? (double)settings->tree_copies / rows : 1;
}

/* The size of a tree whose target is pure noise. */
static bool upper_bound(const Problem *problem, const TreeSettings *settings, double rows,
                        TreeBytes *out, Error *err)
{
    const Layout *layout = problem->shape.layout;
    double leaf_fraction;
    TRY(leaves_per_row(problem, settings, &leaf_fraction, err));
    double leaves = rows * fmin(leaf_fraction, copies_per_row(settings, rows) /
                                                   (double)settings->min_samples_leaf) +
                    1;
    if (!settings->multiway || layout->n_categories == 0)
        leaves = fmin(leaves, exp2((double)settings->max_depth));

    /* A node stores a (class, count) pair for each class among its rows. */
    double typical = log2(rows + 2), classes = (double)problem->shape.classes.count;
    double value = WORD * (classes > 0 ? 1 + 2 * fmin(0.75 * classes, typical / 2) : 3);
    double split = split_bytes(layout);
    *out = (TreeBytes){
        .growing = leaves * (2 * (sizeof(TreeNode) + value) + split),
        .stored = leaves * (2 * (WORD + value) + WORD + split) + MIN_BUFFERS,
        .prepared = leaves * 2 * (sizeof(PackedNode) + WORD),
    };
    return true;
}

/* Grows a tree on an unweighted sample, and measures it before any pruning. */
static bool measure(const Problem *problem, const TreeSettings *settings, size_t rows,
                    TreeBytes *out, Error *err)
{
    g_auto(Arena) arena = {0};
    g_auto(Tree) tree = {0};
    Problem part;
    TrainingSet data;
    Grower *grower;
    FlatTree *flat;
    Rng rng = rng_stream(problem->seed, 0);
    TRY(subproblem_of(problem, rows, &arena, &part, err));
    TreeSettings unweighted = *settings;
    double copies = copies_per_row(settings, (double)problem->x.rows);
    unweighted.min_samples_leaf = (size_t)ceil((double)settings->min_samples_leaf / copies);
    unweighted.min_samples_split = (size_t)ceil((double)settings->min_samples_split / copies);
    unweighted.row_copies = NULL;
    part.weights = NULL;
    TRY(training_set_new(&part, &unweighted, (Progress){0}, &arena, &data, err));
    *out = (TreeBytes){0};
    if (data.n_samples == 0)
        return true;
    TRY(growers_new(&data, 1, &arena, &grower, err) && flat_trees_new(1, &arena, &flat, err));
    TRY(tree_start(&tree, (TreeNode){.count = (uint32_t)data.n_samples}, err));
    TRY(grower_grow(grower, &tree, data.samples, &rng, err) &&
        tree_flatten(&data, &tree, flat, err));
    out->growing = (double)(tree.nodes.length + tree.pair_lists.length);
    out->prepared = (double)tree_size(&tree) * (sizeof(PackedNode) + WORD);
    for (TreeStream stream = 0; stream < STREAM_COUNT; stream++)
        out->stored += (double)flat->streams[stream].length;
    return true;
}

/* A tree's size grows roughly as rows^power. The power is 1 for noise, and lower when the
 * classes separate cleanly. It is estimated by growing trees on two samples of different sizes. */
bool tree_bytes(const Problem *problem, const TreeSettings *settings, double rows, double trees,
                TreeBytes *out, Error *err)
{
    TreeBytes bound, small, large;
    TRY(upper_bound(problem, settings, rows, &bound, err));
    *out = bound;
    size_t max_rows =
        MIN(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS / MAX(layout_row_entries(problem->shape.layout), 1));
    size_t sampled = (size_t)fmin(rows * fmin(trees / WORK_RATIO, 0.5), (double)max_rows);
    sampled = MAX(sampled, MIN_SAMPLE_ROWS);
    if (trees * (bound.stored + bound.prepared) < MIN_MEASURED_BYTES || (double)sampled > rows)
        return true;

    TRY(measure(problem, settings, sampled / SAMPLE_RATIO, &small, err));
    TRY(measure(problem, settings, sampled, &large, err));
    if (small.stored == 0 || large.stored == 0)
        return true;
    double power = CLAMP(log(large.stored / small.stored) / log(SAMPLE_RATIO), 0.5, 1);
    double scale = SAFETY_FACTOR * pow(rows / (double)sampled, power);
    *out = (TreeBytes){fmin(bound.growing, scale * large.growing),
                       fmin(bound.stored, scale * large.stored + MIN_BUFFERS),
                       fmin(bound.prepared, scale * large.prepared)};
    return true;
}
