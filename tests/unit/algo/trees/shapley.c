/* TreeSHAP against the definition of a Shapley value, summed over every set of columns. */
#include "algo/trees/ensemble.h"
#include "algo/trees/tree_features.h"
#include "fitd/math/rng.h"
#include "model/model_private.h"
#include "model/serving/explainer.h"
#include "support/fitting.h"
#include "support/mixed_features.h"

typedef struct {
    StoredNode stored;
    size_t first_child;
} Node;

typedef struct {
    const Ensemble *ensemble;
    const Node *nodes;
    Features x;
    size_t row;
    uint32_t label;
} Case;

static const Node *nodes_of(const Ensemble *ensemble)
{
    Node *nodes = test_keep(g_new(Node, ensemble->lengths[STREAM_FEATURES]), g_free);
    StreamCursor cursor = {0};
    Error err;
    for (size_t tree = 0, at = 0; tree < ensemble->n_trees; tree++) {
        for (size_t end = at + 1; at < end; end += nodes[at++].stored.n_children) {
            assert_ok(ensemble_read(ensemble, &cursor, &nodes[at].stored, &err));
            nodes[at].first_child = end;
        }
    }
    return nodes;
}

static size_t branch_of(const Features *x, size_t row, const StoredNode *node)
{
    const Layout *layout = x->layout;
    if (node->feature < layout->n_numbers) {
        double number = x->numbers[node->feature][row];
        return isnan(number) ? node->fallback : number > node->threshold;
    }
    size_t index = node->feature - layout->n_numbers;
    if (index < layout->n_categories) {
        for (size_t i = 0; i < node->routes.count; i++)
            if (node->routes.items[i][0] == x->codes[index][row])
                return node->routes.items[i][1];
        return node->fallback;
    }
    for (uint64_t e = x->words.starts[row]; e < x->words.starts[row + 1]; e++)
        if (x->words.columns[e] == index - layout->n_categories)
            return x->words.values[e] > node->threshold;
    return 0 > node->threshold;
}

static double value_of(const Case *c, const StoredNode *leaf)
{
    for (size_t i = 0; i < leaf->class_counts.count; i++)
        if (leaf->class_counts.items[i][0] == c->label)
            return leaf->class_counts.items[i][1] * c->ensemble->class_weights[c->label] /
                   leaf->weight;
    return leaf->mean;
}

/* The expected output below a node, knowing the columns whose bits are set. */
static double coalition_value(const Case *c, const Node *node, size_t known)
{
    const StoredNode *split = &node->stored;
    const Layout *layout = c->x.layout;
    if (split->n_children == 0)
        return value_of(c, split);
    const Node *children = c->nodes + node->first_child;
    if (known >> layout->source_of[tree_feature_column(layout, split->feature)] & 1)
        return coalition_value(c, children + branch_of(&c->x, c->row, split), known);
    double sum = 0;
    for (size_t i = 0; i < split->n_children; i++)
        sum += children[i].stored.weight / split->weight * coalition_value(c, children + i, known);
    return sum;
}

static double shapley_value(const double *coalition_values, size_t players, size_t player)
{
    double *by_size = test_doubles(players), value = 0, share = 1 / (double)players;
    for (size_t set = 0, own = (size_t)1 << player; set < (size_t)1 << players; set++)
        if (!(set & own))
            by_size[__builtin_popcountl(set)] +=
                coalition_values[set | own] - coalition_values[set];
    for (size_t size = 0; size < players; size++) {
        value += share * by_size[size];
        share *= (double)(size + 1) / fmax((double)(players - size - 1), 1);
    }
    return value;
}

static void assert_shapley(const Model *model, const Table *table, const char *class_name)
{
    g_auto(Arena) arena = {0};
    g_autoptr(Table) conformed = NULL;
    const Ensemble *ensemble = model_estimator(model)->state;
    Names players = ensemble->layout->sources;
    Case c = {.ensemble = ensemble, .nodes = nodes_of(ensemble)};
    Error err;
    assert_ok(table_conform(table, model_schema(model), (Names){0}, &conformed, &err));
    assert_ok(encoder_apply(model->pipeline.encoder, conformed, &arena, &c.x, NULL, &err));
    if (class_name)
        c.label = (uint32_t)names_find(model->classes.names, class_name);

    const cJSON *reply = explained(model, table, class_name);
    for (; c.row < table->rows; c.row++) {
        size_t sets = (size_t)1 << players.count;
        double *coalition_values = test_doubles(sets);
        for (size_t set = 0; set < sets; set++)
            for (size_t tree = 0; tree < ensemble->n_trees; tree++)
                coalition_values[set] +=
                    coalition_value(&c, c.nodes + ensemble_root(ensemble, tree), set) /
                    (double)ensemble->n_trees;
        const cJSON *explanation = json_at(reply, test_format("explanations.%zu", c.row));
        assert_near(number_at(explanation, "base"), coalition_values[0], 1e-12);
        assert_near(number_at(explanation, "output"), coalition_values[sets - 1], 1e-12);
        for (size_t p = 0; p < players.count; p++)
            assert_near(number_at(json_at(explanation, "contributions"), players.items[p]),
                        shapley_value(coalition_values, players.count, p), 1e-12);
    }
}

/* Every type of column, with gaps. The target is noise, so deep trees use them all. */
static const Table *noisy_table(size_t rows, size_t ports, uint64_t seed)
{
    static const char *const words[] = {"plain", "fine", "superb", "old", "new", "used", "boxed"};
    g_autoptr(GString) csv = g_string_new("age,size,port,shop,sold,note,y\n");
    Rng rng = rng_stream(seed, 0);
    for (size_t row = 0; row < rows; row++) {
        if (row % 5 != 2)
            g_string_append_printf(csv, "%.3f", rng_normal(&rng));
        g_string_append_printf(csv, ",%zu", rng_below(&rng, 6));
        g_string_append_printf(csv, ",p%zu,s%zu", rng_below(&rng, ports), row % 70);
        g_string_append_printf(csv, ",2024-%02zu-%02zu,a", 1 + row % 12, 1 + rng_below(&rng, 28));
        for (int word = 0; word < 6; word++)
            g_string_append_printf(csv, " %s", words[rng_below(&rng, G_N_ELEMENTS(words))]);
        g_string_append_printf(csv, ",%zu\n", rng_below(&rng, 3));
    }
    return table_from(csv->str);
}

static const struct {
    const char *algorithm, *params, *class_name;
} settings[] = {
    {"decision_tree", "", NULL},
    {"decision_tree", "'split':'multiway'", "0"},
    {"decision_tree", "'max_depth':4,'class_weight':{'0':5,'1':0.25,'2':1}", "1"},
    {"decision_tree", "'ccp_alpha':0.01", "2"},
    {"decision_tree", "'min_samples_leaf':200", "2"},
    {"random_forest", "'n_estimators':5,'min_samples_leaf':3", "2"},
    {"random_forest", "'n_estimators':5,'split':'multiway','max_features':2", NULL},
};

TEST_EACH(contributions_are_shapley_values, G_N_ELEMENTS(settings))
{
    const char *class_name = settings[_i].class_name;
    const char *request = test_format(
        "{'algorithm':'%s','task':'%s','target':'y','validation':'none','params':{%s}}",
        settings[_i].algorithm, class_name ? "classification" : "regression", settings[_i].params);
    Model *model = fit(noisy_table(280, 4, (uint64_t)_i), request);
    const Layout *layout = model_estimator(model)->shape.layout;
    ck_assert(layout->sources.count == 6 && layout->n_words > 0 && layout->n_categories > 2);
    assert_shapley(model, noisy_table(15, 6, 99), class_name);
}

/* With three classes each row's own is explained, so a block's rows have different labels. */
TEST_EACH_ISA(a_row_is_explained_the_same_in_any_batch)
{
    enum { ROWS = EXPLAIN_BLOCK_ROWS, PLAYERS = 6 };
    static const char *const algorithms[] = {"'random_forest','params':{'n_estimators':3}",
                                             "'gradient_boosting','params':{'max_iter':3}"};
    for (size_t a = 0; a < G_N_ELEMENTS(algorithms); a++) {
        g_auto(Arena) arena = {0};
        const Table *table = noisy_table(280, 4, 1);
        Model *model = fit(table, test_format("{'algorithm':%s,'task':'classification',"
                                              "'target':'y','validation':'none'}",
                                              algorithms[a]));
        g_autoptr(Table) conformed = NULL;
        Explainer explainer;
        Features x;
        Error err;
        assert_ok(table_conform(table, model_schema(model), (Names){0}, &conformed, &err));
        assert_ok(encoder_apply(model->pipeline.encoder, conformed, &arena, &x, NULL, &err));
        assert_ok(model_explainer(model, &arena, &explainer, &err));
        for (uint32_t labels = 1; labels <= 3; labels += 2) {
            Explanation block[ROWS];
            for (uint32_t i = 0; i < ROWS; i++)
                block[i] = (Explanation){i % labels, .contributions = test_doubles(PLAYERS)};
            assert_ok(explainer_run(&explainer, &x, (Rows){5, ROWS}, block, &err));
            for (uint32_t i = 0; i < ROWS; i++) {
                Explanation alone = {i % labels, .contributions = test_doubles(PLAYERS)};
                assert_ok(explainer_run(&explainer, &x, (Rows){5 + i, 1}, &alone, &err));
                assert_near(block[i].base, alone.base, 0);
                for (size_t p = 0; p < PLAYERS; p++)
                    assert_near(block[i].contributions[p], alone.contributions[p], 0);
            }
        }
    }
}

/* Each column singles out one row, so one path meets them all, and needs over 8 points. */
TEST(a_path_may_have_many_columns)
{
    enum { COLUMNS = 17, ROWS = COLUMNS + 3 };
    double x[ROWS * COLUMNS] = {0}, y[ROWS] = {0}, asked[COLUMNS] = {[2] = 1, [9] = 1};
    for (size_t c = 0; c < COLUMNS; c++) {
        x[c * COLUMNS + c] = 1;
        y[c] = 1 + (double)c / 10;
    }
    Model *model = fit(table_from_matrix(x, ROWS, COLUMNS, y),
                       "{'algorithm':'decision_tree','task':'regression','target':'y',"
                       "'validation':'none'}");
    assert_near(number_at(document_of(model), "details.depth"), COLUMNS, 0);
    assert_shapley(model, table_from_matrix(asked, 1, COLUMNS, NULL), NULL);
}

/* The same shape, where weighing sets by factorials would lose every digit. */
TEST(hundreds_of_columns_on_a_path_still_add_up)
{
    const size_t columns = 400, rows = columns + 1;
    double *x = test_doubles(rows * columns), *y = test_doubles(rows);
    for (size_t c = 0; c < columns; c++)
        x[c * columns + c] = y[c] = 1;
    Model *model = fit(table_from_matrix(x, rows, columns, y),
                       "{'algorithm':'decision_tree','task':'regression','target':'y',"
                       "'validation':'none'}");
    assert_near(number_at(document_of(model), "details.depth"), (double)columns, 0);

    /* These rows need several walks, and more memory than one walk may have. */
    const size_t asked = 24, first = rows - asked;
    const cJSON *reply =
        explained(model, table_from_matrix(x + first * columns, asked, columns, NULL), NULL);
    for (size_t row = 0; row < asked; row++) {
        const cJSON *explanation = json_at(reply, test_format("explanations.%zu", row)), *part;
        double sum = number_at(explanation, "base");
        cJSON_ArrayForEach (part, json_at(explanation, "contributions"))
            sum += part->valuedouble;
        assert_near(sum, y[first + row], 1e-13);
    }
}
