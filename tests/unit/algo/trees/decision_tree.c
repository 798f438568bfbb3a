/* The tree that /tree reports is checked, node by node, against the definitions. */
#include "fitd/math/rng.h"
#include "support/fitting.h"

/* The columns are a: few values, b: all distinct, with gaps, c: all distinct, d: a category. */
enum { NUMBERS = 3, LEVELS = 5, MOST_CLASSES = 3, MOST_ROWS = 420 };

typedef struct {
    double x[NUMBERS], y;
    size_t level;
} Row;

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

static const Table *random_rows(Row *rows, size_t count, size_t classes, uint64_t seed)
{
    g_autoptr(GString) csv = g_string_new("a,b,c,d,y\n");
    Rng rng = rng_stream(seed, 0);
    for (Row *row = rows; row < rows + count; row++) {
        row->x[0] = (double)rng_below(&rng, 6);
        row->x[1] = rng_normal(&rng);
        row->x[2] = rng_normal(&rng);
        row->level = rng_below(&rng, LEVELS);
        double y = row->x[1] + sin(2 * row->x[2]) + (double)(row->level % 2) + rng_normal(&rng);
        row->y = classes == 0 ? y : (y > 0) + (classes > 2 && y > 1.2);
        row->x[1] = rng_below(&rng, 8) == 0 ? NAN : row->x[1];
        g_string_append_printf(csv, "%g,%.17g,%.17g,%c,%.17g\n", row->x[0], row->x[1], row->x[2],
                               (int)('p' + row->level), row->y);
    }
    return table_from(csv->str);
}

static const cJSON **nodes_of(const Model *model)
{
    const cJSON *list = json_at(ask(model, "tree", NULL), "nodes"), *node;
    const cJSON **nodes = test_keep(g_new0(const cJSON *, cJSON_GetArraySize(list)), g_free);
    size_t count = 0;
    cJSON_ArrayForEach (node, list)
        nodes[count++] = node;
    return nodes;
}

typedef struct {
    size_t rows;
    double weight, sum, squares, classes[MOST_CLASSES];
} Part;

static void add_row(const Case *c, Part *part, const Row *row)
{
    double weight = c->classes > 0 && row->y == 0 ? c->first_weight : 1;
    part->rows++;
    part->weight += weight;
    part->sum += row->y;
    part->squares += row->y * row->y;
    if (c->classes > 0)
        part->classes[(size_t)row->y] += weight;
}

static double risk_of(const Case *c, const Part *part)
{
    if (c->classes == 0)
        return part->squares - part->sum * part->sum / part->weight;
    double risk = 0;
    for (size_t k = 0; k < c->classes; k++) {
        double share = part->classes[k] / part->weight;
        if (share > 0)
            risk +=
                part->classes[k] * (g_str_equal(c->criterion, "gini") ? 1 - share : -log2(share));
    }
    return risk;
}

typedef struct {
    double gain, score;
} Merit;

static const Merit no_split = {-1, -1};

static Merit merit_of(const Case *c, const Row *rows, size_t count, const size_t *branches)
{
    Part all = {0}, parts[LEVELS] = {0};
    for (size_t i = 0; i < count; i++) {
        add_row(c, &all, &rows[i]);
        add_row(c, &parts[branches[i]], &rows[i]);
    }
    double gain = risk_of(c, &all), bits = 0;
    for (const Part *part = parts; part < parts + LEVELS; part++) {
        if (part->rows == 0)
            continue;
        if (part->rows < c->min_leaf || part->rows == count)
            return no_split;
        gain -= risk_of(c, part);
        bits -= part->weight * log2(part->weight / all.weight);
    }
    return (Merit){gain, gain / (g_str_equal(c->criterion, "gain_ratio") ? bits : all.weight)};
}

static void keep_better(Merit *best, Merit merit)
{
    *best = merit.gain > best->gain + 1e-10 ? merit : *best;
}

static Merit best_of_number(const Case *c, const Row *rows, size_t count, size_t j)
{
    size_t branches[MOST_ROWS];
    Merit best = no_split;
    for (size_t gaps = 0; gaps < 2; gaps++) {
        for (size_t at = 0; at < count; at++) {
            for (size_t i = 0; i < count; i++)
                branches[i] = isnan(rows[i].x[j]) ? gaps : rows[i].x[j] > rows[at].x[j];
            keep_better(&best, merit_of(c, rows, count, branches));
        }
    }
    return best;
}

static Merit best_of_category(const Case *c, const Row *rows, size_t count)
{
    size_t branches[MOST_ROWS];
    Merit best = no_split;
    for (size_t subset = 1; subset < 1 << LEVELS; subset++) {
        for (size_t i = 0; i < count; i++)
            branches[i] = c->multiway ? rows[i].level : subset >> rows[i].level & 1;
        keep_better(&best, merit_of(c, rows, count, branches));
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

/* With a least size of leaf, subsets are not promised to be the best. */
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
    Part all = {0};
    for (size_t i = 0; i < count; i++)
        add_row(c, &all, &rows[i]);
    assert_near(number_at(node, "weight"), all.weight, 1e-9);
    if (c->classes == 0)
        assert_near(number_at(node, "prediction"), all.sum / all.weight, 1e-12);
    else
        assert_near(number_at(node, "impurity"), risk_of(c, &all) / all.weight, 1e-12);

    size_t children = length_at(node, "children"), branches[MOST_ROWS] = {0};
    if (children == 0) {
        ck_assert(risk_of(c, &all) < 1e-12 || best_score(c, rows, count) == -1);
        return;
    }
    for (size_t i = 0; i < count; i++)
        branches[i] = branch_taken(node, &rows[i]);
    Merit merit = merit_of(c, rows, count, branches);
    ck_assert_double_gt(merit.score, -1e-9);

    /* A number's cuts may tie in gain and differ in ratio, but hardly among many rows. */
    if (count > 30 || !g_str_equal(c->criterion, "gain_ratio"))
        ck_assert_double_ge(merit.score, best_score(c, rows, count) - 1e-9);
    for (size_t branch = 0; branch < children; branch++) {
        g_autofree Row *some = g_new(Row, count);
        size_t taken = 0;
        for (size_t i = 0; i < count; i++)
            if (branches[i] == branch)
                some[taken++] = rows[i];
        check_subtree(c, nodes, (size_t)number_at(node, "children.0") + branch, some, taken);
    }
}

static Model *fit_tree(const Table *table, const char *task, const char *params)
{
    return fit(table, test_format("{'algorithm':'decision_tree','target':'y','task':'%s',"
                                  "'validation':'none','params':{%s}}",
                                  task, params));
}

TEST_EACH(every_split_is_the_best_by_brute_force, G_N_ELEMENTS(cases))
{
    const Case *c = &cases[_i];
    Row rows[MOST_ROWS];
    const Table *table = random_rows(rows, MOST_ROWS, c->classes, _i);
    const char *params =
        test_format("'criterion':'%s','split':'%s','min_samples_leaf':%zu,'class_weight':%s",
                    c->criterion, c->multiway ? "multiway" : "binary", c->min_leaf,
                    c->classes > 0 ? test_format("{'0':%g}", c->first_weight) : "null");
    Model *model = fit_tree(table, c->classes > 0 ? "classification" : "regression", params);
    check_subtree(c, nodes_of(model), 0, rows, MOST_ROWS);

    const cJSON *scores = json_at(document_of(model), "details.root.scores");
    assert_near(number_at(scores, "b"), best_of_number(c, rows, MOST_ROWS, 1).score, 1e-12);
    assert_near(number_at(scores, "d"), best_of_category(c, rows, MOST_ROWS).score, 1e-12);
    const Prediction *prediction = predict(model, table);
    for (size_t i = 0; c->min_leaf == 1 && i < MOST_ROWS; i++)
        assert_near(c->classes > 0 ? prediction->outputs.labels[i] : prediction->outputs.values[i],
                    rows[i].y, 0);
}

/* Appends the risk and the leaves of every way to prune the subtree. */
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

static double least_cost(const Model *model, double alpha, double *leaves)
{
    const cJSON **nodes = nodes_of(model);
    g_autoptr(GArray) prunings = g_array_new(false, false, sizeof(double));
    list_prunings(nodes, 0, prunings);
    const double *pairs = (double *)prunings->data;
    double least = INFINITY, weight = number_at(nodes[0], "weight");
    for (size_t i = 0; i < prunings->len; i += 2) {
        double cost = pairs[i] / weight + alpha * pairs[i + 1];
        *leaves = cost < least ? pairs[i + 1] : *leaves;
        least = fmin(least, cost);
    }
    return least;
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
    assert_near(least_cost(pruned, alpha, &leaves), least_cost(full, alpha, &best_leaves), 1e-12);
    assert_near(number_at(document_of(pruned), "details.leaves"), best_leaves, 0);
}

static double detail(const Model *model, const char *path)
{
    return number_at(json_at(document_of(model), "details"), path);
}

TEST(a_regression_is_pruned_in_the_targets_own_units)
{
    const Table *table = table_from("x,y\n1,0\n2,2\n3,10\n4,10\n");
    assert_near(detail(fit_tree(table, "regression", "'ccp_alpha':0.49"), "leaves"), 3, 0);
    assert_near(detail(fit_tree(table, "regression", "'ccp_alpha':0.5"), "leaves"), 2, 0);
}

TEST(a_large_tree_is_the_same_on_any_number_of_threads)
{
    enum { ROWS = 4000 };
    const Table *table = random_rows(test_keep(g_new(Row, ROWS), g_free), ROWS, 2, 7);
    test_use_threads(1);
    Model *alone = fit_tree(table, "classification", "");
    test_use_threads(3);
    Model *shared = fit_tree(table, "classification", "");
    ck_assert(g_str_equal(string_at(ask(alone, "tree", "{'format':'text'}"), "text"),
                          string_at(ask(shared, "tree", "{'format':'text'}"), "text")));
    assert_near(number_at(document_of(shared), "metrics.training.accuracy"), 1, 0);
}

/* Classes that all weigh 2 have the same best cuts, but every row is sorted to find them. */
TEST_EACH(sorting_only_the_contenders_changes_no_split, 4)
{
    enum { ROWS = 4000 };
    size_t classes = 2 + _i % 2;
    const Table *table = random_rows(test_keep(g_new(Row, ROWS), g_free), ROWS, classes, _i);
    const char *plain = test_format("'min_samples_leaf':%d", _i < 2 ? 1 : 40);
    const char *doubled =
        test_format("%s,'class_weight':{'0':2,'1':2%s}", plain, classes > 2 ? ",'2':2" : "");
    const cJSON *nodes =
        json_at(ask(fit_tree(table, "classification", plain), "tree", NULL), "nodes");
    const cJSON **expected = nodes_of(fit_tree(table, "classification", doubled)), *node;
    cJSON_ArrayForEach (node, nodes) {
        const cJSON *threshold = cJSON_GetObjectItem(*expected++, "threshold");
        const cJSON *found = cJSON_GetObjectItem(node, "threshold");
        ck_assert(threshold ? cJSON_Compare(found, threshold, true) : !found);
    }
}

TEST(numbers_that_differ_only_in_their_last_bits_are_put_in_order)
{
    enum { ROWS = 600, STRIDE = 257 };
    double x[ROWS], y[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        size_t rank = row * STRIDE % ROWS;
        x[row] = -1e12 + (double)rank;
        y[row] = rank >= 123;
    }
    Model *model = fit_tree(table_from_matrix(x, ROWS, 1, y), "classification", "");
    assert_near(number_at(document_of(model), "details.leaves"), 2, 0);
    assert_near(number_at(nodes_of(model)[0], "threshold"), -1e12 + 122.5, 0);
}

TEST(a_split_of_no_gain_is_made_and_ties_go_by_name)
{
    Model *model =
        fit_tree(table_from("b,a,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"), "classification", "");
    assert_near(detail(model, "leaves"), 4, 0);
    assert_near(detail(model, "importances.b"), 1, 0);
    ck_assert_str_eq(string_at(document_of(model), "details.root.feature"), "a");
}

TEST_EACH(targets_keep_their_digits_at_any_offset_and_scale, 3)
{
    const double offsets[] = {1.7e15, 0, 0}, scales[] = {1, 0x1p1000, 0x1p-1000};
    double x[] = {1, 2, 3, 4, 5, 6}, y[] = {0, 1, 0, 1, 10, 11};
    for (size_t i = 0; i < G_N_ELEMENTS(y); i++)
        y[i] = offsets[_i] + scales[_i] * y[i];
    const Table *table = table_from_matrix(x, G_N_ELEMENTS(x), 1, y);
    const double *values =
        predict(fit_tree(table, "regression", "'max_depth':1"), table)->outputs.values;
    assert_near(values[3], offsets[_i] + scales[_i] * 0.5, 0);
    assert_near(values[4], offsets[_i] + scales[_i] * 10.5, 0);
}

static const char *labels_of(const Model *model, const char *rows)
{
    const Prediction *prediction = predict(model, table_from(rows));
    char *labels = test_keep(g_malloc0(prediction->rows + 1), g_free);
    for (size_t row = 0; row < prediction->rows; row++)
        labels[row] = *model_estimator(model)->shape.classes.items[prediction->outputs.labels[row]];
    return labels;
}

TEST(a_gap_goes_where_gaps_went_or_else_with_most_rows)
{
    const char *const asked = "[{'x':null},{'x':1},{'x':1e308}]";
    const char *const tables[][2] = {
        {"x,y\n1,A\n2,A\n3,B\n", "AAB"},
        {"x,y\n1,A\n2,B\n3,B\n", "BAB"},
        {"x,y\n1,A\n2,B\n3,B\n4,B\n,A\n", "AAB"},
        {"x,y\n1,A\n2,A\n3,A\n,B\n", "BAA"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        ck_assert_str_eq(labels_of(fit_tree(table_from(tables[i][0]), "classification", ""), asked),
                         tables[i][1]);
}

/* Few levels are served from a mask, and more by a search; past 256, codes are wide. */
TEST_EACH(levels_are_parted_by_one_split_and_an_unseen_one_goes_with_most_rows, 8)
{
    const size_t counts[] = {4, 63, 64, 300}, levels = counts[_i / 2];
    g_autoptr(GString) csv = g_string_new("k,y\n");
    for (size_t row = 0; row < 3 * levels; row++)
        g_string_append_printf(csv, "v%zu,%c\n", row % levels,
                               "AB"[(row % levels % 4 == 1) == _i % 2]);
    Model *model = fit_tree(table_from(csv->str), "classification", "");
    assert_near(detail(model, "leaves"), 2, 0);
    assert_near(number_at(document_of(model), "metrics.training.accuracy"), 1, 0);
    ck_assert_str_eq(labels_of(model, "k\nnew\n"), _i % 2 ? "A" : "B");
}

TEST(small_levels_share_a_branch_to_fill_a_leaf)
{
    const Table *table = table_from("k,y\np,A\np,A\np,A\nq,B\nq,B\nr,C\ns,C\np,A\nq,B\nr,C\n");
    Model *three = fit_tree(table, "classification", "'split':'multiway','min_samples_leaf':0.3");
    ck_assert_str_eq(printed_at(nodes_of(three)[0], "categories"), "[['p'],['q'],['r','s']]");
    Model *two = fit_tree(table, "classification", "'split':'multiway','min_samples_leaf':4");
    ck_assert_str_eq(printed_at(nodes_of(two)[0], "categories"), "[['p'],['q','r','s']]");
    Model *one = fit_tree(table, "classification", "'min_samples_split':11");
    ck_assert_str_eq(string_at(ask(one, "tree", "{'format':'text'}"), "text"),
                     "always: A (40% of 10)\n");
}

TEST(a_class_of_no_weight_is_left_out)
{
    Model *model =
        fit_tree(table_from("x,y\n1,A\n2,B\n5,C\n"), "classification", "'class_weight':{'B':0}");
    assert_near(number_at(nodes_of(model)[0], "threshold"), 3, 0);
    ck_assert_str_eq(labels_of(model, "x\n2\n"), "A");
}

TEST(a_word_is_split_on_by_its_count)
{
    g_autoptr(GString) csv = g_string_new("note,y\n");
    for (int row = 0; row < 60; row++)
        g_string_append_printf(csv, "win %s for you number%d,%c\n", row % 2 ? "win" : "", row,
                               "AB"[row % 2]);
    Model *model = fit_tree(table_from(csv->str), "classification", "");
    ck_assert_str_eq(string_at(ask(model, "tree", "{'format':'text'}"), "text"),
                     "note:win <= 1.5: A (100% of 30)\nnote:win > 1.5: B (100% of 30)\n");
    ck_assert_str_eq(labels_of(model, "note\nwin win win\nnothing known\n"), "BA");
}
