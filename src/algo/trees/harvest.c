#include "harvest.h"

#include "attributes.h"

#include <malloc.h>

/* A source's share of all that its tree gains. */
typedef struct {
    size_t source;
    double share;
} Importance;

static void harvest_clear(void *object)
{
    Harvest *harvest = object;
    for (Stream stream = 0; stream < STREAM_COUNT; stream++)
        buffer_clear(&harvest->streams[stream]);
    buffer_clear(&harvest->importances);
}

bool harvests_new(size_t count, Arena *arena, Harvest **out, Error *err)
{
    Harvest *harvests;
    TRY(ARENA_NEW(arena, harvests, count, err));
    for (size_t i = 0; i < count; i++)
        arena_adopt(arena, &harvests[i], harvest_clear);
    *out = harvests;
    return true;
}

static const uint32_t *list_at(const Tree *tree, size_t at)
{
    return (const uint32_t *)tree->lists.bytes + at;
}

static double root_weight(const Lesson *lesson, const Tree *tree)
{
    const Node *root = tree_nodes(tree);
    if (lesson->n_classes == 0)
        return root->times;
    return tally_weight(pairs_at(list_at(tree, root->tally_at)), lesson->settings.class_weights);
}

/* Keeps the smallest subtree that minimises  risk / weight + alpha * leaves  (Breiman et al., 1984,
 * section 10.2). From the leaves up, a node stays split only if that is cheaper than not. */
static bool prune(const Lesson *lesson, Tree *tree, Error *err)
{
    g_auto(Arena) arena = {0};
    double *costs;
    TRY(ARENA_NEW(&arena, costs, tree_size(tree), err));
    double leaf_cost =
        ldexp(lesson->settings.ccp_alpha, 2 * lesson->target_shift) * root_weight(lesson, tree);
    for (size_t index = tree_size(tree); index-- > 0;) {
        Node *node = &tree_nodes(tree)[index];
        double as_leaf = node->risk + leaf_cost, as_split = node->n_children > 0 ? 0 : INFINITY;
        for (size_t i = 0; i < node->n_children; i++)
            as_split += costs[node->first_child + i];
        if (as_leaf <= as_split)
            node->n_children = 0;
        costs[index] = fmin(as_leaf, as_split);
    }
    return true;
}

static bool put_whole(Buffer *stream, uint32_t value, Error *err)
{
    return buffer_append(stream, &value, sizeof value, err);
}

static bool put_real(Buffer *stream, double value, Error *err)
{
    return buffer_append(stream, &value, sizeof value, err);
}

static bool put_list(Buffer *stream, const uint32_t *list, Error *err)
{
    return buffer_append(stream, list, (1 + 2 * (size_t)list[0]) * sizeof *list, err);
}

static bool put_node(const Lesson *lesson, const Tree *tree, const Node *node, Buffer *streams,
                     Error *err)
{
    if (lesson->n_classes > 0)
        TRY(put_list(&streams[STREAM_TALLIES], list_at(tree, node->tally_at), err));
    else
        TRY(put_whole(&streams[STREAM_WEIGHTS], node->times, err) &&
            put_real(&streams[STREAM_MEANS], ldexp(node->mean, -lesson->target_shift), err));
    if (node->n_children == 0)
        return put_whole(&streams[STREAM_ATTRIBUTES], NO_ATTRIBUTE, err);
    TRY(put_whole(&streams[STREAM_ATTRIBUTES], node->attribute, err));
    TRY(put_whole(&streams[STREAM_FALLBACKS], node->fallback, err));
    if (lesson->ranks[node->attribute].is_category)
        return put_list(&streams[STREAM_ROUTES], list_at(tree, node->routes_at), err);
    return put_real(&streams[STREAM_THRESHOLDS], node->threshold, err);
}

static bool put_importances(const Lesson *lesson, const Node *nodes, const uint32_t *order,
                            size_t count, Buffer *out, Error *err)
{
    const Layout *layout = lesson->problem->shape.layout;
    g_auto(Arena) arena = {0};
    double *gains, total = 0;
    TRY(ARENA_NEW(&arena, gains, layout->sources.count, err));
    for (size_t i = 0; i < count; i++) {
        const Node *node = &nodes[order[i]];
        double gain = node->n_children > 0 ? node->risk : 0;
        for (size_t child = 0; child < node->n_children; child++)
            gain -= nodes[node->first_child + child].risk;
        if (gain <= 0)
            continue;
        gains[layout->source_of[attribute_column(layout, node->attribute)]] += gain;
        total += gain;
    }
    for (size_t source = 0; source < layout->sources.count; source++) {
        if (gains[source] > 0) {
            Importance importance = {source, gains[source] / total};
            TRY(buffer_append(out, &importance, sizeof importance, err));
        }
    }
    return true;
}

bool harvest_tree(const Lesson *lesson, Tree *tree, Harvest *harvest, Error *err)
{
    g_auto(Arena) arena = {0};
    const Node *nodes = tree_nodes(tree);
    uint32_t *queue;
    size_t count = 1;
    if (lesson->settings.ccp_alpha > 0)
        TRY(prune(lesson, tree, err));
    TRY(ARENA_NEW(&arena, queue, tree_size(tree), err));
    for (size_t i = 0; i < count; i++) {
        const Node *node = &nodes[queue[i]];
        TRY(put_node(lesson, tree, node, harvest->streams, err));
        for (uint32_t child = 0; child < node->n_children; child++)
            queue[count++] = node->first_child + child;
    }
    return put_importances(lesson, nodes, queue, count, &harvest->importances, err);
}

/* The allocator would keep the many small parts, which are of no use for the large arrays that come
 * next, and the forest would be resident twice. */
static void return_to_system(size_t freed)
{
    enum { WORTH_RETURNING = 2 << 20 };
    if (freed >= WORTH_RETURNING)
        malloc_trim(0);
}

static bool store_stream(Harvest *harvests, size_t count, Stream stream, Bundle *arrays, Error *err)
{
    ArrayType type = stream_formats[stream].type;
    size_t bytes = 0, item = type == ARRAY_F64 ? sizeof(double) : sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        bytes += harvests[i].streams[stream].length;
    if (bytes / item > MOST_STREAM_ITEMS)
        return fail(err, ERR_TOO_LARGE, NULL,
                    "the trees are too large to store; lower n_estimators or max_depth, or raise "
                    "min_samples_leaf");
    char *next = bundle_add(arrays, stream_formats[stream].name, type, bytes / item, err);
    TRY(next);
    for (size_t i = 0; i < count; i++) {
        Text part = buffer_text(&harvests[i].streams[stream]);
        next = mempcpy(next, part.bytes, part.length);
        buffer_clear(&harvests[i].streams[stream]);
    }
    return_to_system(bytes);
    return true;
}

/* The mean over the trees that gain anything. */
static bool store_importances(const Layout *layout, Harvest *harvests, size_t count, Bundle *arrays,
                              Error *err)
{
    double *importances;
    size_t trees = 0;
    TRY(BUNDLE_ADD(arrays, "importances", importances, layout->sources.count, err));
    for (Harvest *harvest = harvests; harvest < harvests + count; harvest++) {
        const Importance *shares = (const Importance *)harvest->importances.bytes;
        for (size_t i = 0; i < harvest->importances.length / sizeof *shares; i++)
            importances[shares[i].source] += shares[i].share;
        trees += harvest->importances.length > 0;
        buffer_clear(&harvest->importances);
    }
    for (size_t source = 0; source < layout->sources.count; source++)
        importances[source] /= (double)MAX(trees, 1);
    return true;
}

bool harvests_store(const Lesson *lesson, Harvest *harvests, size_t count, Bundle *arrays,
                    Error *err)
{
    TRY(bundle_put_size(arrays, "trees", count, err));
    TRY(bundle_put_size(arrays, "rows", lesson->problem->x.rows, err));
    TRY(store_importances(lesson->problem->shape.layout, harvests, count, arrays, err));
    for (Stream stream = 0; stream < STREAM_COUNT; stream++)
        TRY(store_stream(harvests, count, stream, arrays, err));
    return BUNDLE_COPY(arrays, "class.weights", lesson->settings.class_weights, lesson->n_classes,
                       err);
}

/* Those that seldom repeat from one of the first rows to the next. */
static size_t count_fine_numbers(const Features *x)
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

/* A regression ends with a leaf for each row. Classes that are pure noise take a leaf for each run
 * of one class along a number, and Gini's index is the chance that a row ends a run. A choice among
 * fine numbers finds longer runs, unless most rows differ anyway. */
static bool leaves_per_row(const Problem *problem, const Settings *settings, double *out,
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
    double choices = (double)count_fine_numbers(&problem->x);
    if (settings->candidates > 0)
        choices *= (double)settings->candidates / (double)attribute_count(layout);
    *out = gini * (gini + (1 - gini) / sqrt(fmax(choices, 1)));
    return true;
}

/* The mean over the attributes. Most splits have few rows, and so list few of the levels. */
static double test_bytes(const Layout *layout)
{
    size_t attributes = attribute_count(layout);
    double bytes = (double)(attributes - layout->n_categories) * sizeof(double);
    for (size_t c = 0; c < layout->n_categories; c++)
        bytes += sizeof(uint32_t) * (1 + 2 * log2((double)layout_levels(layout, c) + 2));
    return bytes / (double)MAX(attributes, 1);
}

bool tree_bytes(const Problem *problem, const Settings *settings, double rows, TreeBytes *out,
                Error *err)
{
    enum { WORD = sizeof(uint32_t), LEAST_BUFFERS = 512 * STREAM_COUNT };
    const Layout *layout = problem->shape.layout;
    double share;
    TRY(leaves_per_row(problem, settings, &share, err));
    double leaves = rows * fmin(share, 1 / (double)settings->min_leaf) + 1;
    if (!settings->multiway || layout->n_categories == 0)
        leaves = fmin(leaves, exp2((double)settings->max_depth));

    /* A node's list of classes has a pair for each in its rows. */
    double typical = log2(rows + 2), classes = (double)problem->shape.classes.count;
    double value = WORD * (classes > 0 ? 1 + 2 * fmin(0.75 * classes, typical / 2) : 3);
    double test = test_bytes(layout);
    *out = (TreeBytes){
        .growing = leaves * (2 * (sizeof(Node) + value) + test),
        .stored = leaves * (2 * (WORD + value) + WORD + test) + LEAST_BUFFERS,
        .prepared = leaves * 2 * (sizeof(Step) + WORD),
    };
    return true;
}
