#include "grower.h"

#include "algo/trees/tree_features.h"

#define EULER_GAMMA 0.57721566490153286

/* How many words are drawn from a node's texts before they are taken to be all alike. */
enum { WORD_DRAWS = 8 };

typedef struct {
    uint32_t first, count; /* in IsolationGrower.rows */
    uint32_t depth, first_child;
} IsolationNode;

typedef struct {
    const IsolationSettings *settings;
    const Features *x;
    Rng rng;
    uint32_t *rows;    /* the sample; each node's rows are adjacent */
    uint32_t *columns; /* the first max_features are this tree's */

    /* Of the node that is being cut. */
    double *values;         /* each row's value of the feature */
    bool *goes_right;       /* for each row */
    uint32_t *levels;       /* those that its rows have */
    uint32_t *level_counts; /* by level; all 0 between cuts */

    Buffer *streams;
    bool failed; /* a stream was refused memory, and `err` says so */
    Error *err;
} IsolationGrower;

double average_path_length(size_t rows)
{
    double n = (double)rows;
    return rows <= 2 ? fmax(n - 1, 0) : 2 * (log(n - 1) + EULER_GAMMA) - 2 * (n - 1) / n;
}

static void put_u32(IsolationGrower *grower, TreeStream stream, uint32_t value)
{
    grower->failed |= !buffer_append(&grower->streams[stream], &value, sizeof value, grower->err);
}

static void put_f64(IsolationGrower *grower, TreeStream stream, double value)
{
    grower->failed |= !buffer_append(&grower->streams[stream], &value, sizeof value, grower->err);
}

/* Each of the cut_ functions returns false if the node's rows do not differ. Otherwise it sets
 * `goes_right` and writes the split. */

/* Cuts `values` at a uniform point of their range. Missing values follow a random row that has a
 * value, so a gap makes a row neither more nor less strange. */
static bool cut_values(IsolationGrower *grower, uint32_t feature, size_t count)
{
    const double *values = grower->values;
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    if (low >= high)
        return false;
    double u = rng_uniform(&grower->rng), threshold = low * (1 - u) + high * u, followed;
    if (threshold < low || threshold >= high) /* by rounding */
        threshold = low;
    do
        followed = values[rng_below(&grower->rng, count)];
    while (isnan(followed));
    bool fallback = followed > threshold;
    for (size_t i = 0; i < count; i++)
        grower->goes_right[i] = isnan(values[i]) ? fallback : values[i] > threshold;
    put_u32(grower, STREAM_FEATURES, feature);
    put_f64(grower, STREAM_THRESHOLDS, threshold);
    put_u32(grower, STREAM_FALLBACKS, fallback);
    return true;
}

static bool cut_number(IsolationGrower *grower, uint32_t feature, const uint32_t *rows,
                       size_t count)
{
    for (size_t i = 0; i < count; i++)
        grower->values[i] = grower->x->numbers[feature][rows[i]];
    return cut_values(grower, feature, count);
}

/* The first of a row's word entries whose word is not below this one. */
static size_t find_word(const Sparse *words, uint32_t row, size_t word)
{
    size_t entry = words->starts[row];
    while (entry < words->starts[row + 1] && words->columns[entry] < word)
        entry++;
    return entry;
}

/* Cuts the count of a random word of a random row. */
static bool cut_text(IsolationGrower *grower, IsolationColumn text, const uint32_t *rows,
                     size_t count)
{
    const Sparse *words = &grower->x->words;
    const Layout *layout = grower->x->layout;
    size_t offset = layout->n_numbers + layout->n_categories, first_word = text.first - offset;
    for (size_t draw = 0; draw < WORD_DRAWS; draw++) {
        size_t start = rng_below(&grower->rng, count), first = 0, end = 0;
        for (size_t i = 0; i < count && first == end; i++) {
            first = find_word(words, rows[(start + i) % count], first_word);
            end = find_word(words, rows[(start + i) % count], first_word + text.count);
        }
        if (first == end)
            return false;
        uint32_t word = words->columns[first + rng_below(&grower->rng, end - first)];
        for (size_t i = 0; i < count; i++) {
            size_t entry = find_word(words, rows[i], word);
            bool has_word = entry < words->starts[rows[i] + 1] && words->columns[entry] == word;
            grower->values[i] = has_word ? words->values[entry] : 0;
        }
        if (cut_values(grower, (uint32_t)(offset + word), count))
            return true;
    }
    return false;
}

/* Draws the level to cut off, with odds of 1 / its rows, as a sparse stretch of a number is the
 * likeliest to be cut off. The levels that occur once count as one, for which this is NO_CODE. */
static uint32_t draw_level(IsolationGrower *grower, size_t n_levels, size_t singletons)
{
    double total = singletons > 0 ? 1 / (double)singletons : 0;
    uint32_t drawn = NO_CODE;
    for (const uint32_t *level = grower->levels; level < grower->levels + n_levels; level++) {
        double rows = grower->level_counts[*level];
        if (rows == 1)
            continue;
        total += 1 / rows;
        if (rng_uniform(&grower->rng) * total < 1 / rows)
            drawn = *level;
    }
    return drawn;
}

static bool is_drawn(const IsolationGrower *grower, uint32_t level, uint32_t drawn)
{
    return drawn == NO_CODE ? grower->level_counts[level] == 1 : level == drawn;
}

/* Sends one level right and the others left. A level that the node lacks goes with the levels that
 * occur once, which by Good and Turing are about as common as all the absent ones together. If
 * there are none, it takes the smaller branch. */
static bool cut_category(IsolationGrower *grower, uint32_t feature, const uint32_t *rows,
                         size_t count)
{
    const uint32_t *codes = grower->x->codes[feature - grower->x->layout->n_numbers];
    uint32_t *counts = grower->level_counts, *levels = grower->levels;
    size_t n_levels = 0, singletons = 0;
    for (size_t i = 0; i < count; i++)
        if (codes[rows[i]] != NO_CODE && counts[codes[rows[i]]]++ == 0)
            levels[n_levels++] = codes[rows[i]];
    for (size_t i = 0; i < n_levels; i++)
        singletons += counts[levels[i]] == 1;

    bool differ = n_levels > 1 && singletons < n_levels;
    if (differ) {
        qsort(levels, n_levels, sizeof *levels, compare_u32);
        uint32_t drawn = draw_level(grower, n_levels, singletons);
        bool fallback = singletons > 0 ? drawn == NO_CODE : counts[drawn] <= count / 2;
        for (size_t i = 0; i < count; i++) {
            uint32_t level = codes[rows[i]];
            grower->goes_right[i] = level == NO_CODE ? fallback : is_drawn(grower, level, drawn);
        }
        put_u32(grower, STREAM_FEATURES, feature);
        put_u32(grower, STREAM_FALLBACKS, fallback);
        put_u32(grower, STREAM_ROUTES, (uint32_t)n_levels);
        for (size_t i = 0; i < n_levels; i++) {
            put_u32(grower, STREAM_ROUTES, levels[i]);
            put_u32(grower, STREAM_ROUTES, is_drawn(grower, levels[i], drawn));
        }
    }
    for (size_t i = 0; i < n_levels; i++)
        counts[levels[i]] = 0;
    return differ;
}

static bool cut_column(IsolationGrower *grower, const IsolationColumn *column, const uint32_t *rows,
                       size_t count)
{
    const Layout *layout = grower->x->layout;
    if (column->first < layout->n_numbers)
        return cut_number(grower, column->first, rows, count);
    if (!tree_feature_is_category(layout, column->first))
        return cut_text(grower, *column, rows, count);
    size_t start = rng_below(&grower->rng, column->count);
    for (size_t i = 0; i < column->count; i++) {
        uint32_t feature = column->first + (uint32_t)((start + i) % column->count);
        if (grower->settings->columns.is_stationary[feature] &&
            cut_category(grower, feature, rows, count))
            return true;
    }
    return false;
}

static void swap(uint32_t *a, uint32_t *b)
{
    uint32_t kept = *a;
    *a = *b;
    *b = kept;
}

/* Tries the tree's columns in random order until one differs among the rows. Returns how many rows
 * go left, which are then the first, or 0 if there is no cut. */
static uint32_t cut_rows(IsolationGrower *grower, uint32_t *rows, size_t count)
{
    const IsolationSettings *settings = grower->settings;
    uint32_t *columns = grower->columns, left = 0;
    for (size_t tried = 0; tried < settings->max_features && left == 0; tried++) {
        size_t drawn = tried + rng_below(&grower->rng, settings->max_features - tried);
        swap(&columns[tried], &columns[drawn]);
        if (!cut_column(grower, &settings->columns.items[columns[tried]], rows, count))
            continue;
        for (size_t i = 0; i < count; i++)
            if (!grower->goes_right[i])
                swap(&rows[left++], &rows[i]);
    }
    return left;
}

/* Floyd's algorithm, which draws only as many random numbers as the sample has rows. */
static bool draw_rows(IsolationGrower *grower, Arena *arena, Error *err)
{
    size_t total = grower->x->rows, count = 0;
    uint64_t *taken;
    TRY(ARENA_NEW(arena, taken, chunks_of(total, 64), err));
    for (size_t last = total - grower->settings->max_samples; last < total; last++) {
        size_t row = rng_below(&grower->rng, last + 1);
        if (taken[row / 64] >> row % 64 & 1)
            row = last;
        taken[row / 64] |= UINT64_C(1) << row % 64;
        grower->rows[count++] = (uint32_t)row;
    }
    return true;
}

static size_t total_levels(const Layout *layout)
{
    return layout_first_word(layout) - layout->n_numbers;
}

size_t isolation_grower_bytes(const IsolationSettings *settings)
{
    const Features *x = &settings->problem->x;
    size_t per_row = 2 * (sizeof(IsolationNode) + sizeof(double) + sizeof(uint32_t)) +
                     sizeof(double) + sizeof(bool);
    return settings->max_samples * per_row + x->rows / 8 +
           (settings->columns.count + total_levels(x->layout)) * sizeof(uint32_t);
}

static bool grower_init(IsolationGrower *grower, Arena *arena, Error *err)
{
    const IsolationSettings *settings = grower->settings;
    TRY(ARENA_NEW(arena, grower->rows, settings->max_samples, err));
    TRY(ARENA_NEW(arena, grower->values, settings->max_samples, err));
    TRY(ARENA_NEW(arena, grower->goes_right, settings->max_samples, err));
    TRY(ARENA_NEW(arena, grower->levels, settings->max_samples, err));
    TRY(ARENA_NEW(arena, grower->level_counts, total_levels(grower->x->layout), err));
    TRY(ARENA_NEW(arena, grower->columns, settings->columns.count, err));
    for (uint32_t column = 0; column < settings->columns.count; column++)
        grower->columns[column] = column;
    rng_shuffle(&grower->rng, grower->columns, settings->columns.count);
    return draw_rows(grower, arena, err);
}

/* A leaf's path length is its depth, plus the cuts that its rows would still need. An inner node
 * has the mean of its rows' path lengths, as TreeSHAP requires. */
static bool put_path_lengths(const IsolationNode *nodes, size_t count, Arena *arena, Buffer *out,
                             Error *err)
{
    double *means;
    TRY(ARENA_NEW(arena, means, count, err));
    for (size_t i = count; i-- > 0;) {
        size_t left = nodes[i].first_child, right = left + 1;
        means[i] = left == 0
                       ? nodes[i].depth + average_path_length(nodes[i].count)
                       : (means[left] * nodes[left].count + means[right] * nodes[right].count) /
                             nodes[i].count;
    }
    return buffer_append(out, means, count * sizeof *means, err);
}

bool isolation_tree_grow(const IsolationSettings *settings, Rng rng, FlatTree *out, Error *err)
{
    g_auto(Arena) arena = {0};
    IsolationGrower grower = {settings, &settings->problem->x, rng, .streams = out->streams,
                              .err = err};
    IsolationNode *nodes;
    TRY(grower_init(&grower, &arena, err));
    TRY(ARENA_NEW(&arena, nodes, 2 * settings->max_samples, err));

    uint32_t max_depth = g_bit_storage(settings->max_samples - 1), count = 1;
    nodes[0].count = (uint32_t)settings->max_samples;
    for (IsolationNode *node = nodes; node < nodes + count; node++) {
        uint32_t left = 0;
        TRY(progress_check(settings->problem->progress, err));
        if (node->count > 1 && node->depth < max_depth)
            left = cut_rows(&grower, grower.rows + node->first, node->count);
        if (left == 0) {
            put_u32(&grower, STREAM_FEATURES, NO_FEATURE);
        } else {
            node->first_child = count;
            nodes[count++] = (IsolationNode){node->first, left, .depth = node->depth + 1};
            nodes[count++] =
                (IsolationNode){node->first + left, node->count - left, .depth = node->depth + 1};
        }
        put_u32(&grower, STREAM_WEIGHTS, node->count);
        if (grower.failed)
            return false;
    }
    return put_path_lengths(nodes, count, &arena, &out->streams[STREAM_MEANS], err);
}
