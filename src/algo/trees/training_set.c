#include "training_set.h"

#include "tree_features.h"

/* Targets are scaled by a power of two so that the largest is near 2^TARGET_EXPONENT. Squared
 * sums over any number of rows then cannot overflow, and small differences are as far as
 * possible from underflow. */
enum { TARGET_EXPONENT = 400 };

static int compare_names(const void *a, const void *b, void *context)
{
    const Layout *layout = context;
    size_t first = tree_feature_column(layout, *(const uint32_t *)a);
    size_t second = tree_feature_column(layout, *(const uint32_t *)b);
    int order = strcmp(layout->sources.items[layout->source_of[first]],
                       layout->sources.items[layout->source_of[second]]);
    return order != 0 ? order : (first > second) - (first < second);
}

static bool index_features(TrainingSet *data, Arena *arena, Error *err)
{
    const Layout *layout = data->problem->shape.layout;
    uint32_t *order;
    TRY(ARENA_NEW(arena, order, data->n_features, err));
    for (uint32_t i = 0; i < data->n_features; i++)
        order[i] = i;
    qsort_r(order, data->n_features, sizeof *order, compare_names, (void *)layout);
    data->features_by_name = order;
    for (size_t c = 0; c < layout->n_categories; c++)
        data->max_levels = MAX(data->max_levels, layout_levels(layout, c));
    return true;
}

static uint32_t copies_of(const TrainingSet *data, size_t row)
{
    return data->settings.row_copies ? data->settings.row_copies[row] : 1;
}

static void make_regression_samples(TrainingSet *data, TreeSample *samples)
{
    const Problem *problem = data->problem;
    double largest = 0;
    for (size_t row = 0; row < problem->x.rows; row++)
        largest = MAX(largest, fabs(problem->targets[row]));
    data->target_shift = largest > 0 ? TARGET_EXPONENT - ilogb(largest) : 0;
    for (uint32_t row = 0; row < problem->x.rows; row++)
        samples[data->n_samples++] = (TreeSample){
            row, copies_of(data, row), .target = ldexp(problem->targets[row], data->target_shift)};
}

static void make_class_samples(TrainingSet *data, TreeSample *samples)
{
    const Problem *problem = data->problem;
    for (uint32_t row = 0; row < problem->x.rows; row++)
        if (data->settings.class_weights[problem->classes[row]] > 0)
            samples[data->n_samples++] =
                (TreeSample){row, copies_of(data, row), .label = problem->classes[row]};
}

static bool all_weigh_one(const double *class_weights, size_t n_classes)
{
    for (size_t label = 0; label < n_classes; label++)
        if (class_weights[label] != 1)
            return false;
    return true;
}

static bool tabulate_xlog2x(TrainingSet *data, Arena *arena, Error *err)
{
    double *table;
    TRY(ARENA_NEW(arena, table, data->n_samples + 1, err));
    for (size_t weight = 1; weight <= data->n_samples; weight++)
        table[weight] = (double)weight * log2((double)weight);
    data->xlog2x = table;
    return true;
}

bool training_set_new(const Problem *problem, const TreeSettings *settings, Progress progress,
                      Arena *arena, TrainingSet *out, Error *err)
{
    size_t n_classes = problem->shape.classes.count;
    TrainingSet data = {
        .problem = problem,
        .settings = *settings,
        .n_classes = n_classes,
        .n_features = tree_feature_count(problem->shape.layout),
        .single_sum = n_classes == 0 || (n_classes == 2 && settings->criterion == CRITERION_GINI),
        .integer_weights =
            !settings->row_copies && all_weigh_one(settings->class_weights, n_classes),
    };
    TreeSample *samples;
    TRY(bin_features(&problem->x, problem->weights, settings->max_bins, progress, arena,
                     &data.binned, err));
    TRY(index_features(&data, arena, err) && ARENA_NEW(arena, samples, problem->x.rows, err));
    if (n_classes == 0)
        make_regression_samples(&data, samples);
    else
        make_class_samples(&data, samples);
    data.samples = samples;
    TRY(ARENA_NEW(arena, data.table_rows, problem->x.rows, err));
    for (uint32_t row = 0; row < problem->x.rows; row++)
        data.table_rows[row] = row;
    if (criterion_uses_entropy(settings->criterion) && data.integer_weights)
        TRY(tabulate_xlog2x(&data, arena, err));
    *out = data;
    return true;
}

double training_set_bytes(const Problem *problem, const TreeSettings *settings)
{
    size_t row = sizeof(TreeSample) + (problem->weights ? 4 : 1) * sizeof(uint32_t) +
                 criterion_uses_entropy(settings->criterion) * sizeof(double);
    return binned_features_bytes(&problem->x, settings->max_bins) +
           (double)problem->x.rows * (double)row;
}

bool training_set_renumber(TrainingSet *data, Error *err)
{
    g_auto(Arena) arena = {0};
    size_t count = data->n_samples;
    uint32_t *from;
    TRY(ARENA_NEW(&arena, from, count, err));
    for (uint32_t i = 0; i < count; i++) {
        from[i] = data->samples[i].row;
        data->samples[i].row = i;
    }
    TRY(binned_features_reorder(data->binned, data->n_features, from, count, err));
    for (size_t i = 0; i < count; i++)
        from[i] = data->table_rows[from[i]];
    memcpy(data->table_rows, from, count * sizeof *from);
    return true;
}
