/* The tree that /tree reports is checked, node by node, against the definitions. */
#include "fixtures.h"

enum { MAX_CLASSES = 3, MAX_ROWS = 420 };

typedef struct {
    const char *criterion;
    size_t classes; /* 0 for regression */
    size_t min_leaf;
    double first_weight; /* of class 0 */
    bool multiway;
} Case;

static const Case cases[] = {
    {"gini", 2, 1, 1, false},         {"gini", 2, 1, 2.7, false},
    {"gini", 3, 1, 0.3, true},        {"gini", 2, 4, 1, false},
    {"entropy", 2, 1, 1, false},      {"entropy", 3, 1, 1.9, true},
    {"gain_ratio", 3, 1, 1, true},    {"squared_error", 0, 1, 1, false},
    {"squared_error", 0, 1, 1, true}, {"squared_error", 0, 5, 1, false},
    {"gini", 3, 3, 1, true},
};

typedef struct {
    size_t rows;
    double weight, sum, squares, classes[MAX_CLASSES];
} NodeTotals;

static void add_row(const Case *c, NodeTotals *part, const Row *row)
{
    double weight = c->classes > 0 && row->y == 0 ? c->first_weight : 1;
    part->rows++;
    part->weight += weight;
    part->sum += row->y;
    part->squares += row->y * row->y;
    if (c->classes > 0)
        part->classes[(size_t)row->y] += weight;
}

static double weighted_impurity_of(const Case *c, const NodeTotals *part)
{
    if (c->classes == 0)
        return part->squares - part->sum * part->sum / part->weight;
    double impurity = 0;
    for (size_t k = 0; k < c->classes; k++) {
        double fraction = part->classes[k] / part->weight;
        if (fraction > 0)
            impurity += part->classes[k] *
                        (g_str_equal(c->criterion, "gini") ? 1 - fraction : -log2(fraction));
    }
    return impurity;
}

typedef struct {
    double gain, score;
} SplitScore;

static const SplitScore no_split = {-1, -1};

static SplitScore score_split(const Case *c, const Row *rows, size_t count, const size_t *branches)
{
    NodeTotals all = {0}, parts[LEVELS] = {0};
    for (size_t i = 0; i < count; i++) {
        add_row(c, &all, &rows[i]);
        add_row(c, &parts[branches[i]], &rows[i]);
    }
    double gain = weighted_impurity_of(c, &all), split_info = 0;
    for (const NodeTotals *part = parts; part < parts + LEVELS; part++) {
        if (part->rows == 0)
            continue;
        if (part->rows < c->min_leaf || part->rows == count)
            return no_split;
        gain -= weighted_impurity_of(c, part);
        split_info -= part->weight * log2(part->weight / all.weight);
    }
    return (SplitScore){gain,
                        gain / (g_str_equal(c->criterion, "gain_ratio") ? split_info : all.weight)};
}

static void keep_better(SplitScore *best, SplitScore split)
{
    *best = split.gain > best->gain + 1e-10 ? split : *best;
}

static SplitScore best_of_number(const Case *c, const Row *rows, size_t count, size_t j)
{
    size_t branches[MAX_ROWS];
    SplitScore best = no_split;
    for (size_t missing_branch = 0; missing_branch < 2; missing_branch++) {
        for (size_t at = 0; at < count; at++) {
            for (size_t i = 0; i < count; i++)
                branches[i] = isnan(rows[i].x[j]) ? missing_branch : rows[i].x[j] > rows[at].x[j];
            keep_better(&best, score_split(c, rows, count, branches));
        }
    }
    return best;
}

static SplitScore best_of_category(const Case *c, const Row *rows, size_t count)
{
    size_t branches[MAX_ROWS];
    SplitScore best = no_split;
    for (size_t subset = 1; subset < 1 << LEVELS; subset++) {
        for (size_t i = 0; i < count; i++)
            branches[i] = c->multiway ? rows[i].level : subset >> rows[i].level & 1;
        keep_better(&best, score_split(c, rows, count, branches));
    }
    return best;
}

static size_t branch_taken(const cJSON *node, const Row *row)
{
    size_t j = (size_t)(*string_at(node, "feature") - 'a'), branch = 0;
    if (j < NUMBERS && isnan(row->x[j]))
        return (size_t)(number_at(node, "fallback") - number_at(node, "children.0"));
    if (j < NUMBERS)
        return row->x[j] > number_at(node, "threshold");
    const cJSON *levels, *level;
    cJSON_ArrayForEach (levels, json_at(node, "categories")) {
        cJSON_ArrayForEach (level, levels)
            if (*level->valuestring == (char)('p' + row->level))
                return branch;
        branch++;
    }
    ck_abort_msg("a level in the node has no branch");
    return 0;
}

/* With min_samples_leaf above 1, the subset of levels that is found need not be the best. */
static double best_score(const Case *c, const Row *rows, size_t count)
{
    double best = c->min_leaf == 1 ? best_of_category(c, rows, count).score : -1;
    for (size_t j = 0; j < NUMBERS; j++)
        best = fmax(best, best_of_number(c, rows, count, j).score);
    return best;
}

static void check_subtree(const Case *c, const cJSON **nodes, size_t id, const Row *rows,
                          size_t count)
{
    const cJSON *node = nodes[id];
    NodeTotals all = {0};
    for (size_t i = 0; i < count; i++)
        add_row(c, &all, &rows[i]);
    assert_near(number_at(node, "weight"), all.weight, 1e-9);
    if (c->classes == 0)
        assert_near(number_at(node, "prediction"), all.sum / all.weight, 1e-12);
    else
        assert_near(number_at(node, "impurity"), weighted_impurity_of(c, &all) / all.weight, 1e-12);

    size_t children = length_at(node, "children"), branches[MAX_ROWS] = {0};
    if (children == 0) {
        ck_assert(weighted_impurity_of(c, &all) < 1e-12 || best_score(c, rows, count) == -1);
        return;
    }
    for (size_t i = 0; i < count; i++)
        branches[i] = branch_taken(node, &rows[i]);
    SplitScore split = score_split(c, rows, count, branches);
    ck_assert_double_gt(split.score, -1e-9);

    /* Two thresholds may tie in gain and differ in gain ratio, but that is unlikely among many
     * rows. */
    if (count > 30 || !g_str_equal(c->criterion, "gain_ratio"))
        ck_assert_double_ge(split.score, best_score(c, rows, count) - 1e-9);
    for (size_t branch = 0; branch < children; branch++) {
        g_autofree Row *some = g_new(Row, count);
        size_t taken = 0;
        for (size_t i = 0; i < count; i++)
            if (branches[i] == branch)
                some[taken++] = rows[i];
        check_subtree(c, nodes, (size_t)number_at(node, "children.0") + branch, some, taken);
    }
}

TEST_EACH(every_split_is_the_best_by_brute_force, G_N_ELEMENTS(cases))
{
    const Case *c = &cases[_i];
    Row rows[MAX_ROWS];
    const Table *table = random_rows(rows, MAX_ROWS, c->classes, _i);
    const char *params =
        test_format("'criterion':'%s','split':'%s','min_samples_leaf':%zu,'class_weight':%s",
                    c->criterion, c->multiway ? "multiway" : "binary", c->min_leaf,
                    c->classes > 0 ? test_format("{'0':%g}", c->first_weight) : "null");
    Model *model = fit_tree(table, c->classes > 0 ? "classification" : "regression", params);
    check_subtree(c, nodes_of(model), 0, rows, MAX_ROWS);

    const cJSON *scores = json_at(document_of(model), "details.root.scores");
    assert_near(number_at(scores, "b"), best_of_number(c, rows, MAX_ROWS, 1).score, 1e-12);
    assert_near(number_at(scores, "d"), best_of_category(c, rows, MAX_ROWS).score, 1e-12);
    const Prediction *prediction = predict(model, table);
    for (size_t i = 0; c->min_leaf == 1 && i < MAX_ROWS; i++)
        assert_near(c->classes > 0 ? prediction->outputs.labels[i] : prediction->outputs.values[i],
                    rows[i].y, 0);
}

/* Appends the weighted impurity and the leaf count of every way to prune the subtree. */
static void list_prunings(const cJSON **nodes, size_t id, GArray *out)
{
    double leaf[2] = {number_at(nodes[id], "weight") * number_at(nodes[id], "impurity"), 1};
    g_array_append_vals(out, leaf, 2);
    if (length_at(nodes[id], "children") == 0)
        return;
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) right = g_array_new(false, false, sizeof(double));
    list_prunings(nodes, (size_t)number_at(nodes[id], "children.0"), left);
    list_prunings(nodes, (size_t)number_at(nodes[id], "children.1"), right);
    const double *a = (double *)left->data, *b = (double *)right->data;
    for (size_t i = 0; i < left->len; i += 2)
        for (size_t j = 0; j < right->len; j += 2)
            g_array_append_vals(out, (double[]){a[i] + b[j], a[i + 1] + b[j + 1]}, 2);
}

static double min_cost(const Model *model, double alpha, double *leaves)
{
    const cJSON **nodes = nodes_of(model);
    g_autoptr(GArray) prunings = g_array_new(false, false, sizeof(double));
    list_prunings(nodes, 0, prunings);
    const double *pairs = (double *)prunings->data;
    double lowest = INFINITY, weight = number_at(nodes[0], "weight");
    for (size_t i = 0; i < prunings->len; i += 2) {
        double cost = pairs[i] / weight + alpha * pairs[i + 1];
        *leaves = cost < lowest ? pairs[i + 1] : *leaves;
        lowest = fmin(lowest, cost);
    }
    return lowest;
}

TEST_EACH(pruning_keeps_the_cheapest_of_all_subtrees, 6)
{
    Row rows[150];
    const Table *table = random_rows(rows, G_N_ELEMENTS(rows), 3, _i);
    double alpha = 0.0071 * (1 + _i * _i), best_leaves = 0, leaves = 0;
    const char *params = "'max_depth':4,'class_weight':'balanced'";
    Model *full = fit_tree(table, "classification", params);
    Model *pruned =
        fit_tree(table, "classification", test_format("%s,'ccp_alpha':%g", params, alpha));
    assert_near(min_cost(pruned, alpha, &leaves), min_cost(full, alpha, &best_leaves), 1e-12);
    assert_near(number_at(document_of(pruned), "details.leaves"), best_leaves, 0);
}
