#include "query.h"

#include "settings.h"
#include "tree_features.h"
#include "tree_view.h"

enum { FORMAT_JSON, FORMAT_TEXT, FORMAT_DOT };

typedef struct {
    int format;
    int64_t index, depth;
} TreeQuery;

static const Param query_params[] = {
    PARAM_CHOICE(TreeQuery, format, .initial = "json", .words = PARAM_WORDS("json", "text", "dot"),
                 .help = "json is a flat list of nodes, text is rules to read, and dot is a "
                         "drawing for Graphviz."),
    PARAM_INT(TreeQuery, index, .initial = "0",
              .help = "Which tree, from 0. Boosting has a tree for each round or, with more than "
                      "two classes, one for each class in turn."),
    PARAM_INT(TreeQuery, depth,
              .help = "The depth of the last nodes to show; the root's is 0. By default, all."),
};

static void write_classes(const TreeView *view, const StoredNode *node, Writer *out)
{
    bool is_entropy = criterion_uses_entropy(criterion_of(view->shape));
    double best_probability, impurity = 0;
    write_string(out, "prediction", view_class(view, node, &best_probability));
    write_object(out, "probabilities");
    for (size_t i = 0; i < node->class_counts.count; i++) {
        double probability = view_probability(view, node, i);
        write_number(out, view->shape->classes.items[node->class_counts.items[i][0]], probability);
        if (probability > 0)
            impurity += probability * (is_entropy ? -log2(probability) : 1 - probability);
    }
    write_end(out);
    write_number(out, "impurity", impurity);
}

static void write_split(const TreeView *view, const ViewNode *node, Writer *out)
{
    const StoredNode *split = &node->stored;
    write_text(out, "feature", tree_feature_name(view->ensemble->layout, split->feature));
    if (split->routes.count == 0) {
        write_number(out, "threshold", split->threshold);
    } else {
        write_array(out, "categories");
        for (size_t i = 0; i < split->n_children; i++)
            write_strings(out, NULL, view->nodes[node->first_child + i].levels);
        write_end(out);
    }
    if (view_truncates(view, node))
        write_bool(out, "truncated", true);
    else
        write_count(out, "fallback", node->first_child + split->fallback);
}

static void write_node(const TreeView *view, size_t index, Writer *out)
{
    const ViewNode *node = &view->nodes[index];
    write_object(out, NULL);
    write_count(out, "id", index);
    write_count(out, "depth", node->depth);
    write_number(out, "weight", view_weight(view, &node->stored));
    if (node->stored.class_counts.count > 0)
        write_classes(view, &node->stored, out);
    else
        write_number(out, "prediction", node->stored.mean);
    if (node->stored.n_children > 0)
        write_split(view, node, out);
    write_array(out, "children");
    for (size_t i = 0; i < view_children(view, node); i++)
        write_count(out, NULL, node->first_child + i);
    write_end(out);
    write_end(out);
}

static bool answer_tree(const Estimator *estimator, const void *params, QueryReply *answer,
                        Error *err)
{
    const TreeQuery *query = params;
    const Ensemble *ensemble = estimator->state;
    size_t index = (size_t)query->index;
    if (index >= ensemble->n_trees)
        return fail(err, ERR_INVALID, "index",
                    "the model has no tree %zu; give an index from 0 to %zu", index,
                    ensemble->n_trees - 1);

    g_auto(Arena) arena = {0};
    TreeView view;
    size_t depth = query->depth == PARAM_UNSET ? SIZE_MAX : (size_t)query->depth;
    TRY(tree_view_new(estimator, index, depth, &arena, &view, err));
    if (query->format == FORMAT_TEXT) {
        answer->media_type = "text/plain; charset=utf-8";
        return view_print_rules(&view, &answer->text, err);
    }
    if (query->format == FORMAT_DOT) {
        answer->media_type = "text/vnd.graphviz; charset=utf-8";
        return view_print_dot(&view, &answer->text, err);
    }
    write_count(answer->json, "index", index);
    write_count(answer->json, "trees", ensemble->n_trees);
    write_array(answer->json, "nodes");
    for (size_t node = 0; node < view.count; node++)
        write_node(&view, node, answer->json);
    write_end(answer->json);
    write_warnings(answer->json, &(Warnings){0});
    return true;
}

const Query tree_queries[] = {
    {.name = "tree",
     .help = "A tree's nodes. A number up to the threshold goes to the first child, and a missing "
             "number or an unlisted category to the fallback.",
     .params = PARAM_TABLE(TreeQuery, query_params),
     .answer = answer_tree},
    {0},
};
