/* A tree as indented rules, or in Graphviz's DOT language. */
#include "fitd/base/number.h"
#include "tree_features.h"
#include "tree_view.h"

#include <float.h>

/* Rules deeper than MAX_INDENT show their depth as a number, so that the text stays linear in
 * the number of nodes. A drawing lists at most MAX_DRAWN_LEVELS levels on an edge. */
enum { MAX_INDENT = 24, MAX_DRAWN_LEVELS = 12 };

typedef struct {
    const TreeView *view;
    Buffer *text;
    bool dot;
    Error *err;
} TreePrinter;

static bool put(TreePrinter printer, const char *plain)
{
    return buffer_append(printer.text, plain, strlen(plain), printer.err);
}

static bool put_number(TreePrinter printer, double number)
{
    char digits[NUMBER_TEXT_SIZE];
    number_format(number, digits);
    return put(printer, digits);
}

/* Escapes a user's text, so that it cannot start a new line or, in DOT, end the string or form
 * an entity. */
static bool put_name(TreePrinter printer, Text name)
{
    if (printer.dot)
        name.length = (size_t)text_excerpt_length(name);
    for (const char *at = name.bytes; at < name.bytes + name.length; at++) {
        if (g_ascii_iscntrl(*at))
            TRY(put(printer, " "));
        else if (printer.dot && *at == '&')
            TRY(put(printer, "&amp;"));
        else if (printer.dot && (*at == '"' || *at == '\\'))
            TRY(put(printer, *at == '"' ? "\\\"" : "\\\\"));
        else
            TRY(buffer_append(printer.text, at, 1, printer.err));
    }
    return true;
}

static bool put_feature(TreePrinter printer, const StoredNode *split)
{
    return put_name(printer, tree_feature_name(printer.view->ensemble->layout, split->feature));
}

static bool put_levels(TreePrinter printer, Names levels)
{
    size_t shown = printer.dot ? MIN(levels.count, MAX_DRAWN_LEVELS) : levels.count;
    TRY(put(printer, levels.count == 1 ? "= " : "in {"));
    for (size_t i = 0; i < shown; i++)
        TRY(put(printer, i > 0 ? ", " : "") && put_name(printer, text_of(levels.items[i])));
    if (shown < levels.count)
        TRY(buffer_printf(printer.text, printer.err, " and %zu more", levels.count - shown));
    return levels.count == 1 || put(printer, "}");
}

/* The branch for missing values is shown only if the column had some in training, or may have. */
static bool had_missing(const TreeView *view, size_t feature)
{
    const Layout *layout = view->ensemble->layout;
    size_t rows = view->ensemble->rows;
    return feature < layout->n_numbers && (rows == 0 || layout->moments[feature].count < rows);
}

/* Prints the condition that leads from the parent to the node, without the feature's name. */
static bool put_condition(TreePrinter printer, size_t index)
{
    const ViewNode *node = &printer.view->nodes[index];
    const ViewNode *parent = &printer.view->nodes[node->parent];
    const StoredNode *split = &parent->stored;
    size_t branch = index - parent->first_child;
    if (split->routes.count > 0) /* an imported split need not list the fallback's levels */
        return put_levels(printer, node->levels) &&
               (branch != split->fallback || printer.view->ensemble->rows > 0 ||
                put(printer, " or any other"));
    if (split->threshold == DBL_MAX)
        return put(printer, branch == 0 ? "is present" : "is missing");
    TRY(put(printer, branch == 0 ? "<= " : "> ") && put_number(printer, split->threshold));
    return branch != split->fallback || !had_missing(printer.view, split->feature) ||
           put(printer, " or missing");
}

static bool put_prediction(TreePrinter printer, const StoredNode *node)
{
    if (node->class_counts.count == 0)
        return put_number(printer, node->mean) &&
               buffer_printf(printer.text, printer.err, " (weight %.9g)",
                             view_weight(printer.view, node));
    double probability;
    return put_name(printer, text_of(view_class(printer.view, node, &probability))) &&
           buffer_printf(printer.text, printer.err, " (%.4g%% of %.9g)", 100 * probability,
                         view_weight(printer.view, node));
}

/* Prints a leaf, or a split whose children lie below the view's depth. */
static bool put_terminal_node(TreePrinter printer, const ViewNode *node)
{
    return put_prediction(printer, &node->stored) &&
           (!view_truncates(printer.view, node) || put(printer, " ..."));
}

static bool put_rule(TreePrinter printer, size_t index)
{
    const ViewNode *nodes = printer.view->nodes, *node = &nodes[index];
    for (size_t level = 1; level < MIN(node->depth, MAX_INDENT); level++)
        TRY(put(printer, "|  "));
    if (node->depth > MAX_INDENT)
        TRY(buffer_printf(printer.text, printer.err, "[depth %u] ", node->depth));
    TRY(put_feature(printer, &nodes[node->parent].stored) && put(printer, " "));
    TRY(put_condition(printer, index));
    if (view_children(printer.view, node) == 0)
        TRY(put(printer, ": ") && put_terminal_node(printer, node));
    return put(printer, "\n");
}

/* Returns the next node in depth-first order, or 0 after the last. */
static size_t next_node(const TreeView *view, size_t index)
{
    const ViewNode *nodes = view->nodes;
    if (view_children(view, &nodes[index]) > 0)
        return nodes[index].first_child;
    for (; index > 0; index = nodes[index].parent) {
        const ViewNode *parent = &nodes[nodes[index].parent];
        if (index + 1 < parent->first_child + parent->stored.n_children)
            return index + 1;
    }
    return 0;
}

bool view_print_rules(const TreeView *view, Buffer *text, Error *err)
{
    TreePrinter printer = {view, text, false, err};
    if (view->count == 1)
        return put(printer, "always: ") && put_terminal_node(printer, view->nodes) &&
               put(printer, "\n");
    for (size_t index = 1; index > 0; index = next_node(view, index))
        TRY(put_rule(printer, index));
    return true;
}

bool view_print_dot(const TreeView *view, Buffer *text, Error *err)
{
    TreePrinter printer = {view, text, true, err};
    TRY(put(printer, "digraph tree {\n  node [shape=box];\n"));
    for (size_t index = 0; index < view->count; index++) {
        const ViewNode *node = &view->nodes[index];
        TRY(buffer_printf(text, err, "  %zu [label=\"", index));
        if (view_children(view, node) > 0)
            TRY(put_feature(printer, &node->stored) && put(printer, "\"];\n"));
        else
            TRY(put_terminal_node(printer, node) && put(printer, "\", style=rounded];\n"));
        if (index > 0)
            TRY(buffer_printf(text, err, "  %u -> %zu [label=\"", node->parent, index) &&
                put_condition(printer, index) && put(printer, "\"];\n"));
    }
    return put(printer, "}\n");
}
