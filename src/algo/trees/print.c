/* A tree as indented rules, or in Graphviz's DOT language. */
#include "attributes.h"
#include "fitd/base/number.h"
#include "tree_view.h"

#include <float.h>

/* Deeper rules show their depth as a number, so that the text grows only as the nodes do. A
 * drawing has room for less than a list of rules. */
enum { DEEPEST_INDENT = 24, MAX_DRAWN_LEVELS = 12 };

typedef struct {
    const TreeView *view;
    Buffer *text;
    bool dot;
    Error *err;
} Printer;

static bool put(Printer printer, const char *plain)
{
    return buffer_append(printer.text, plain, strlen(plain), printer.err);
}

static bool put_number(Printer printer, double number)
{
    char digits[NUMBER_TEXT_SIZE];
    number_format(number, digits);
    return put(printer, digits);
}

/* A user's text can neither start a line nor, in DOT, end its string or spell an entity. */
static bool put_name(Printer printer, Text name)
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

static bool put_feature(Printer printer, const StoredNode *split)
{
    return put_name(printer, attribute_name(printer.view->shape->layout, split->attribute));
}

static bool put_levels(Printer printer, Names levels)
{
    size_t shown = printer.dot ? MIN(levels.count, MAX_DRAWN_LEVELS) : levels.count;
    TRY(put(printer, levels.count == 1 ? "= " : "in {"));
    for (size_t i = 0; i < shown; i++)
        TRY(put(printer, i > 0 ? ", " : "") && put_name(printer, text_of(levels.items[i])));
    if (shown < levels.count)
        TRY(buffer_printf(printer.text, printer.err, " and %zu more", levels.count - shown));
    return levels.count == 1 || put(printer, "}");
}

/* Where gaps go is shown only for a column that had some in training. */
static bool had_gaps(const TreeView *view, size_t attribute)
{
    const Layout *layout = view->shape->layout;
    return attribute < layout->n_numbers && layout->moments[attribute].count < view->rows;
}

/* What leads to the node from its parent, less the feature's name. */
static bool put_condition(Printer printer, size_t index)
{
    const ViewNode *node = &printer.view->nodes[index];
    const ViewNode *parent = &printer.view->nodes[node->parent];
    const StoredNode *split = &parent->stored;
    size_t branch = index - parent->first_child;
    if (split->routes.count > 0)
        return put_levels(printer, node->levels);
    if (split->threshold == DBL_MAX)
        return put(printer, branch == 0 ? "is present" : "is missing");
    TRY(put(printer, branch == 0 ? "<= " : "> ") && put_number(printer, split->threshold));
    return branch != split->fallback || !had_gaps(printer.view, split->attribute) ||
           put(printer, " or missing");
}

static bool put_outcome(Printer printer, const StoredNode *node)
{
    if (node->tally.count == 0)
        return put_number(printer, node->mean) &&
               buffer_printf(printer.text, printer.err, " (weight %.9g)", node->weight);
    double share;
    return put_name(printer, text_of(view_class(printer.view, node, &share))) &&
           buffer_printf(printer.text, printer.err, " (%.4g%% of %.9g)", 100 * share, node->weight);
}

/* Where the view ends, which may be above the leaves. */
static bool put_ending(Printer printer, const ViewNode *node)
{
    return put_outcome(printer, &node->stored) &&
           (!view_truncates(printer.view, node) || put(printer, " ..."));
}

static bool put_rule(Printer printer, size_t index)
{
    const ViewNode *nodes = printer.view->nodes, *node = &nodes[index];
    for (size_t level = 1; level < MIN(node->depth, DEEPEST_INDENT); level++)
        TRY(put(printer, "|  "));
    if (node->depth > DEEPEST_INDENT)
        TRY(buffer_printf(printer.text, printer.err, "[depth %u] ", node->depth));
    TRY(put_feature(printer, &nodes[node->parent].stored) && put(printer, " "));
    TRY(put_condition(printer, index));
    if (view_children(printer.view, node) == 0)
        TRY(put(printer, ": ") && put_ending(printer, node));
    return put(printer, "\n");
}

/* Depth first; 0 after the last. */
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
    Printer printer = {view, text, false, err};
    if (view->count == 1)
        return put(printer, "always: ") && put_ending(printer, view->nodes) && put(printer, "\n");
    for (size_t index = 1; index > 0; index = next_node(view, index))
        TRY(put_rule(printer, index));
    return true;
}

bool view_print_dot(const TreeView *view, Buffer *text, Error *err)
{
    Printer printer = {view, text, true, err};
    TRY(put(printer, "digraph tree {\n  node [shape=box];\n"));
    for (size_t index = 0; index < view->count; index++) {
        const ViewNode *node = &view->nodes[index];
        TRY(buffer_printf(text, err, "  %zu [label=\"", index));
        if (view_children(view, node) > 0)
            TRY(put_feature(printer, &node->stored) && put(printer, "\"];\n"));
        else
            TRY(put_ending(printer, node) && put(printer, "\", style=rounded];\n"));
        if (index > 0)
            TRY(buffer_printf(text, err, "  %u -> %zu [label=\"", node->parent, index) &&
                put_condition(printer, index) && put(printer, "\"];\n"));
    }
    return put(printer, "}\n");
}
